import { formatCount } from "../../../base/format.js";
import type { HistoryEntry } from "./history.js";
import { type Fragment, markup } from "./markup.js";
import { formatUtcTime, renderAggregateStatus } from "./status.js";

/** Renders one bar per test run. The bar is taller for a failure, and hollow for a reused or replayed run. */
export function renderHistoryBars(entries: HistoryEntry[]): Fragment {
  const bars = entries.map(({ status, reuseKind, label, startedAt }) => {
    const title = [formatUtcTime(startedAt), label, reuseKind].filter(Boolean).join(", ");
    return markup`<i class="${status}${reuseKind && " reused"}" title="${title}"></i>`;
  });
  return markup`<span class="history" role="img" aria-label="${describeHistory(entries)}">${bars}</span>`;
}

/** Renders nothing if there is only one entry, or if every entry is a plain pass. */
export function renderHistoryTable(entries: HistoryEntry[]): Fragment {
  if (
    entries.length < 2 ||
    entries.every(({ status, reuseKind, hasTolerated }) => status === "passed" && !reuseKind && !hasTolerated)
  )
    return false;
  const rows = entries.map((entry, index) => {
    const { startedAt, isThisRun, version, target, models } = entry;
    return markup`<li><span>${isThisRun ? "This run" : formatUtcTime(startedAt)}</span><span>${renderAggregateStatus(entry)}</span><span class="muted">${[version, target, ...models].join(" · ")}${renderChangeTags(entry, entries[index - 1])}</span></li>`;
  });
  return markup`<details class="run"><summary><b>History</b> <span class="muted">${describeHistory(entries)}</span></summary>
<ol class="body history-entries">${rows.reverse()}</ol></details>`;
}

function renderChangeTags(entry: HistoryEntry, previous: HistoryEntry | undefined): Fragment {
  const hasChanged = (key: "digest" | "caseDigest") => previous?.[key] && entry[key] && previous[key] !== entry[key];
  const labels = [hasChanged("digest") && "skill changed", hasChanged("caseDigest") && "case changed"];
  return labels.map((label) => (label ? markup` <span class="tag accent">${label}</span>` : false));
}

function describeHistory(entries: HistoryEntry[]): string {
  const executedEntries = entries.filter(({ reuseKind }) => !reuseKind);
  const passedCount = executedEntries.filter(({ status }) => status === "passed").length;
  const reusedCount = entries.length - executedEntries.length;
  const parts = [
    executedEntries.length > 0 && `passed in ${passedCount} of ${formatCount(executedEntries.length, "test run")}`,
    reusedCount > 0 && `${reusedCount} reused or replayed`,
  ];
  return parts.filter(Boolean).join("; ") || "no results";
}
