import { parseA1Ref } from "@borgar/fx";
import type { Cell, Sheet } from "../document.js";
import type { RangeReader } from "./chart.js";

/**
 * Creates a `RangeReader` for `sheets`. It reads only a range of one row or one column, and omits trailing empty cells.
 * It returns an empty array if the range names a sheet that does not exist.
 */
export function createRangeReader(sheets: readonly Sheet[]): RangeReader {
  return (text) => {
    const reference = text === "" ? undefined : parseA1Ref(text);
    if (!reference || !("range" in reference) || reference.context?.length !== 1) return undefined;
    const name = reference.context[0]?.toLowerCase();
    // `parseA1Ref` is 0-based, and omits the bounds of an entire row or column.
    const { top, left, bottom, right } = reference.range;
    const [firstRow, firstColumn] = [(top ?? 0) + 1, (left ?? 0) + 1];
    const [lastRow, lastColumn] = [(bottom ?? Infinity) + 1, (right ?? Infinity) + 1];
    if (firstRow !== lastRow && firstColumn !== lastColumn) return undefined;
    const cells: Cell[] = [];
    for (const cell of sheets.find((sheet) => sheet.name.toLowerCase() === name)?.cells ?? []) {
      const { row, column } = cell;
      if (row < firstRow || row > lastRow || column < firstColumn || column > lastColumn) continue;
      cells[row - firstRow + column - firstColumn] = cell;
    }
    return Array.from(cells);
  };
}
