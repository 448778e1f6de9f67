import type { Block } from "../document.js";
import { listBlockLines } from "../text.js";
import type { OfficePackage } from "./archive.js";
import { parseChart, type RangeReader } from "./chart.js";
import { findChild, findDescendants, getChildren, getPrefixedAttribute, type XmlElement } from "./xml.js";

/** Deleted or moved text, ruby annotations, tab stops, and the fallback copy of a shape for older programs. */
const SKIPPED_ELEMENTS = new Set(["del", "moveFrom", "rt", "pPr", "Fallback"]);
const CHARACTER_ELEMENTS = new Map([
  ["tab", "\t"],
  ["ptab", "\t"],
  ["br", "\n"],
  ["cr", "\n"],
  ["noBreakHyphen", "-"],
]);

/** Parses the paragraphs, tables, charts and pictures of the part at `path`. WordprocessingML and DrawingML share these element names. */
export function parseBlocks(
  office: OfficePackage,
  path: string,
  root = office.parsePart(path),
  readRange?: RangeReader,
): Block[] {
  const resolveLink = (element: XmlElement, attribute: string) =>
    office.resolveRelationship(path, getPrefixedAttribute(element, attribute));

  const parseElement = (element: XmlElement): Block[] => {
    const { name } = element;
    if (SKIPPED_ELEMENTS.has(name)) return [];
    if (isShape(element) && !isPlaceholder(element)) office.hasShapes = true;
    if (name === "p") return parseParagraph(element);
    if (name === "tbl") return parseTable(element);
    if (name === "blip") return [office.createPictureBlock(resolveLink(element, "embed"))];
    if (name === "imagedata") return [office.createPictureBlock(resolveLink(element, "id"))];
    const chartPath = name === "chart" && resolveLink(element, "id");
    if (chartPath) return [parseChart(office.parsePart(chartPath), readRange)];
    const diagramPath = name === "relIds" && resolveLink(element, "dm");
    if (diagramPath) return findDescendants(office.parsePart(diagramPath), "p").flatMap(parseParagraph);
    const blocks = getChildren(element).flatMap(parseElement);
    return isTitleShape(element) ? blocks.map(toHeading) : blocks;
  };

  const parseParagraph = (element: XmlElement): Block[] => {
    const anchoredBlocks: Block[] = [];
    const getText = (node: XmlElement): string => {
      const { name } = node;
      if (name === "t") return node.text;
      if (SKIPPED_ELEMENTS.has(name) || node.attributes.type === "slidenum") return "";
      if (!["drawing", "pict", "object"].includes(name))
        return CHARACTER_ELEMENTS.get(name) ?? getChildren(node).map(getText).join("");
      anchoredBlocks.push(...parseElement(node));
      return "";
    };
    const block: Block = { kind: "paragraph", text: getChildren(element).map(getText).join("") };
    const isHeading = /^(heading|title)/i.test(getPrefixedAttribute(findChild(element, "pPr", "pStyle"), "val") ?? "");
    return block.text.trim() === "" ? anchoredBlocks : [isHeading ? toHeading(block) : block, ...anchoredBlocks];
  };

  const parseTable = (element: XmlElement): Block[] => {
    const cells = findDescendants(element, "tr").map((row) => findDescendants(row, "tc").map(parseElement));
    const getText = (blocks: Block[]) =>
      blocks.flatMap((block) => (isFigure(block) ? [] : listBlockLines(block))).join("\n");
    const rows = cells.map((row) => row.map(getText));
    const figures = cells.flat(2).filter(isFigure);
    return rows.flat().some(Boolean) ? [{ kind: "table", rows }, ...figures] : figures;
  };

  return parseElement(root);
}

function isFigure({ kind }: Block): boolean {
  return kind === "picture" || kind === "chart";
}

function isShape(element: XmlElement): boolean {
  return ["sp", "cxnSp", "wsp", "oleObj"].includes(element.name);
}

/** On a slide, a placeholder contains the author's text. In a layout, it contains a prompt such as "Click to edit". */
export function isPlaceholder(element: XmlElement): boolean {
  return findChild(element, "nvSpPr", "nvPr", "ph") !== undefined;
}

function isTitleShape(element: XmlElement): boolean {
  return (
    element.name === "sp" &&
    /^(title|ctrTitle)$/.test(findChild(element, "nvSpPr", "nvPr", "ph")?.attributes.type ?? "")
  );
}

function toHeading(block: Block): Block {
  return block.kind === "paragraph" ? { ...block, isHeading: true } : block;
}
