import type { Cell } from "./document.js";

export type Address = Pick<Cell, "row" | "column">;

const CHAR_CODE_A = 65;
const LETTER_COUNT = 26;

/** Parses `B2` or `$B$2`. */
export function parseAddress(text: string): Address | undefined {
  const [, letters, digits] = /^\$?([A-Z]{1,3})\$?([1-9]\d{0,6})$/.exec(text.toUpperCase()) ?? [];
  if (letters === undefined) return undefined;
  const column = [...letters].reduce((sum, letter) => sum * LETTER_COUNT + letter.charCodeAt(0) - CHAR_CODE_A + 1, 0);
  return { row: Number(digits), column };
}

/** Returns the letters of the 1-based `column`: `A` for 1, `AA` for 27. */
export function formatColumnName(column: number): string {
  return column === 0
    ? ""
    : formatColumnName(Math.floor((column - 1) / LETTER_COUNT)) +
        String.fromCharCode(CHAR_CODE_A + ((column - 1) % LETTER_COUNT));
}

export function formatAddress({ row, column }: Address): string {
  return `${formatColumnName(column)}${row}`;
}

/** Parses `Totals!B2`, `'Q1 sales'!B2`, `Q1 sales!B2` or `B2`. */
export function parseReference(text: string): (Address & { sheet?: string }) | undefined {
  const separatorIndex = text.lastIndexOf("!");
  const address = parseAddress(text.slice(separatorIndex + 1).trim());
  if (!address || separatorIndex === -1) return address;
  const sheetName = text.slice(0, separatorIndex);
  const sheet = /^'.+'$/.test(sheetName) ? sheetName.slice(1, -1).replaceAll("''", "'") : sheetName;
  return sheet === "" ? undefined : { ...address, sheet };
}
