import type { Document } from "../document.js";
import { extractDocumentText } from "../text.js";
import type { OfficePackage } from "./archive.js";
import { getChildren, type XmlElement } from "./xml.js";

/** Parts with author-written text. Layouts, themes and styles contain only template text, such as "Click to edit". */
const AUTHORED_PART =
  /^(word\/[^/]*(document|header|footer|notes|comments)[^/]*|ppt\/(slides|notesslides|comments)\/[^/]+|ppt\/(comment)?authors|xl\/(drawings|threadedcomments|persons|pivotcache|comments)\/[^/]+|xl\/comments\d*|docprops\/(core|custom))\.xml$/;

/** Elements whose direct text is extracted: document properties, comments and their authors. */
const TEXT_ELEMENTS = new Set(
  "title subject creator keywords description lastModifiedBy category lpwstr text author".split(" "),
);
/** Alternative text, the authors of comments and changes, and field codes. */
const TEXT_ATTRIBUTE = /(^|:)(descr|title|author|displayName|instr|tooltip)$/;
const RUN_TEXT_ELEMENTS = new Set(["t", "delText"]);
const BREAK_ELEMENTS = new Set(["p", "br", "cr", "tab"]);

/** Returns each line of text in `office` that `extractDocumentText(document)` does not contain. */
export function findHiddenText(office: OfficePackage, document: Omit<Document, "format">): string[] {
  const lines = new Set(document.hiddenText);
  const visit = (element: XmlElement) => {
    const { name, text, attributes } = element;
    if (name === "p") lines.add(getTextBeforeChanges(element));
    if (TEXT_ELEMENTS.has(name) || /^(del)?instrText$/i.test(name) || name === "delText") lines.add(text);
    // `s` is a string in a pivot table's data cache, and `cmAuthor` is the author of a slide comment.
    if (name === "s" || name === "cmAuthor" || name === "author") lines.add(attributes.v ?? attributes.name ?? "");
    for (const [key, value = ""] of Object.entries(attributes)) if (TEXT_ATTRIBUTE.test(key)) lines.add(value);
    for (const child of getChildren(element)) visit(child);
  };
  for (const path of office.paths) {
    if (AUTHORED_PART.test(path)) visit(office.parsePart(path));
    if (!path.endsWith(".rels")) continue;
    for (const { attributes } of getChildren(office.parsePart(path)))
      if (attributes.TargetMode === "External") lines.add(attributes.Target ?? "");
  }
  const visibleLines = new Set(extractDocumentText(document).split(/[\n\t]/));
  return [...lines].filter((line) => line.trim() !== "" && !visibleLines.has(line));
}

/** Returns the text of `paragraph` before its tracked changes. */
function getTextBeforeChanges(paragraph: XmlElement): string {
  const getText = (element: XmlElement): string => {
    const { name, text, attributes } = element;
    if (RUN_TEXT_ELEMENTS.has(name)) return text;
    if (["ins", "moveTo", "pPr"].includes(name) || attributes.type === "slidenum") return "";
    if (name === "noBreakHyphen") return "-";
    return BREAK_ELEMENTS.has(name) ? "\n" : getChildren(element).map(getText).join("");
  };
  return getChildren(paragraph).map(getText).join("");
}
