import { SkillkitError } from "../../base/error.js";
import type { Session } from "../../targets/session.js";
import type { ProviderOptions } from "../options.js";
import type { RunRequest } from "../planning/plan.js";
import type { ModelProvider } from "./runner.js";

const NO_MODEL_HELP = "set ANTHROPIC_API_KEY and use the Claude API, or pass --model-url";

/** Returns undefined if `modelRuns` is empty, so that local script cases and replays never load the SDK. */
export async function openModelProvider(
  session: Session,
  modelRuns: readonly RunRequest[],
  options: ProviderOptions & { signal: AbortSignal },
): Promise<ModelProvider | undefined> {
  if (modelRuns.length === 0) return undefined;
  const [{ MessagesApiProvider }, connection] = await Promise.all([
    import("./messages-api/provider.js"),
    session.connect(),
  ]);
  const provider = new MessagesApiProvider(session, connection, modelRuns, options);
  for (const message of await connection.models.listRetirementWarnings(listModels(modelRuns), options.signal)) {
    options.onEvent?.({ type: "warning", message });
  }
  return provider;
}

/** If `request` is passed, the error says what that run needs a model for. */
export function createNoModelError(request?: RunRequest): SkillkitError {
  const message = "the local target has no model";
  if (!request) return new SkillkitError("no-model", message, { help: NO_MODEL_HELP });
  if (request.source !== "target")
    return new SkillkitError("no-model", `${message} for the judge`, { help: NO_MODEL_HELP });
  const prefix = request.case.kind === "prompt" ? "to run prompt cases," : "omit --scripts-on target; or";
  return new SkillkitError("no-model", message, { help: `${prefix} ${NO_MODEL_HELP}` });
}

function listModels(requests: readonly RunRequest[]): string[] {
  return requests.flatMap(({ case: { kind }, source, judge, setup }) => [
    ...(kind === "prompt" && source === "target" ? [setup.model] : []),
    ...(judge === "run" ? [setup.judgeModel] : []),
  ]);
}
