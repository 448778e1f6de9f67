// What is read from an output file. It is plain JSON, since it comes from another process.

export type Format = "docx" | "xlsx" | "pptx" | "pdf" | "png" | "jpeg" | "gif" | "webp" | "svg" | "zip";

export interface Document {
  format: Format;
  sections: Section[];
  /** Text that the file holds and a reader does not see, such as tracked deletions, link targets and properties. */
  hiddenText?: string[];
  /** Why some of its text could not be had. A search that finds nothing then proves nothing. */
  gap?: string;
  pages?: number;
  /** Of an image, in pixels. */
  size?: { width: number; height: number };
  /** Of a PNG: the share of its pixels that are not white, grey or black. Missing if it has too many to decode. */
  colorShare?: number;
}

/** A body, a header, a slide, a page or a sheet. */
export interface Section {
  /** Our own label, which is no part of the text. */
  title: string;
  blocks: Block[];
  sheet?: Sheet;
}

export type Block =
  | { kind: "paragraph"; text: string; isHeading?: boolean }
  | { kind: "table"; rows: string[][] }
  /** `url` holds the picture itself, if it is small enough to preview. */
  | { kind: "picture"; url?: string }
  | Chart;

export interface Chart {
  kind: "chart";
  /** Its own, then those of its axes. */
  titles: string[];
  categories: string[];
  series: Series[];
}

export interface Series {
  name: string;
  /** The cells that it plots, such as `Totals!$B$2:$B$5`. */
  range?: string;
  /** Null stands for a point that is not a number. */
  values: (number | null)[];
  /** The file does not hold all of its values, as when they are formulas that were never computed. */
  isIncomplete?: boolean;
}

export interface Sheet {
  name: string;
  /** Those that are not empty, row by row. */
  cells: Cell[];
}

export interface Cell {
  /** Both from 1. */
  row: number;
  column: number;
  /** `uncomputed` is a formula for which the file holds no value. */
  type: "number" | "text" | "boolean" | "date" | "error" | "uncomputed";
  /** A date is `2026-03-31`, `2026-03-31T09:30:00` or `09:30:00`. */
  value?: number | string | boolean;
  /** As a spreadsheet program would show it. */
  shown: string;
  /** With its `=`. */
  formula?: string;
  /** What is wrong with the formula, whatever value is stored for it. */
  formulaFault?: string;
}

/** `invalid`: the file is at fault. `unreadable`: it may be sound, and we cannot tell. */
export type Reading = { status: "read"; document: Document } | { status: "invalid" | "unreadable"; problem: string };

/** Thrown by a parser for a file that may be sound. Any other error means that it is not. */
export class Unreadable extends Error {}

export function sheetsOf({ sections }: Document): Sheet[] {
  return sections.flatMap(({ sheet }) => sheet ?? []);
}

export function uncomputedCells(document: Document): number {
  return sheetsOf(document).reduce(
    (sum, { cells }) => sum + cells.filter(({ type }) => type === "uncomputed").length,
    0,
  );
}

export function blocksOf({ sections }: Document): Block[] {
  return sections.flatMap(({ blocks }) => blocks);
}
