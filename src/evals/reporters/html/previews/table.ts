import { formatCount, truncateText } from "../../../../base/format.js";
import { formatColumnName } from "../../../../documents/address.js";
import { type Fragment, type Markup, markup } from "../markup.js";
import type { Table, TableCell } from "./items.js";

const MAX_ROWS = 25;
const MAX_COLUMNS = 12;
const MAX_CELL_LENGTH = 200;

/** The row and column numbers to show, and the keys of the cells that differ. */
interface Viewport {
  rows: number[];
  columns: number[];
  changedKeys: Set<string>;
}

export function renderTable(table: Table): Markup {
  return renderViewport(table, selectViewport(table.cells, []));
}

/** Renders both tables with the same rows and columns, preferring those that differ. */
export function renderTablePair(left: Table, right: Table): [Markup, Markup] {
  const getContent = (cell: TableCell | undefined) => `${cell?.text ?? ""}\n${cell?.formula ?? ""}`;
  const findChangedCells = (table: Table, otherTable: Table) => {
    const otherCells = new Map(otherTable.cells.map((cell) => [getCellKey(cell), cell]));
    return table.cells.filter((cell) => getContent(cell) !== getContent(otherCells.get(getCellKey(cell))));
  };
  const viewport = selectViewport(
    [...left.cells, ...right.cells],
    [...findChangedCells(left, right), ...findChangedCells(right, left)],
  );
  return [renderViewport(left, viewport), renderViewport(right, viewport)];
}

function selectViewport(cells: TableCell[], changedCells: TableCell[]): Viewport {
  const selectIndexes = (axis: "row" | "column", maxCount: number) => {
    const listIndexes = (subset: TableCell[]) => [...new Set(subset.map((cell) => cell[axis]))].sort((a, b) => a - b);
    const allIndexes = listIndexes(cells);
    // Always include the first row and column, which usually contain the headers.
    const selected = [
      ...new Set([
        ...allIndexes.slice(0, 1),
        ...listIndexes(changedCells).slice(0, maxCount),
        ...allIndexes.slice(0, maxCount),
      ]),
    ];
    return selected.slice(0, maxCount).sort((a, b) => a - b);
  };
  return {
    rows: selectIndexes("row", MAX_ROWS),
    columns: selectIndexes("column", MAX_COLUMNS),
    changedKeys: new Set(changedCells.map(getCellKey)),
  };
}

function renderViewport({ cells, isSheet }: Table, { rows, columns, changedKeys }: Viewport): Markup {
  const visibleCells = cells.filter(({ row, column }) => rows.includes(row) && columns.includes(column));
  const cellsByKey = new Map(visibleCells.map((cell) => [getCellKey(cell), cell]));
  const headerRow =
    isSheet && markup`<tr><th></th>${columns.map((column) => markup`<th>${formatColumnName(column)}</th>`)}</tr>`;
  const body = rows.map((row) => {
    const cellKeys = columns.map((column) => getCellKey({ row, column }));
    return markup`<tr>${isSheet && markup`<th>${row}</th>`}${cellKeys.map((key) => renderCell(cellsByKey.get(key), changedKeys.has(key)))}</tr>`;
  });
  const hiddenCount = cells.length - visibleCells.length;
  const hiddenChangedCount = cells.filter(
    (cell) => changedKeys.has(getCellKey(cell)) && !cellsByKey.has(getCellKey(cell)),
  ).length;
  const overflowNote = `${formatCount(hiddenCount, "more cell")}${hiddenChangedCount > 0 ? `, with ${formatCount(hiddenChangedCount, "difference")}` : ""}`;
  return markup`<div class="scroll"><table class="cells">${headerRow}${body}</table></div>${hiddenCount > 0 && markup`<p class="note">${overflowNote}</p>`}`;
}

function renderCell(cell: TableCell | undefined, differs: boolean): Fragment {
  const { text = "", formula, style, fraction } = cell ?? {};
  const classes = [style, differs && "differs"].filter(Boolean).join(" ");
  const barStyle = fraction !== undefined && markup` style="--share:${Math.round(fraction * 100)}%"`;
  const formulaMarkup = formula !== undefined && markup`<code>${truncateText(formula, MAX_CELL_LENGTH)}</code>`;
  return markup`<td${classes !== "" && markup` class="${classes}"`}${barStyle}>${truncateText(text, MAX_CELL_LENGTH)}${formulaMarkup}</td>`;
}

function getCellKey({ row, column }: Pick<TableCell, "row" | "column">): string {
  return `${row} ${column}`;
}
