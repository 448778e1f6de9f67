import { gunzipSync, inflateRawSync } from "node:zlib";

export interface ArchiveEntry {
  path: string;
  /**
   * Undefined if the entry is encrypted or damaged, uses an unsupported compression method, or exceeds the
   * `ExtractionBudget`.
   */
  content: Buffer | undefined;
}

/** The remaining extraction limits. `readArchive` decrements them. */
export interface ExtractionBudget {
  bytes: number;
  entries: number;
  /** How many more entries may fail to decompress. Each failure can take as long as decompressing `bytes` bytes. */
  failures: number;
}

const ZIP_END_SIGNATURE = Buffer.from("PK\x05\x06", "latin1");
const ZIP_ENTRY_SIGNATURE = 0x02014b50;
const GZIP_SIGNATURE_HEX = "1f8b";
const TAR_BLOCK_BYTES = 512;

/**
 * Yields the files of a zip, tar or gzip archive, and nothing for other content. `yauzl` is not used because lint rules
 * are synchronous. If listing stops early, the last entry has an empty `path` and no `content`.
 */
export function* readArchive(path: string, content: Buffer, budget: ExtractionBudget): Generator<ArchiveEntry> {
  try {
    for (const entry of listEntries(path, content, budget)) {
      if (--budget.entries < 0) throw new RangeError("the entry budget is exhausted");
      yield entry;
    }
  } catch (error) {
    // A RangeError means that the entry budget is exhausted, or that a damaged archive has an offset out of range.
    if (!(error instanceof RangeError)) throw error;
    yield { path: "", content: undefined };
  }
}

function* listEntries(path: string, content: Buffer, budget: ExtractionBudget): Generator<ArchiveEntry> {
  if (isTar(content)) yield* listTarEntries(content);
  else if (content.toString("hex", 0, 2) === GZIP_SIGNATURE_HEX) {
    const inflated = decompress(gunzipSync, content, budget);
    if (inflated && isTar(inflated)) yield* listTarEntries(inflated);
    else yield { path: path.replace(/^.*\/|\.t?gz$/gi, ""), content: inflated };
  } else if (content.includes(ZIP_END_SIGNATURE)) yield* listZipEntries(content, budget);
}

/** The numeric offsets are the field positions in a zip's central directory and local headers, from PKWARE's APPNOTE. */
function* listZipEntries(zip: Buffer, budget: ExtractionBudget): Generator<ArchiveEntry> {
  let offset = zip.readUInt32LE(zip.lastIndexOf(ZIP_END_SIGNATURE) + 16);
  while (zip.readUInt32LE(offset) === ZIP_ENTRY_SIGNATURE) {
    const nameEnd = offset + 46 + zip.readUInt16LE(offset + 28);
    const path = zip.toString("utf8", offset + 46, nameEnd).replaceAll("\\", "/");
    const localHeaderOffset = zip.readUInt32LE(offset + 42);
    const start =
      localHeaderOffset + 30 + zip.readUInt16LE(localHeaderOffset + 26) + zip.readUInt16LE(localHeaderOffset + 28);
    const data = zip.subarray(start, start + zip.readUInt32LE(offset + 20));
    const isEncrypted = (zip.readUInt16LE(offset + 8) & 1) === 1;
    const isStored = zip.readUInt16LE(offset + 10) === 0;
    if (!path.endsWith("/"))
      yield {
        path,
        content: isEncrypted ? undefined : decompress(isStored ? () => data : inflateRawSync, data, budget),
      };
    offset = nameEnd + zip.readUInt16LE(offset + 30) + zip.readUInt16LE(offset + 32);
  }
}

function isTar(content: Buffer): boolean {
  return content.toString("latin1", 257, 262) === "ustar";
}

/** The numeric offsets are the field positions in a ustar header. The entry type is "0" or "" for a regular file. */
function* listTarEntries(tar: Buffer): Generator<ArchiveEntry> {
  const readField = (start: number, length: number) => tar.toString("utf8", start, start + length).replace(/\0.*/s, "");
  let longName: string | undefined;
  for (let offset = 0; isTar(tar.subarray(offset)); ) {
    const size = Math.max(0, Number.parseInt(readField(offset + 124, 12), 8) || 0);
    const start = offset + TAR_BLOCK_BYTES;
    const type = readField(offset + 156, 1);
    if (type === "0" || type === "")
      yield { path: longName ?? readField(offset, 100), content: tar.subarray(start, start + size) };
    // A path of over 100 bytes is stored in the preceding entry, whose type is "L" (GNU) or "x" (pax).
    longName = type === "L" ? readField(start, size) : undefined;
    if (type === "x") longName = /^\d+ path=(.*)$/m.exec(readField(start, size))?.[1];
    offset = start + Math.ceil(size / TAR_BLOCK_BYTES) * TAR_BLOCK_BYTES;
  }
}

function decompress(
  inflate: (data: Buffer, options: { maxOutputLength: number }) => Buffer,
  data: Buffer,
  budget: ExtractionBudget,
): Buffer | undefined {
  if (budget.bytes <= 0 || budget.failures <= 0) return undefined;
  try {
    const content = inflate(data, { maxOutputLength: budget.bytes });
    budget.bytes -= content.length;
    return content;
  } catch {
    budget.failures -= 1;
    return undefined;
  }
}
