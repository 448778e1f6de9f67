import { formatCount } from "../../../base/format.js";
import { formatCost, type Spending, sumCosts, sumUsage } from "../../cost/usage.js";
import type { Status, TestResult } from "../result.js";

export type StatusCounts = Record<Status, number>;

/** Total usage and cost, including baselines and excluding replayed or reused runs. */
export interface CostSummary extends Spending {
  costEstimated: boolean;
  usageIncomplete: boolean;
}

export interface Summary extends StatusCounts, CostSummary {
  /** The number of `failed` runs that their case's `passRate` allows. */
  tolerated: number;
  /** The cause of each baseline run's error. */
  baselineErrors: string[];
}

/** The status counts exclude baseline runs, which are expected to fail. */
export function summarizeResults(results: readonly TestResult[]): Summary {
  const candidateResults = results.filter(({ baseline }) => !baseline);
  return {
    ...countStatuses(candidateResults),
    tolerated: candidateResults.filter(({ tolerated }) => tolerated).length,
    ...sumCostSummaries(results.map(getResultCost)),
    baselineErrors: results.filter(({ baseline, status }) => baseline && status === "error").map(getErrorCause),
  };
}

export function getResultCost({ spent, costEstimated, usageIncomplete, replayed, reused }: TestResult): CostSummary {
  return { ...spent, costEstimated: costEstimated && !replayed && !reused, usageIncomplete };
}

export function sumCostSummaries(costs: readonly CostSummary[]): CostSummary {
  return {
    usage: sumUsage(costs.map(({ usage }) => usage)),
    costUsd: sumCosts(costs.map(({ costUsd }) => costUsd)),
    costEstimated: costs.some(({ costEstimated }) => costEstimated),
    usageIncomplete: costs.some(({ usageIncomplete }) => usageIncomplete),
  };
}

export function getErrorCause({ reason, checks }: TestResult): string {
  const check = checks.find(({ status }) => status === "error");
  return reason?.message ?? `${check?.expected}: ${check?.actual}`;
}

/** Example: `1 passed; 1 error in the baseline (the model refused)`. */
export function describeSummary(summary: Summary): string {
  const { baselineErrors } = summary;
  const [cause, ...otherCauses] = new Set(baselineErrors);
  const statuses = describeStatuses(summary);
  if (cause === undefined) return statuses;
  const otherCausesText = otherCauses.length > 0 ? `, and ${formatCount(otherCauses.length, "other cause")}` : "";
  return `${statuses}; ${formatCount(baselineErrors.length, "error")} in the baseline (${cause}${otherCausesText})`;
}

/** Returns the overall status of a test run. Baseline failures are ignored, but baseline errors count, since they prevent a comparison. */
export function getSummaryStatus(summary: Summary): Status {
  return getWorstStatus({
    ...summary,
    failed: summary.failed - summary.tolerated,
    error: summary.error + summary.baselineErrors.length,
  });
}

export function countStatuses(results: readonly { status: Status }[]): StatusCounts {
  const counts = { passed: 0, failed: 0, error: 0, skipped: 0 };
  for (const { status } of results) counts[status] += 1;
  return counts;
}

/** Example: `3 passed, 1 failed`. */
function describeStatuses({
  passed,
  failed,
  tolerated = 0,
  error,
  skipped,
}: StatusCounts & { tolerated?: number }): string {
  const parts = [
    `${passed} passed`,
    failed > tolerated && `${failed - tolerated} failed`,
    tolerated && `${tolerated} failed within passRate`,
    error && formatCount(error, "error"),
    skipped && `${skipped} skipped`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** Example: `2/3, 1 error`. Errors and skipped runs are excluded from the ratio. */
export function describeRate({ passed, failed, error, skipped }: StatusCounts): string {
  const parts = [
    passed + failed && `${passed}/${passed + failed}`,
    error && formatCount(error, "error"),
    skipped && `${skipped} skipped`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function getWorstStatus(counts: StatusCounts): Status {
  return (["failed", "error", "skipped"] as const).find((status) => counts[status] > 0) ?? "passed";
}

export function describeCost({ costUsd, costEstimated, usageIncomplete }: Omit<CostSummary, "usage">): string {
  const qualifier = usageIncomplete ? "at least " : costEstimated ? "about " : "";
  return `${costUsd === null ? "" : qualifier}${formatCost(costUsd)}`;
}
