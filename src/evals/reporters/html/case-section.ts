import { formatCount } from "../../../base/format.js";
import { groupBy } from "../../../base/groups.js";
import { sum } from "../../../base/sum.js";
import { formatVariantLabel, type TestResult } from "../../results/result.js";
import type { Row } from "./grid.js";
import type { HistoryEntry } from "./history.js";
import { renderHistoryTable } from "./history-view.js";
import { type Fragment, type Markup, markup } from "./markup.js";
import type { PreviewRenderer } from "./previews/previews.js";
import { type IdenticalRuns, renderRunBody, renderRunHeading } from "./run-details.js";
import { renderSideBySide } from "./side-by-side.js";
import { aggregateStatus, renderAggregateStatus } from "./status.js";

const STATUS_PRIORITY = ["failed", "error", "passed", "skipped"];

/** Selects the runs shown first: for each setup, the worst run of the tested version, and a baseline run with the most common status. */
export function selectFeaturedRuns({ results }: Row): { tested: TestResult; baseline?: TestResult }[] {
  return [...groupBy(results, ({ setup }) => setup).values()].map((setupResults) => {
    const worstFirst = setupResults.toSorted(
      (a, b) => STATUS_PRIORITY.indexOf(a.status) - STATUS_PRIORITY.indexOf(b.status),
    );
    const tested = worstFirst.find(({ baseline }) => !baseline) ?? setupResults[0];
    const baselines = worstFirst.filter(
      (result) => result.baseline && result !== tested && result.status !== "skipped",
    );
    const [largestGroup] = [...groupBy(baselines, ({ status }) => status).values()].sort((a, b) => b.length - a.length);
    return { tested, baseline: largestGroup?.[0] };
  });
}

/** The section of one case. The constructor renders the featured runs, so that they use the page's size budget before any other run. */
export class CaseSection {
  private readonly row: Row;
  private readonly previews: PreviewRenderer;
  private readonly hasTrials: boolean;
  private readonly featuredMarkup: Fragment;
  private readonly otherGroups: Set<IdenticalRuns>;

  constructor(row: Row, previews: PreviewRenderer) {
    this.row = row;
    this.previews = previews;
    this.hasTrials = row.results.some(({ trial }) => trial > 1);
    const groups = [...groupBy(row.results, (result) => this.getEquivalenceKey(result)).values()];
    this.otherGroups = new Set(groups);
    const takeGroup = (result: TestResult): IdenticalRuns => {
      const group = groups.find((runs) => runs.includes(result)) ?? [result];
      this.otherGroups.delete(group);
      return group;
    };
    this.featuredMarkup = selectFeaturedRuns(row).map(({ tested, baseline }) =>
      baseline
        ? renderSideBySide(takeGroup(tested), takeGroup(baseline), this.hasTrials, previews)
        : this.renderRunGroup(takeGroup(tested), true),
    );
  }

  render(id: string, history: HistoryEntry[], isOpen: boolean): Markup {
    const { results, skill, case: name, kind } = this.row;
    const aggregate = aggregateStatus(results.filter(({ baseline }) => !baseline));
    const otherGroups = [...this.otherGroups].sort(([a], [b]) => Number(a.baseline) - Number(b.baseline));
    const otherRunCount = sum(otherGroups.map(({ length }) => length));
    return markup`<details class="card case"${isOpen && markup` open`}>
<summary><h3>${name}</h3> <small>${skill}</small> ${renderAggregateStatus(aggregate)}</summary>
<div id="${id}"><div class="input">${this.previews.renderText(results[0]?.input ?? "", kind)}</div>
${this.featuredMarkup}
${otherRunCount > 0 && markup`<h4 class="other-runs">${formatCount(otherRunCount, "other run")}</h4>`}${otherGroups.map((runs) => this.renderRunGroup(runs, false))}
${renderHistoryTable(history)}</div>
</details>\n`;
  }

  private renderRunGroup(runs: IdenticalRuns, isOpen: boolean): Markup {
    return markup`<details class="run"${isOpen && markup` open`}><summary>${renderRunHeading(runs, this.hasTrials)}</summary>
<div class="body">${renderRunBody(runs[0], this.previews)}</div></details>\n`;
  }

  private getEquivalenceKey(result: TestResult): string {
    const { status, reason, checks, steps, files, tolerated, reused, replayed } = result;
    const fileKeys = files.map((file) => [file.name, this.previews.outputs.getPreview(file).key]);
    // File ids are left out of the key, because they differ in every run.
    const comparableSteps = steps.map((step) => ({ ...step, fileIds: undefined }));
    return JSON.stringify([
      formatVariantLabel(result),
      status,
      reason,
      checks,
      comparableSteps,
      fileKeys,
      tolerated,
      reused,
      replayed,
    ]);
  }
}
