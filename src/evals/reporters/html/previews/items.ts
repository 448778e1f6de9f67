import type { Block, Cell, Chart, Document, Section } from "../../../../documents/document.js";

/** A unit of a preview, independent of the file format. */
export type PreviewItem = { kind: "text"; text: string } | Line | Table | Picture;

export interface Line {
  kind: "line";
  /** Also the line's CSS class. `title` is a section title, and `note` is a message from skillkit. */
  style: "title" | "note" | "heading" | "prose" | "code";
  text: string;
}

export interface Table {
  kind: "table";
  /** Whether to show row numbers and column letters. */
  isSheet: boolean;
  cells: TableCell[];
}

export interface TableCell {
  row: number;
  column: number;
  text: string;
  formula?: string;
  /** Also the cell's CSS class. */
  style?: "number" | "cell-error";
  /** For a chart data point: its magnitude relative to the largest one. */
  fraction?: number;
}

interface Picture {
  kind: "picture";
  /** A `data:` URL. */
  url: string;
}

export const createNote = (text: string): Line => ({ kind: "line", style: "note", text });

export function convertDocument({ sections, gap }: Document): PreviewItem[] {
  const items = sections.flatMap((section) => convertSection(section, sections.length > 1));
  if (gap) return [createNote(`The preview is incomplete: ${gap}.`), ...items];
  return items.length > 0 ? items : [createNote("The document has no text.")];
}

function convertSection({ title, sheet, blocks }: Section, hasMultipleSections: boolean): PreviewItem[] {
  const cells = sheet?.cells ?? [];
  const items: PreviewItem[] = [];
  if (sheet || hasMultipleSections) items.push({ kind: "line", style: "title", text: title });
  if (cells.length > 0) items.push({ kind: "table", isSheet: true, cells: cells.map(convertCell) });
  if (cells.some(({ type }) => type === "uncomputed"))
    items.push(createNote("Cells that show only a formula have no cached value in the file."));
  if (sheet && cells.length + blocks.length === 0) items.push(createNote("The sheet is empty."));
  return [...items, ...blocks.flatMap(convertBlock)];
}

function convertCell({ row, column, type, shown, formula, formulaFault }: Cell): TableCell {
  const isError = type === "error" || formulaFault !== undefined;
  const style = isError ? "cell-error" : type === "text" ? undefined : "number";
  return { row, column, text: type === "uncomputed" ? "" : shown, formula, style };
}

function convertBlock(block: Block): PreviewItem[] {
  if (block.kind === "paragraph")
    return [{ kind: "line", style: block.isHeading ? "heading" : "prose", text: block.text }];
  if (block.kind === "chart") return convertChart(block);
  if (block.kind === "picture")
    return [block.url ? { kind: "picture", url: block.url } : createNote("A picture, with no preview.")];
  const cells = block.rows.flatMap((row, rowIndex) =>
    row.map((text, columnIndex) => ({ row: rowIndex + 1, column: columnIndex + 1, text })),
  );
  return [{ kind: "table", isSheet: false, cells }];
}

/** Converts a chart to a table with one column per series and a bar behind each number. */
function convertChart({ titles, categories, series }: Chart): PreviewItem[] {
  const title: Line = { kind: "line", style: "title", text: ["Chart", ...titles].join(" · ") };
  const maxMagnitude = series
    .flatMap(({ values }) => values)
    .reduce<number>((max, value) => Math.max(max, Math.abs(value ?? 0)), 0);
  const points = series.flatMap(({ values }, columnIndex) =>
    values.flatMap((value, rowIndex): TableCell[] =>
      value === null
        ? []
        : [
            {
              row: rowIndex + 2,
              column: columnIndex + 2,
              text: String(value),
              style: "number",
              fraction: Math.abs(value) / (maxMagnitude || 1),
            },
          ],
    ),
  );
  const isIncomplete = series.some((dataSeries) => dataSeries.isIncomplete);
  const notes = isIncomplete ? [createNote("The file does not contain all of the chart's values.")] : [];
  if (points.length === 0) return [title, ...(isIncomplete ? notes : [createNote("The chart has no data.")])];
  const cells = [
    ...series.flatMap(({ name }, columnIndex) => (name === "" ? [] : { row: 1, column: columnIndex + 2, text: name })),
    ...categories.map((text, rowIndex) => ({ row: rowIndex + 2, column: 1, text })),
    ...points,
  ];
  return [title, { kind: "table", isSheet: false, cells }, ...notes];
}
