import { formatNumber } from "../../base/format.js";
import { sum } from "../../base/sum.js";
import { type Document, type Format, listSheets, type ReadResult, UnreadableFileError } from "../document.js";
import { MAX_TEXT_LENGTH } from "../limits.js";
import { listBlockLines } from "../text.js";
import { OfficePackage, type OpenedPackage, readArchive } from "./archive.js";
import { parseDocx } from "./docx.js";
import { findHiddenText } from "./hidden-text.js";
import { parseBitmap, parseSvg } from "./image.js";
import { parsePptx } from "./pptx.js";

type Parser = (content: Buffer) => Promise<Omit<Document, "format">> | Omit<Document, "format">;

// The xlsx and PDF parsers are large, so they are loaded on demand.
const PARSERS: Record<Format, Parser> = {
  docx: createOfficeParser("document", parseDocx),
  pptx: createOfficeParser("presentation", parsePptx),
  xlsx: createOfficeParser("workbook", async (officePackage) => (await import("./xlsx.js")).parseXlsx(officePackage)),
  pdf: async (content) => (await import("./pdf.js")).parsePdf(content),
  png: (content) => parseBitmap(content, "png"),
  jpeg: (content) => parseBitmap(content, "jpg"),
  gif: (content) => parseBitmap(content, "gif"),
  webp: (content) => parseBitmap(content, "webp"),
  svg: parseSvg,
  async zip(content) {
    if ((await readArchive(content, () => false)).count === 0) throw new Error("it is empty: it holds no file");
    return { sections: [] };
  },
};

export async function parseFile(format: Format, content: Buffer): Promise<ReadResult> {
  if (content.length === 0) return { status: "invalid", reason: "it is empty (0 bytes)" };
  try {
    const document = { format, ...(await PARSERS[format](content)) };
    if (computeTextLength(document) > MAX_TEXT_LENGTH) {
      throw new UnreadableFileError(`its text is over the limit of ${formatNumber(MAX_TEXT_LENGTH)} characters`);
    }
    return { status: "read", document };
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    if (error instanceof UnreadableFileError) return { status: "unreadable", reason };
    // These are failures of the parser itself, such as a stack overflow, and do not show that the file is invalid.
    const isParserFailure = error instanceof RangeError || error instanceof TypeError;
    return isParserFailure
      ? { status: "unreadable", reason: `its reader failed: ${reason}` }
      : { status: "invalid", reason };
  }
}

/** `rootName` is the required root element of the main part. */
function createOfficeParser(rootName: string, parse: (officePackage: OpenedPackage) => ReturnType<Parser>): Parser {
  return async (content) => {
    const officePackage = await OfficePackage.open(content, rootName);
    const document = await parse(officePackage);
    const hasContent = document.sections.some(({ blocks, sheet }) => blocks.length > 0 || sheet?.cells.length);
    if (hasContent || document.gap || officePackage.office.hasShapes)
      return { ...document, hiddenText: findHiddenText(officePackage.office, document) };
    throw new Error("it is empty: it has no text and no picture");
  };
}

function computeTextLength(document: Document): number {
  const lines = document.sections.flatMap(({ blocks }) => blocks.flatMap(listBlockLines));
  lines.push(document.hiddenText?.join("") ?? "");
  const cells = listSheets(document).flatMap((sheet) => sheet.cells);
  return sum([...lines, ...cells.map(({ shown }) => shown)].map(({ length }) => length));
}
