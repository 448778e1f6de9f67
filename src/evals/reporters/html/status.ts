import type { Status, TestResult } from "../../results/result.js";
import { countStatuses, describeRate, getWorstStatus } from "../../results/statistics/summary.js";
import { type Fragment, type Markup, markup } from "./markup.js";

const STATUS_ICONS: Record<Status, string> = { passed: "✓", failed: "✕", error: "!", skipped: "–" };

export type GradedRun = Pick<TestResult, "status" | "tolerated" | "reused" | "replayed">;

/** The combined status of several runs. */
export interface AggregateStatus {
  /** Ignores failures that the case's `passRate` allows. */
  status: Status;
  label: string;
  /** Set if any of the runs did not execute now: it was reused from a stored run, or replayed from a recording. */
  reuseKind?: "reused" | "replayed";
  hasTolerated: boolean;
}

export function aggregateStatus(results: readonly GradedRun[]): AggregateStatus {
  const countedResults = results.filter(({ tolerated }) => !tolerated);
  const status = getWorstStatus(countStatuses(countedResults));
  const [firstResult, secondResult] = results;
  return {
    status,
    label: firstResult && !secondResult ? firstResult.status : describeRate(countStatuses(results)),
    reuseKind: (["reused", "replayed"] as const).find((reuseKind) => results.some((result) => result[reuseKind])),
    hasTolerated: countedResults.length < results.length,
  };
}

/** Shows `status` by shape as well as colour. The icon is hollow if `reuseKind` is set. */
export function renderStatusIcon(status: Status, reuseKind?: AggregateStatus["reuseKind"]): Markup {
  const label = reuseKind ? `${status}, ${reuseKind}` : status;
  return markup`<span class="status-icon ${status}${reuseKind && " reused"}" role="img" aria-label="${label}">${STATUS_ICONS[status]}</span>`;
}

export function renderStatusTags({ reuseKind, hasTolerated }: AggregateStatus): Fragment {
  return [
    reuseKind && markup` <span class="tag reused">${reuseKind}</span>`,
    hasTolerated && markup` <span class="tag same">within passRate</span>`,
  ];
}

export function renderAggregateStatus(aggregate: AggregateStatus): Markup {
  const { status, label, reuseKind } = aggregate;
  return markup`<span class="result ${reuseKind && status === "passed" ? "muted" : status}">${renderStatusIcon(status, reuseKind)} ${label}</span>${renderStatusTags(aggregate)}`;
}

export function formatUtcTime(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}
