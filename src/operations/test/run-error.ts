import { createInterruptedError, SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import { parseStoredBaseline } from "../../evals/options.js";
import { countStatuses } from "../../evals/results/statistics/summary.js";
import { wasSkippedByStop } from "../../evals/results/stop-reasons.js";
import type { TestReport } from "../../evals/run-tests.js";

/** Returns the error that makes `report` unsuccessful, if any. */
export function getTestRunError(
  report: TestReport,
  { allowSkip, isCi, hasExplicitCostLimit }: { allowSkip?: boolean; isCi: boolean; hasExplicitCostLimit: boolean },
): SkillkitError | undefined {
  // `--scripts-only` omits the judge on purpose, so those results do not count as skipped.
  const results = report.results.filter(({ reason }) => reason?.code !== "judge-left-out");
  const failedCount = report.summary.failed - report.summary.tolerated;
  if (report.interrupted) return createInterruptedError();
  if (failedCount > 0) return new SkillkitError("tests-failed", `${formatCount(failedCount, "run")} failed`);

  const { error: errorCount, skipped: skippedCount } = countStatuses(results);
  const findReason = (expectedStatus: string) => results.find(({ status }) => status === expectedStatus)?.reason;
  if (errorCount > 0) {
    const { code = "tests-errored", message = "a check could not be decided", help } = findReason("error") ?? {};
    return new SkillkitError(code, `${formatCount(errorCount, "run")} ended in an error: ${message}`, { help });
  }
  const stopReason = results.find(wasSkippedByStop)?.reason;
  const { code, message, help } = stopReason ?? findReason("skipped") ?? {};
  const plannedResults = report.results.filter(({ version }) => parseStoredBaseline(version) === undefined);
  if (skippedCount === plannedResults.length) return new SkillkitError("no-cases", `no case ran: ${message}`, { help });
  // `--allow-skip` accepts skipped runs, unless they were skipped because the test run was stopped. The one exception is a stop
  // at a cost limit that the user set explicitly.
  const isAllowable = !stopReason || (code === "max-cost" && hasExplicitCostLimit);
  // Outside CI, skipped runs are not an error unless the test run was stopped: prompt cases often have no model there.
  if (skippedCount === 0 || (allowSkip && isAllowable) || (!isCi && !stopReason)) return undefined;
  return new SkillkitError(
    "cases-skipped",
    `${formatCount(skippedCount, "run was", "runs were")} skipped: ${message}`,
    {
      help: isAllowable ? `${help ? `${help}; or ` : ""}pass --allow-skip` : help,
    },
  );
}
