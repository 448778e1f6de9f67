import { expandToolVersion, getDefaultMaxTokens, getMinToolVersion } from "../../platform/models.js";
import type { Session } from "../../targets/session.js";
import type { Case } from "../cases/case.js";
import type { SetupOptions } from "../options.js";

/** A case's settings, with the command line and the defaults applied. */
export interface Setup {
  /** The model, the tool version or both, whichever vary between the setups of a case. Empty if there is one setup. */
  label: string;
  model: string;
  toolVersion: string;
  judgeModel: string;
  maxTokens: number;
  maxContinuations: number;
  timeoutMs: number;
}

const DEFAULT_MODEL = "claude-sonnet-5-5";

const DEFAULT_TIMEOUT_SECONDS = { prompt: 600, script: 90 };

/** Returns one setup for each combination of model and tool version. A script case has no model, so it has one setup. */
export function listSetups({ kind, settings }: Case, options: SetupOptions): Setup[] {
  const chooseValues = (overrides: readonly string[] = [], configured: string) =>
    kind === "prompt" && overrides.length > 0 ? overrides : [configured];
  const models = [...new Set(chooseValues(options.models, settings.model ?? DEFAULT_MODEL))];
  const defaultToolVersion = getMinToolVersion([settings.request?.tools].flat());
  const toolVersions = [
    ...new Set(chooseValues(options.toolVersions, settings.toolVersion ?? defaultToolVersion).map(expandToolVersion)),
  ];
  return models.flatMap((model) =>
    toolVersions.map((toolVersion) => ({
      label: [models.length > 1 && model, toolVersions.length > 1 && toolVersion].filter(Boolean).join(" · "),
      model,
      toolVersion,
      // All setups use the same judge, so that their results are comparable.
      judgeModel: settings.judgeModel ?? options.models?.[0] ?? model,
      maxTokens: settings.maxTokens ?? getDefaultMaxTokens(model),
      maxContinuations: settings.maxContinuations ?? 8,
      timeoutMs: (options.timeout ?? settings.timeout ?? DEFAULT_TIMEOUT_SECONDS[kind]) * 1000,
    })),
  );
}

/**
 * Returns the model that runs a script case on the target, or undefined to use the cheapest one. On the local target it
 * defaults to the model that the user named, because the server at `--model-url` may have no other.
 */
export function getConfiguredScriptModel(
  { project, target }: Session,
  { settings }: Case,
  options: SetupOptions,
): string | undefined {
  return project.config.test?.scriptModel ?? (target.runsLocally ? (options.models?.[0] ?? settings.model) : undefined);
}

/** The timeout of a model request in a script case. The case's own timeout applies only to its command. */
export const MODEL_TIMEOUT_MS = 600_000;
