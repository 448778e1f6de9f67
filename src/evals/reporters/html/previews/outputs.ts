import { readFile } from "node:fs/promises";
import { type Redactor, redactData } from "../../../../base/credentials.js";
import { computeSha256 } from "../../../../base/fingerprint.js";
import { decodeText } from "../../../../base/text.js";
import { getFormatFromName, hasDocumentText } from "../../../../documents/formats.js";
import { readDocument } from "../../../../documents/read.js";
import { isBinary } from "../../../../skill/bundle/digest.js";
import type { OutputFile } from "../../../results/result.js";
import { convertDocument, createNote, type PreviewItem } from "./items.js";

const MAX_TEXT_OR_IMAGE_BYTES = 2_000_000;
/** The time allowed for reading all the files of one report. */
const READ_TIMEOUT_MS = 20_000;
/** The total JSON length of the preview items of one report. */
const MAX_CACHED_LENGTH = 100_000_000;

/** The preview of a file. Equal `key`s mean equal previews, even if the bytes differ, as they do when a document is saved again. */
export interface OutputPreview {
  key: string;
  /** The hash of the file's bytes. */
  hash: string;
  items: PreviewItem[];
  /** False if `items` only explains why there is no preview. */
  isPreviewed: boolean;
}

/** Reads the output files of runs and deduplicates their previews. */
export class OutputPreviewCache {
  private readonly redact: Redactor;
  private readonly deadline = Date.now() + READ_TIMEOUT_MS;
  private readonly byPath = new Map<string, OutputPreview>();
  private readonly byHash = new Map<string, OutputPreview>();
  private readonly byKey = new Map<string, PreviewItem[]>();
  private cachedLength = 0;

  constructor(redact: Redactor) {
    this.redact = redact;
  }

  /** `files` are in priority order: once a limit is reached, the remaining ones get no preview. */
  async load(files: readonly OutputFile[]): Promise<void> {
    for (const file of files) {
      const content = this.byPath.has(file.path) ? undefined : await readFile(file.path).catch(() => undefined);
      if (!content) continue;
      const hash = `${getFormatFromName(file.name)} ${computeSha256(content)}`;
      const output = this.byHash.get(hash) ?? (await this.createPreview(file.name, content, hash));
      this.byHash.set(hash, output);
      this.byPath.set(file.path, output);
    }
  }

  getPreview({ path }: OutputFile): OutputPreview {
    return this.byPath.get(path) ?? createPlaceholder(path, "its stored copy is missing");
  }

  private async createPreview(name: string, content: Buffer, hash: string): Promise<OutputPreview> {
    if (Date.now() > this.deadline || this.cachedLength > MAX_CACHED_LENGTH)
      return createPlaceholder(hash, "the report has too many files");
    const parsed = await parsePreviewItems(name, content);
    if (typeof parsed === "string") return createPlaceholder(hash, this.redact(parsed));
    // A credential in a compressed document is first visible here. Redact it before the text is truncated or highlighted.
    const items = redactData(parsed.items, this.redact);
    const json = JSON.stringify(items);
    const key = parsed.isComplete ? computeSha256(json) : hash;
    if (!this.byKey.has(key)) {
      this.cachedLength += json.length;
      this.byKey.set(key, items);
    }
    return { key, hash, items: this.byKey.get(key) ?? items, isPreviewed: true };
  }
}

/** Returns the items, or the reason that there are none. If `isComplete` is false, files with equal items may still differ. */
async function parsePreviewItems(
  name: string,
  content: Buffer,
): Promise<{ items: PreviewItem[]; isComplete: boolean } | string> {
  const format = getFormatFromName(name);
  if (content.length === 0) return "it is empty";
  if (!hasDocumentText(format) && content.length > MAX_TEXT_OR_IMAGE_BYTES) return "it is too large";
  if (!format || format === "zip") {
    const text = isBinary(content) ? undefined : decodeText(content);
    return text === undefined ? "it is not text" : { items: [{ kind: "text", text }], isComplete: true };
  }
  const readResult = await readDocument({ format, content });
  if (readResult.status !== "read") return readResult.reason;
  if (hasDocumentText(format)) {
    const { gap, sections } = readResult.document;
    const hasMissingPicture = sections.some(({ blocks }) =>
      blocks.some((block) => block.kind === "picture" && !block.url),
    );
    return { items: convertDocument(readResult.document), isComplete: !gap && !hasMissingPicture };
  }
  // An SVG displayed as an image cannot run scripts or load resources.
  const url = `data:image/${format === "svg" ? "svg+xml" : format};base64,${content.toString("base64")}`;
  return { items: [{ kind: "picture", url }], isComplete: true };
}

function createPlaceholder(key: string, reason: string): OutputPreview {
  return { key, hash: key, items: [createNote(`No preview: ${reason}.`)], isPreviewed: false };
}
