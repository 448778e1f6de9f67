import { formatCount } from "../../../base/format.js";
import type { TestResult } from "../../results/result.js";
import { type Comparison, describeCounts, describeOverall, describeVerdict } from "../../results/statistics/compare.js";
import { type Column, findComparison, formatTriggeredSkills, type Grid, needsAttention, type Row } from "./grid.js";
import type { HistoryLookup } from "./history.js";
import { renderHistoryBars } from "./history-view.js";
import { type Markup, markup } from "./markup.js";
import { aggregateStatus, renderAggregateStatus } from "./status.js";

/** In a table with more rows, cases with no regression, failure or error are collapsed. */
const MAX_EXPANDED_ROWS = 30;

export const getCaseElementId = (index: number) => `case-${index}`;

export function renderCaseTable({ columns, rows }: Grid, comparisons: Comparison[], getHistory: HistoryLookup): Markup {
  const hasMultipleSkills = rows.some(({ skill }) => skill !== rows[0]?.skill);
  const hasOtherSkillTriggers = rows.some(({ skill, results }) =>
    results.some((result) => result.skillsTriggered.some((name) => name !== skill)),
  );
  const hasHistory = rows.some((row) => getHistory(row).some(({ isThisRun }) => !isThisRun));
  const headings = [
    markup`Case`,
    ...columns.map(({ side, setup }) => markup`${side}${setup !== "" && markup`<small>${setup}</small>`}`),
    hasOtherSkillTriggers && markup`Taken by`,
    hasHistory && markup`History`,
  ].map((heading) => heading && markup`<th scope="col">${heading}</th>`);
  const body = rows.map(
    (row, index) => markup`<tr>
<th scope="row"><a href="#${getCaseElementId(index)}">${row.case}</a> <small>${hasMultipleSkills && `${row.skill} · `}${row.kind}</small></th>
${columns.map((column, columnIndex) => renderCell(row, column, row.cells[columnIndex] ?? []))}
${hasOtherSkillTriggers && markup`<td data-title="Taken by">${formatTriggeredSkills(row)}</td>`}
${hasHistory && markup`<td data-title="History">${renderHistoryBars(getHistory(row))}</td>`}
</tr>\n`,
  );
  const renderTable = (tableRows: Markup[]) =>
    markup`<div class="scroll"><table class="cases"><thead><tr>${headings}</tr></thead><tbody>${tableRows}</tbody></table></div>`;
  const visibleRowCount =
    rows.length > MAX_EXPANDED_ROWS
      ? Math.max(rows.findLastIndex(needsAttention) + 1, MAX_EXPANDED_ROWS / 3)
      : rows.length;
  const collapsedRows = body.slice(visibleRowCount);
  const overall = comparisons
    .filter((comparison) => comparison.case === null)
    .map((comparison) => markup`<p class="overall">${describeOverall(comparison)} ${renderVerdictTag(comparison)}</p>`);
  return markup`<h2>Cases</h2>
<div class="card">${renderTable(body.slice(0, visibleRowCount))}${collapsedRows.length > 0 && markup`<details class="run"><summary>${formatCount(collapsedRows.length, "more case")}, with no failure or error</summary>${renderTable(collapsedRows)}</details>`}</div>${overall}`;
}

function renderCell(row: Row, column: Column, cell: TestResult[]): Markup {
  const comparison = column.baseline ? undefined : findComparison(row, column);
  const tag = comparison && comparison.verdict !== "same" && renderVerdictTag(comparison);
  const result =
    cell.length > 0 ? renderAggregateStatus(aggregateStatus(cell)) : markup`<span class="muted">not run</span>`;
  return markup`<td data-title="${column.side}\n${column.setup}">${result} ${tag}</td>`;
}

function renderVerdictTag(comparison: Comparison): Markup {
  const label = describeVerdict(comparison);
  return markup`<span class="tag ${comparison.verdict}" title="${describeCounts(comparison)}">${label}</span>`;
}
