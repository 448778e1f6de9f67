import { groupBy } from "../base/groups.js";
import { formatAddress } from "./address.js";
import type { Block, Cell, Chart, Document, Section } from "./document.js";

/** Returns the text that checks search: one line per paragraph or row, with tabs between cells and no annotations. */
export function extractDocumentText({ sections }: Pick<Document, "sections">): string {
  const toLines = ({ sheet, blocks }: Section) => [
    ...(sheet ? [sheet.name] : []),
    ...groupByRow(sheet?.cells ?? []).map((row) =>
      row.map(({ type, shown }) => (type === "uncomputed" ? "" : shown)).join("\t"),
    ),
    ...blocks.flatMap(listBlockLines),
  ];
  return sections.flatMap(toLines).join("\n");
}

/** Returns the text for the judge, annotated with section titles, cell addresses and formulas. */
export function formatAnnotatedText({ sections, gap }: Document): string {
  const toLines = ({ title, sheet, blocks }: Section) => [
    `(${title})`,
    ...groupByRow(sheet?.cells ?? []).map((row) => row.map(formatAnnotatedCell).join("\t")),
    ...blocks.flatMap((block) => {
      if (block.kind === "picture") return "(a picture, which is not shown)";
      if (block.kind === "chart") return [formatChartHeading(block), ...listBlockLines(block)];
      return block.kind === "paragraph" && block.isHeading ? `# ${block.text}` : listBlockLines(block);
    }),
  ];
  return [...(gap ? [`(${gap})`] : []), ...sections.flatMap(toLines)].join("\n");
}

function groupByRow(cells: readonly Cell[]): [Cell, ...Cell[]][] {
  return [...groupBy(cells, ({ row }) => String(row)).values()];
}

export function listBlockLines(block: Block): string[] {
  if (block.kind === "picture") return [];
  if (block.kind === "paragraph") return [block.text];
  const joinRows = (rows: string[][]) => rows.map((row) => row.join("\t"));
  return block.kind === "table" ? joinRows(block.rows) : [...block.titles, ...joinRows(toChartRows(block))];
}

/** Returns a row of `categories`, followed by one row per series. */
function toChartRows({ categories, series }: Chart): string[][] {
  const rows = series.map(({ name, values }) => [name, ...values.map((value) => String(value ?? ""))]);
  return categories.length > 0 ? [["", ...categories], ...rows] : rows;
}

function formatChartHeading({ series }: Chart): string {
  const isIncomplete = series.some((dataSeries) => dataSeries.isIncomplete);
  return `(a chart, as its titles and its data${isIncomplete ? "; the file does not hold all of its values" : ""})`;
}

function formatAnnotatedCell(cell: Cell): string {
  const { type, shown, formula } = cell;
  const note = type === "uncomputed" ? "no computed value" : formula;
  return `${formatAddress(cell)}: ${shown}${note ? ` (${note})` : ""}`;
}
