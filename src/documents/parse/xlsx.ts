import { getFormatFromId } from "numfmt";
import type { Block, Document, Section } from "../document.js";
import type { OfficePackage, OpenedPackage } from "./archive.js";
import { parseBlocks } from "./blocks.js";
import { parseRichText, SheetCells, type Workbook } from "./xlsx-cells.js";
import { createRangeReader } from "./xlsx-ranges.js";
import {
  findChild,
  findDescendants,
  getChildren,
  getPrefixedAttribute,
  type XmlElement,
  type XmlOptions,
} from "./xml.js";

/** Fixed replacements for the built-in formats that depend on the user's locale. */
const LOCALE_DEPENDENT_FORMATS = new Map([
  [14, "yyyy-mm-dd"],
  [22, "yyyy-mm-dd hh:mm"],
]);

/** Matches page header codes for font, size, colour, alignment and fields. `&&` is a literal ampersand. */
const HEADER_CODE = /&(?:"[^"]*"|\d+|K[\dA-F+-]{6}|[A-Z&])/gi;

export function parseXlsx({ office, root }: OpenedPackage): Omit<Document, "format"> {
  const sheets = getChildren(findChild(root, "sheets"), "sheet");
  const parseRelatedPart = (type: string, options?: XmlOptions) =>
    office.findRelationships(office.mainPath, type).map(({ path }) => office.parsePart(path, options))[0];
  const strings: string[] = [];
  parseRelatedPart("sharedStrings", { stream: ["si", (element) => strings.push(parseRichText(element))] });
  const { fullCalcOnLoad, calcOnSave } = findChild(root, "calcPr")?.attributes ?? {};
  const workbook: Workbook = {
    strings,
    formats: parseNumberFormats(parseRelatedPart("styles")),
    sheetNames: new Set(sheets.map(({ attributes }) => attributes.name?.toLowerCase() ?? "")),
    uses1904Dates: isTrue(findChild(root, "workbookPr")?.attributes.date1904),
    needsRecalculation: isTrue(fullCalcOnLoad) || (calcOnSave !== undefined && !isTrue(calcOnSave)),
  };
  const parsedSheets = sheets.map((entry) => readSheet(office, entry, workbook));
  // A chart may plot any sheet, so drawings are read last.
  const readRange = createRangeReader(parsedSheets.map(({ section }) => section.sheet));
  const parseDrawings = (path: string) =>
    office
      .findRelationships(path, "drawing")
      .flatMap((part) => parseBlocks(office, part.path, office.parsePart(part.path), readRange));
  return {
    sections: parsedSheets.map(({ path, section }) => ({
      ...section,
      blocks: [...section.blocks, ...parseDrawings(path)],
    })),
    // A shared string can remain after its cell is deleted, and a number format such as `;;;` hides a value.
    hiddenText: [
      ...strings,
      ...parsedSheets
        .flatMap(({ section }) => section.sheet.cells)
        .flatMap(({ shown, value }) => (shown === "" ? String(value ?? "") : [])),
    ],
  };
}

function readSheet(
  office: OfficePackage,
  entry: XmlElement,
  workbook: Workbook,
): { path: string; section: Required<Section> } {
  const { name = "", state = "visible" } = entry.attributes;
  const path = office.resolveRelationship(office.mainPath, getPrefixedAttribute(entry, "id"));
  if (path === undefined) throw new Error(`it is damaged: the sheet ${name} is missing`);
  const sheetCells = new SheetCells(workbook);
  const root = office.parsePart(path, { stream: ["row", (row) => sheetCells.addRow(row)] });
  const headers = getChildren(findChild(root, "headerFooter")).map(({ text }) => stripHeaderCodes(text));
  const notes = office
    .findRelationships(path, "comments")
    .flatMap((part) => findDescendants(office.parsePart(part.path), "text").map(parseRichText));
  const section = {
    title: `${state === "visible" ? "" : "hidden "}sheet ${name}`,
    sheet: { name, cells: sheetCells.cells },
    blocks: [
      ...[...headers, ...notes].filter(Boolean).map((text): Block => ({ kind: "paragraph", text })),
      ...Array.from({ length: sheetCells.pictureCount }, () => office.createPictureBlock()),
    ],
  };
  return { path, section };
}

/** Returns the number format of each cell style, by style index. */
function parseNumberFormats(styles: XmlElement | undefined): string[] {
  const customFormats = new Map(
    getChildren(findChild(styles, "numFmts")).map(({ attributes }) => [
      Number(attributes.numFmtId),
      attributes.formatCode,
    ]),
  );
  return getChildren(findChild(styles, "cellXfs")).map(({ attributes }) => {
    const id = Number(attributes.numFmtId ?? 0);
    return customFormats.get(id) ?? LOCALE_DEPENDENT_FORMATS.get(id) ?? getFormatFromId(id) ?? "General";
  });
}

function stripHeaderCodes(header: string): string {
  return header.replace(HEADER_CODE, (code) => (code === "&&" ? "&" : /^&[LCR]$/.test(code) ? "\t" : "")).trim();
}

function isTrue(value: string | undefined): boolean {
  return value === "1" || value === "true";
}
