import { extname, posix } from "node:path";
import { formatCount } from "../../../../base/format.js";
import { decodeText } from "../../../../base/text.js";
import { countUncomputedCells, type Document } from "../../../../documents/document.js";
import { FORMAT_NAMES, getFormatFromName, hasDocumentText } from "../../../../documents/formats.js";
import { readDocument } from "../../../../documents/read.js";
import { extractDocumentText } from "../../../../documents/text.js";
import type { ContainerFile } from "../../../../sandbox/files.js";
import { type CheckResult, Evidence } from "../evidence.js";
import { isRedacted, REDACTION_GAP, WITHHELD_DOCUMENT } from "../redaction.js";
import type { FileContent, FileSources, OpenedFile, SearchableText } from "../sources.js";
import { UNCOMPUTED_VALUES_HINT } from "./content.js";
import { getJsonError } from "./json.js";

/** Matches a fragment or pattern that could match a formula's result: a number, a date or an error. */
const COULD_BE_COMPUTED = /[\d#]|\\d/;

interface Outputs {
  files: readonly ContainerFile[];
  /** Files from earlier turns that were replaced by a later file of the same name. */
  replacedFiles: readonly ContainerFile[];
  notReturned: readonly string[];
  /** The files come from a recording or a stored run, so they may be redacted. */
  isStored: boolean;
}

export function openFiles(isMatch: (name: string) => boolean, outputs: Outputs): Promise<OpenedFile[]> {
  const unreadPath = outputs.notReturned.find((path) => isMatch(posix.basename(path)));
  const unreadGap = unreadPath && `$OUTPUT_DIR/${unreadPath} also matches, and was not returned`;
  const gap = unreadGap ?? getListingGap(outputs.notReturned);
  return Promise.all(outputs.files.filter(({ name }) => isMatch(name)).map((file) => openFile(file, outputs, gap)));
}

export function getListingGap(notReturned: readonly string[]): string | undefined {
  const directory = notReturned.find((path) => path.endsWith("/"));
  return directory && `${posix.join("$OUTPUT_DIR", directory)} could not be listed completely`;
}

async function openFile(file: ContainerFile, outputs: Outputs, unreadGap: string | undefined): Promise<OpenedFile> {
  const content = await readContent(file);
  if ("errorResult" in content) return content;
  const { name, document } = content;
  const replacedFiles = outputs.replacedFiles.filter((replaced) => replaced.name === name);
  const versions = [content, ...(await Promise.all(replacedFiles.map(readContent)))];
  const getRedactionGap = (files: ContainerFile[]) =>
    outputs.isStored && files.some((version) => isRedacted(version.content)) ? REDACTION_GAP : undefined;

  const text = extractText(content);
  const searchable: SearchableText = {
    subject: name,
    text: text ?? "",
    isWrapped: document?.format === "pdf",
    getQueryGap: (query) => (document && COULD_BE_COMPUTED.test(query) ? getFormulaGap(document) : undefined),
  };
  const evidence = new Evidence<FileSources>({
    positive: {
      text: () => ({ value: searchable, gap: document?.gap ?? getRedactionGap([file]) }),
      content: () => ({ value: content, gap: getRedactionGap([file]) }),
    },
    negative: {
      text() {
        const allText = versions.flatMap((version) =>
          "errorResult" in version ? [] : [extractText(version) ?? "", ...(version.document?.hiddenText ?? [])],
        );
        const emptyGap =
          text?.trim() === "" ? "the file has no text; to expect that, write `matches: ['^$']`" : undefined;
        const gap = document?.gap ?? emptyGap ?? unreadGap ?? getRedactionGap([file, ...replacedFiles]);
        return { value: { ...searchable, text: allText.join("\n") }, gap };
      },
      content: () => ({ value: content, gap: document?.gap ?? getRedactionGap([file]) }),
    },
  });
  return { name, evidence, textErrorResult: text === undefined ? createNotTextError(file) : undefined };
}

async function readContent(file: ContainerFile): Promise<FileContent | { errorResult: CheckResult }> {
  const { name, content } = file;
  const format = getFormatFromName(name);
  if (!format) {
    const actual = extname(name).toLowerCase() === ".json" ? getJsonError(content) : undefined;
    return actual ? { errorResult: { status: "failed", expected: `${name} is JSON`, actual } } : file;
  }
  const expected = `${name} is ${FORMAT_NAMES[format]}`;
  if (content.equals(WITHHELD_DOCUMENT))
    return {
      errorResult: { status: "error", expected, actual: "cannot tell: it contained a credential, and was not stored" },
    };
  const readResult = await readDocument({ format, content });
  if (readResult.status === "read") return { ...file, document: readResult.document };
  if (readResult.status === "invalid")
    return { errorResult: { status: "failed", expected, actual: readResult.reason } };
  return { errorResult: { status: "error", expected, actual: `cannot tell: ${readResult.reason}` } };
}

function extractText({ content, document }: FileContent): string | undefined {
  if (document && hasDocumentText(document.format)) return extractDocumentText(document);
  const text = decodeText(content);
  // Text with a NUL counts as binary. UTF-16 with no byte-order mark decodes as UTF-8, with a NUL beside every letter.
  return text?.includes("\0") ? undefined : text;
}

function createNotTextError({ name, content }: ContainerFile): CheckResult {
  const cause =
    decodeText(content) === undefined ? "it is not UTF-8" : "it contains NUL bytes, as UTF-16 and binary files do";
  return { status: "error", expected: `${name} is text`, actual: `${cause}, so it cannot be searched` };
}

function getFormulaGap(document: Document): string | undefined {
  const cellCount = countUncomputedCells(document);
  if (cellCount === 0) return undefined;
  return `${formatCount(cellCount, "formula has", "formulas have")} no computed value; ${UNCOMPUTED_VALUES_HINT}`;
}
