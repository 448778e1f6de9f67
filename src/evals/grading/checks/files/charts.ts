import { formatCount, formatList } from "../../../../base/format.js";
import { type Chart, listBlocks, type Series } from "../../../../documents/document.js";
import type { Verdict } from "../evidence.js";
import type { FileContent } from "../sources.js";
import { defineContentCheck, NonNegativeInteger } from "./content.js";

export const charts = defineContentCheck({
  schema: NonNegativeInteger,
  holdsWhen: "the file has this many native charts, and every series contains a number",
  formats: ["docx", "xlsx", "pptx"],
  grade: (expected, evidence) =>
    evidence.assert(expected === 0 ? "negative" : "positive", "content", (file) => checkCharts(expected, file)),
});

function checkCharts(chartCount: number, { name, document }: FileContent): Verdict[] {
  const foundCharts = (document ? listBlocks(document) : []).filter((block) => block.kind === "chart");
  const createVerdicts = (status: Verdict["status"], actual: string) => [
    {
      status,
      expected: `${name} has ${formatCount(chartCount, "chart")}${chartCount > 0 ? " with data" : ""}`,
      actual,
    },
  ];
  if (foundCharts.length !== chartCount)
    return createVerdicts("failed", `it has ${formatCount(foundCharts.length, "chart")}`);
  const errors = foundCharts.flatMap((chart, index) =>
    listChartErrors(chart).map((error) => `${formatChartName(chart, index)} ${error}`),
  );
  if (errors.length > 0) return createVerdicts("failed", formatList(errors, { separator: "; " }));
  const undecidableChart = foundCharts.find(isUndecidable);
  if (!undecidableChart) return createVerdicts("passed", "it does");
  return createVerdicts(
    "error",
    `cannot tell: the file holds no computed values for ${formatChartName(undecidableChart, foundCharts.indexOf(undecidableChart))}`,
  );
}

const hasNumber = ({ values }: Series) => values.some((value) => value !== null);
const hasNonZeroValue = ({ series }: Chart) => series.some(({ values }) => values.some(Boolean));

function listChartErrors(chart: Chart): string[] {
  const { series } = chart;
  if (series.length === 0) return ["is empty: it has no series"];
  const emptySeries = series.filter((dataSeries) => !hasNumber(dataSeries) && !dataSeries.isIncomplete);
  if (emptySeries.length > 0) {
    const summary = emptySeries.length === series.length ? "is empty" : "has an empty series";
    return emptySeries.map(({ name, range }) => `${summary}: there is no number in ${range ?? `the series "${name}"`}`);
  }
  return hasNonZeroValue(chart) || isUndecidable(chart) ? [] : ["is empty: all of its values are 0"];
}

/** Whether the verdict on `chart` depends on values that the file has not computed. */
function isUndecidable(chart: Chart): boolean {
  return chart.series.some(
    (dataSeries) => dataSeries.isIncomplete && !(hasNumber(dataSeries) && hasNonZeroValue(chart)),
  );
}

function formatChartName({ titles: [title] }: Chart, index: number): string {
  return title === undefined ? `chart ${index + 1}` : `the chart "${title}"`;
}
