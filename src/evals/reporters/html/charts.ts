import { formatCost, sumCosts } from "../../cost/usage.js";
import { hasRunPrompt, type Status, type TestResult } from "../../results/result.js";
import { countStatuses, describeRate } from "../../results/statistics/summary.js";
import type { Grid } from "./grid.js";
import { type Fragment, type Markup, markup } from "./markup.js";
import { aggregateStatus } from "./status.js";

interface Series<Item> {
  title: string;
  /** Whether any of its runs was reused or replayed. */
  isReused: boolean;
  items: Item[];
}

/** Renders the pass rate and the cost of each variant. If no model ran, a chart of passed checks replaces the cost chart. */
export function renderCharts({ columns, rows }: Grid): Markup {
  const runSeries = columns.map((column, index) => {
    const items = rows.flatMap(({ cells }) => cells[index] ?? []);
    const { reuseKind } = aggregateStatus(items);
    return {
      title: [column.side, column.setup, reuseKind].filter(Boolean).join(" · "),
      isReused: Boolean(reuseKind),
      items,
    };
  });
  const promptSeries = runSeries.map((series) => ({
    ...series,
    items: series.items.filter(hasRunPrompt),
  }));
  const checkSeries = runSeries.map((series) => ({
    ...series,
    items: series.items.flatMap((result) => result.checks),
  }));
  const secondChart = promptSeries.some(({ items }) => items.length > 0)
    ? renderCostChart(promptSeries)
    : renderRateChart("Checks passed", checkSeries);
  return markup`<div class="charts">${renderRateChart("Pass rate", runSeries)}${secondChart}</div>`;
}

function renderRateChart(caption: string, series: Series<{ status: Status; tolerated?: boolean }>[]): Markup {
  const bars = series.map(({ title, isReused, items }) => {
    const counts = countStatuses(items);
    const gradedCount = counts.passed + counts.failed;
    const rate = gradedCount > 0 && markup`<b>${toPercent(counts.passed / gradedCount)}%</b> `;
    const tolerated = items.filter((item) => item.tolerated).length;
    const segments = Object.entries({ ...counts, failed: counts.failed - tolerated, tolerated }).map(
      ([status, statusCount]) => renderSegment(isReused ? `${status} reused` : status, statusCount / items.length),
    );
    return renderBar(title, markup`${rate}<span class="muted">${describeRate(counts)}</span>`, segments);
  });
  return renderFigure(caption, bars);
}

function renderCostChart(series: Series<TestResult>[]): Markup {
  const means = series.map(({ title, items }) => {
    const total = items.length > 0 ? sumCosts(items.map(({ costUsd }) => costUsd)) : null;
    return { title, mean: total && total / items.length };
  });
  const maxMean = Math.max(...means.map(({ mean }) => mean ?? 0));
  const bars = means.map(({ title, mean }) =>
    renderBar(title, markup`<b>${formatCost(mean)}</b>`, renderSegment("accent", (mean ?? 0) / maxMean)),
  );
  return renderFigure("Cost per prompt run (mean)", bars);
}

/** Never rounds to 0 or 100 unless `fraction` is exactly 0 or 1. */
function toPercent(fraction: number): number {
  return fraction === 0 || fraction === 1 ? 100 * fraction : Math.min(99, Math.max(1, Math.round(100 * fraction)));
}

function renderFigure(caption: string, bars: Fragment): Markup {
  return markup`<figure class="card"><figcaption>${caption}</figcaption>${bars}</figure>`;
}

function renderBar(title: string, value: Fragment, segments: Fragment): Markup {
  return markup`<div class="bar"><span>${title}</span><span>${value}</span><div class="track">${segments}</div></div>`;
}

function renderSegment(className: string, fraction: number): Fragment {
  return fraction > 0 && markup`<i class="${className}" style="width:${(100 * fraction).toFixed(2)}%"></i>`;
}
