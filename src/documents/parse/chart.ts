import type { Cell, Chart, Series } from "../document.js";
import { findChild, findDescendants, type XmlElement } from "./xml.js";

/**
 * Returns the cells of `range` in the chart's workbook, with an undefined item for each empty cell. Returns undefined
 * instead of an array if `range` is not a single row or a single column of that workbook.
 */
export type RangeReader = (range: string) => (Cell | undefined)[] | undefined;

/**
 * A chart stores a cached copy of its data. If `readRange` returns the plotted cells, they are used instead of the cache,
 * because openpyxl writes no cache.
 */
export function parseChart(root: XmlElement, readRange: RangeReader = () => undefined): Chart {
  const listTexts = (data: XmlElement | undefined) =>
    readRange(getRange(data) ?? "")?.map((cell) => cell?.shown ?? "") ??
    findDescendants(data, "v").map(({ text }) => text);
  const getTitle = (title: XmlElement) =>
    [...findDescendants(title, "t").map(({ text }) => text), ...listTexts(title)].join("");

  const parseSeries = (element: XmlElement): Series => {
    const data = findChild(element, "val") ?? findChild(element, "yVal");
    const range = getRange(data);
    const nameAndRange = { name: listTexts(findChild(element, "tx")).join(" "), range };
    const cells = readRange(range ?? "");
    if (cells) {
      const values = cells.map((cell) => (typeof cell?.value === "number" ? cell.value : null));
      return { ...nameAndRange, values, isIncomplete: cells.some((cell) => cell?.type === "uncomputed") || undefined };
    }
    const hasNoCache = range !== undefined && findDescendants(data, "numCache").length === 0;
    return { ...nameAndRange, values: parseCachedValues(data), isIncomplete: hasNoCache || undefined };
  };

  const series = findDescendants(root, "ser");
  // Newer chart types, such as waterfall, store their data in a format that is not parsed.
  const unsupportedSeries = findDescendants(root, "series").map(
    (): Series => ({ name: "", values: [], isIncomplete: true }),
  );
  return {
    kind: "chart",
    titles: findDescendants(root, "title").map(getTitle).filter(Boolean),
    categories: listTexts(findChild(series[0], "cat") ?? findChild(series[0], "xVal")),
    series: [...series.map(parseSeries), ...unsupportedSeries],
  };
}

function getRange(data: XmlElement | undefined): string | undefined {
  return findDescendants(data, "f")[0]?.text;
}

/** Empty points are omitted from the XML, so each point is positioned by its `idx`. */
function parseCachedValues(data: XmlElement | undefined): (number | null)[] {
  const values: number[] = [];
  for (const point of findDescendants(data, "pt")) {
    const value = Number.parseFloat(findChild(point, "v")?.text ?? "");
    if (Number.isFinite(value)) values[Number(point.attributes.idx ?? values.length)] = value;
  }
  return Array.from(values, (value) => value ?? null);
}
