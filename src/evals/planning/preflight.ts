import { SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import { type Finding, isError } from "../../lint/finding.js";
import { getModelPrice } from "../../platform/prices.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { Session } from "../../targets/session.js";
import { DEFAULT_MAX_COST_USD, resolveCostLimit } from "../cost/limit.js";
import { formatCost } from "../cost/usage.js";
import type { ProviderOptions } from "../options.js";
import type { RunRequest } from "./plan.js";
import { getConfiguredScriptModel } from "./setup.js";

// Validation that rejects a test run before it sends any request.

const FAST_MODE = "fast mode";

export class LintFailure extends SkillkitError {
  readonly findings: Finding[];

  constructor(findings: Finding[]) {
    super("lint-failed", `lint found ${formatCount(findings.length, "error")}, so nothing was run`, {
      help: "fix them; `skillkit lint --fix` fixes some automatically",
    });
    this.findings = findings;
  }
}

/** Throws `LintFailure` for an error in a skill that `modelRuns` would upload, or whose SKILL.md cannot be parsed. */
export async function assertNoLintErrors(
  project: Project,
  runs: readonly RunRequest[],
  modelRuns: readonly RunRequest[],
): Promise<void> {
  const listDirectories = (requests: readonly RunRequest[]) =>
    requests.flatMap(({ mounted }) => mounted.flatMap(({ directory }) => directory ?? []));
  const directories = [
    ...new Set([
      ...listDirectories(modelRuns.filter(({ source }) => source === "target")),
      ...listDirectories(runs).filter(isUnreadable),
    ]),
  ];
  if (directories.length === 0) return;
  const { lintDirectories } = await import("../../lint/lint.js");
  const errors = lintDirectories(project, directories, { forUpload: true }).filter(isError);
  if (errors.length > 0) throw new LintFailure(errors);
}

/** If the cost of `modelRuns` cannot be counted, throws for an explicit limit and warns for the default one. */
export function checkCostLimit(session: Session, modelRuns: readonly RunRequest[], options: ProviderOptions): void {
  const { usd, explicitSetting } = resolveCostLimit(session.project, options);
  if (options.maxCost === Number.POSITIVE_INFINITY) return;
  const warn = (subject: string, help: string) =>
    options.onEvent?.({
      type: "warning",
      message: `the default --max-cost of ${formatCost(DEFAULT_MAX_COST_USD)} does not apply to ${subject}; ${help}`,
    });
  const disableLimitHelp = explicitSetting === "test.maxCost" ? "pass --max-cost none" : "omit --max-cost";

  if (options.batch) {
    const help = "--shard makes a batch smaller";
    if (explicitSetting) {
      throw new SkillkitError("usage", `${explicitSetting} cannot stop a batch, whose runs all start at once`, {
        help: `${disableLimitHelp}, or omit --batch; ${help}`,
      });
    }
    if (modelRuns.length > 0) warn(`--batch, which starts all ${formatCount(modelRuns.length, "run")} at once`, help);
    return;
  }
  for (const unpriced of new Set(modelRuns.flatMap((run) => listUnpriced(session, run, options)))) {
    const help = unpriced === FAST_MODE ? undefined : `add its price under "test": { "prices": … } in ${CONFIG_FILE}`;
    if (explicitSetting) {
      const message = `cannot enforce ${explicitSetting} of ${formatCost(usd)}: ${unpriced} has no known price`;
      throw new SkillkitError("price-unknown", message, { help: help ?? disableLimitHelp });
    }
    warn(`${unpriced}, which has no known price`, help ?? "its cost is not counted");
  }
}

/** Returns the models of a run that have no known price. Includes `FAST_MODE` if the run uses fast mode, which has none either. */
function listUnpriced(
  session: Session,
  { setup, source, judge, case: testCase }: RunRequest,
  options: ProviderOptions,
): string[] {
  const isPrompt = testCase.kind === "prompt" && source === "target";
  const runModel = isPrompt ? setup.model : source === "target" && getConfiguredScriptModel(session, testCase, options);
  const unpriced = [runModel, judge === "run" && setup.judgeModel].flatMap((model) =>
    model && !getModelPrice(model, session.project.config.test?.prices) ? [model] : [],
  );
  return isPrompt && testCase.settings.request?.speed === "fast" ? [...unpriced, FAST_MODE] : unpriced;
}

function isUnreadable({ source }: SkillDirectory): boolean {
  return source instanceof SkillkitError || source.frontmatter.kind !== "parsed";
}
