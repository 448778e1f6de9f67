import { SkillkitError } from "../../base/error.js";
import { parseMissingDependencyNotice } from "../../targets/local/host/missing-dependency-notice.js";
import type { Check } from "../results/result.js";
import { getRunError, type RunRecord } from "../runners/run-record.js";
import { filterToolSteps } from "../trace/steps.js";
import type { GradedCheck, RunErrorKind } from "./checks/graded-check.js";

const OUTAGE_CODES = ["unavailable", "too_many_requests"];

export interface ScopeGrade {
  checks: Check[];
  /** The first run error, if any. A run that has one never passes. */
  error: SkillkitError | undefined;
}

/** Converts each failure in `gradedChecks` to an `error` if one of the run's errors could have caused it. */
export function applyRunErrors(gradedChecks: readonly GradedCheck[], record: RunRecord): ScopeGrade {
  const hasFailed = gradedChecks.some(({ status }) => status === "failed");
  const runErrors = [
    ...classifyRunError(record),
    ...findContainerErrors(record, hasFailed || getRunError(record) !== undefined),
  ];
  // A hidden crash is a bug in the skill, so it invalidates no failed check.
  const externalErrors = runErrors.filter((runError) => runError.error.code !== "hidden-crash");
  const isConclusiveFailure = ({ status, unaffectedBy = [] }: GradedCheck) =>
    status === "failed" && externalErrors.every((runError) => unaffectedBy.includes(runError.kind));
  // If the record's status is an error, its answer and files may be incomplete, so only conclusive failures are reported.
  const reportedChecks = getRunError(record) ? gradedChecks.filter(isConclusiveFailure) : gradedChecks;
  const checks = reportedChecks.map((gradedCheck): Check => {
    const { unaffectedBy: _, ...check } = gradedCheck;
    return check.status === "failed" && !isConclusiveFailure(gradedCheck) ? { ...check, status: "error" } : check;
  });
  return { checks, error: runErrors[0]?.error };
}

interface RunError {
  kind: RunErrorKind;
  error: SkillkitError;
}

function classifyRunError({ status }: RunRecord): RunError[] {
  if (!("error" in status)) return [];
  const { error } = status;
  if (error.code === "sandbox-lacks") return [{ kind: "missing-dependency", error }];
  return [{ kind: status.kind === "error" && status.hasEnded ? "post-run" : "interrupted", error }];
}

/**
 * Finds outages and missing dependencies in the tool calls. Unless `hasRunFailed`, the model is assumed to have worked
 * around them, so only an outage in the last call is returned.
 */
function findContainerErrors({ steps }: RunRecord, hasRunFailed: boolean): RunError[] {
  const calls = filterToolSteps(steps);
  const runErrors: RunError[] = [];
  const outage = (hasRunFailed ? calls : calls.slice(-1)).find(({ error = "" }) => OUTAGE_CODES.includes(error));
  if (outage) {
    const message = `a tool call failed with "${outage.error}"`;
    runErrors.push({
      kind: "outage",
      error: new SkillkitError("tool-unavailable", message, { help: "run the case again" }),
    });
  }
  const [missingDependencyNotice] = hasRunFailed
    ? calls.flatMap(({ output }) => parseMissingDependencyNotice(output) ?? [])
    : [];
  if (missingDependencyNotice)
    runErrors.push({
      kind: "missing-dependency",
      error: new SkillkitError("sandbox-lacks", missingDependencyNotice),
    });
  return runErrors;
}
