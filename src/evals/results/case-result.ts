import type { CaseResult } from "../../lockfile/schema.js";
import type { Target } from "../../targets/target.js";
import type { RunRequest } from "../planning/plan.js";
import { getConfiguration } from "./configuration.js";
import type { TestResult } from "./result.js";

/** Aggregates `trials`, the finished runs of one case in the configuration of `run`, into a stored result. */
export function createCaseResult(
  run: RunRequest,
  trials: readonly TestResult[],
  status: CaseResult["status"],
  { runsLocally }: Target,
): CaseResult {
  const isScript = run.case.kind === "script";
  const sandbox = isScript ? trials.find((trial) => trial.sandbox)?.sandbox : undefined;
  const checks = trials.flatMap((trial) => trial.checks);
  const failedWithoutJudge = checks.some((check) => check.kind !== "judge" && check.status === "failed");
  const isDecidedByModel = !isScript || (run.judge !== "not-needed" && !failedWithoutJudge);
  return {
    ...getConfiguration(run),
    status,
    at: new Date().toISOString(),
    runs: trials.length,
    passed: trials.filter((trial) => trial.status === "passed").length,
    // On the local target, the sandbox `target` is really the local sandbox. It is omitted, so that the result does not claim a run in the API's container.
    ...(sandbox && !(runsLocally && sandbox.name === "target") && { sandbox: { ...sandbox } }),
    ...(runsLocally && isDecidedByModel && { localModel: true }),
  };
}
