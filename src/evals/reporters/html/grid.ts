import { groupBy } from "../../../base/groups.js";
import { hasRunPrompt, type TestResult } from "../../results/result.js";
import type { Comparison } from "../../results/statistics/compare.js";

/** Cases as rows and variants as columns. Used by both the terminal table and the HTML report. */
export interface Grid {
  columns: Column[];
  /** Regressions first, then failures and errors. */
  rows: Row[];
}

export interface Column {
  /** The column title: the version, marked if it is the baseline. */
  side: string;
  baseline: boolean;
  setup: string;
}

export interface Row {
  skill: string;
  case: string;
  kind: TestResult["kind"];
  /** The trials in each column. A script case has no model, so its runs appear in every column of their side. */
  cells: TestResult[][];
  results: TestResult[];
  comparisons: Comparison[];
}

const LOWEST_PRIORITY = 3;

export function buildGrid(results: readonly TestResult[], comparisons: readonly Comparison[]): Grid {
  const setups = [...new Set(results.filter(({ kind }) => kind === "prompt").map(({ setup }) => setup))];
  const sides = [...groupBy(results, ({ baseline }) => String(baseline)).values()];
  const columns = (setups.length > 0 ? setups : [""]).flatMap((setup) =>
    sides.map((side) => ({
      side: formatSideTitle(side),
      baseline: side[0].baseline,
      setup,
    })),
  );
  const getCaseKey = (result: TestResult | Comparison) => JSON.stringify([result.skill, result.case]);
  const comparisonsByCase = groupBy(comparisons, getCaseKey);
  const rows = [...groupBy(results, getCaseKey)].map(([key, caseResults]): Row => {
    const { skill, case: name, kind } = caseResults[0];
    const cells = columns.map(({ baseline, setup }) =>
      caseResults.filter((result) => result.baseline === baseline && (kind === "script" || result.setup === setup)),
    );
    return { skill, case: name, kind, cells, results: caseResults, comparisons: comparisonsByCase.get(key) ?? [] };
  });
  return { columns, rows: rows.sort((a, b) => getSortPriority(a) - getSortPriority(b)) };
}

/** Returns the row's comparison for the setup of `column`. */
export function findComparison({ kind, comparisons }: Row, column: Column): Comparison | undefined {
  return comparisons.find(({ setup }) => kind === "script" || setup === column.setup);
}

/** Lists the skills that the row's prompt triggered, with counts. */
export function formatTriggeredSkills({ results }: Row): string {
  const completedRuns = results.filter((result) => !result.baseline && hasRunPrompt(result) && !result.reason);
  const runsBySkills = groupBy(completedRuns, ({ skillsTriggered }) => skillsTriggered.join(" + ") || "no skill");
  return [...runsBySkills]
    .map(([names, { length }]) => (runsBySkills.size > 1 ? `${names} ×${length}` : names))
    .join(", ");
}

/** Whether `row` has a regression, a failure or an error. */
export function needsAttention(row: Row): boolean {
  return getSortPriority(row) < LOWEST_PRIORITY;
}

/** Uses a generic title if the results have different versions, as when several skills are tested. */
function formatSideTitle(side: [TestResult, ...TestResult[]]): string {
  const [{ version, baseline }] = side;
  if (side.some((result) => result.version !== version)) return baseline ? "baseline" : "tested";
  return baseline ? `${version === "none" ? "no skill" : version} (baseline)` : version;
}

function getSortPriority({ results, comparisons }: Row): number {
  if (comparisons.some(({ verdict }) => verdict === "regression")) return 0;
  if (results.some(({ baseline, status, tolerated }) => !baseline && !tolerated && status === "failed")) return 1;
  return results.some(({ status }) => status === "error") ? 2 : LOWEST_PRIORITY;
}
