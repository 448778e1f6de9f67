import type { Redactor } from "../../../base/credentials.js";
import { formatBytes, formatNumber } from "../../../base/format.js";
import { decodeText } from "../../../base/text.js";
import type { Document } from "../../../documents/document.js";
import { FORMAT_NAMES, getFormatFromName, hasDocumentText, isBitmap } from "../../../documents/formats.js";
import { readDocument } from "../../../documents/read.js";
import { formatAnnotatedText } from "../../../documents/text.js";
import type { ContainerFile } from "../../../sandbox/files.js";
import type { Attachment } from "../../runners/model-client.js";

const MAX_ATTACHMENTS = 5;
const MAX_ATTACHMENT_BYTES = 3_500_000;
/** The API's limits on an image's width and height, and on a PDF's page count. */
const MAX_IMAGE_SIDE = 8000;
const MAX_ATTACHED_PAGES = 100;

/** A file prepared for the judge. It is withheld if it has neither `text` nor `attachment`. */
export interface JudgedFile {
  name: string;
  role: "output" | "input";
  text?: string;
  attachment?: Attachment;
  /** Why the file is withheld, or why only its text is sent. This is part of the judge's prompt. */
  omissionReason?: string;
}

/** Only the first `MAX_ATTACHMENTS` attachments are kept; output files take priority over `inputs`. */
export async function prepareFiles(
  { files, inputs }: Record<"files" | "inputs", readonly ContainerFile[]>,
  redact: Redactor,
): Promise<JudgedFile[]> {
  const preparedFiles = await Promise.all([
    ...files.map((file) => prepareFile(file, "output", redact)),
    ...inputs.map((file) => prepareFile(file, "input", redact)),
  ]);
  const excessFiles = preparedFiles.filter(({ attachment }) => attachment).slice(MAX_ATTACHMENTS);
  const reason = `only ${MAX_ATTACHMENTS} files can be attached`;
  return preparedFiles.map((file) => (excessFiles.includes(file) ? detachFile(file, reason) : file));
}

export function detachFile(file: JudgedFile, omissionReason: string): JudgedFile {
  return { ...file, attachment: undefined, omissionReason };
}

async function prepareFile(
  { name, content }: ContainerFile,
  role: JudgedFile["role"],
  redact: Redactor,
): Promise<JudgedFile> {
  const format = getFormatFromName(name);
  if (!format || !(hasDocumentText(format) || isBitmap(format))) {
    const text = decodeText(content);
    if (text !== undefined && !text.includes("\0")) return { name, role, text };
    return { name, role, omissionReason: `it is ${formatBytes(content.length)} of binary data` };
  }
  const readResult = await readDocument({ format, content });
  if (readResult.status !== "read") {
    return { name, role, omissionReason: `it could not be read as ${FORMAT_NAMES[format]}: ${readResult.reason}` };
  }
  const { document } = readResult;
  const hasText = document.sections.some(({ blocks, sheet }) => blocks.length > 0 || sheet);
  const fullText = hasText ? formatAnnotatedText(document) : undefined;
  // Documents are compressed, so a credential can be redacted only after text extraction.
  const file = { name, role, text: fullText && redact(fullText) };
  // Only bitmaps and PDFs are attached. An input PDF whose text is complete is not, because its pages would cost far more.
  if (format === "pdf" ? role === "input" && !document.gap : !isBitmap(format)) return file;
  const omissionReason = file.text === fullText ? getSizeError(content, document) : "it holds a credential";
  if (omissionReason) return { ...file, omissionReason };
  return { ...file, attachment: { format: isBitmap(format) ? format : "pdf", content } };
}

function getSizeError({ length }: Buffer, { size, pages = 0 }: Document): string | undefined {
  if (length > MAX_ATTACHMENT_BYTES) return `it is over ${formatBytes(MAX_ATTACHMENT_BYTES)}`;
  if (pages > MAX_ATTACHED_PAGES) return `it has over ${MAX_ATTACHED_PAGES} pages`;
  const longerSide = Math.max(size?.width ?? 0, size?.height ?? 0);
  return longerSide > MAX_IMAGE_SIDE ? `a side of it is over ${formatNumber(MAX_IMAGE_SIDE)} pixels` : undefined;
}
