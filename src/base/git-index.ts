import { existsSync, readFileSync } from "node:fs";

const HEADER_BYTES = 12;
/** The offset of the flags within an entry. The stat data and the SHA-1 precede them. */
const FLAGS_OFFSET = 60;
const EXTENDED_FLAG = 0x4000;
const NAME_LENGTH_MASK = 0xfff;

/**
 * Reads the paths in `indexFile` without running git (see gitformat-index). Returns undefined unless it has the default
 * format: version 2 or 3, SHA-1, not split.
 */
export function readIndexPaths(indexFile: string): string[] | undefined {
  if (!existsSync(indexFile)) return [];
  const index = readFileSync(indexFile);
  if (index.length < HEADER_BYTES || index.toString("latin1", 0, 4) !== "DIRC" || index.readUInt32BE(4) > 3)
    return undefined;
  const paths: string[] = [];
  let offset = HEADER_BYTES;
  while (paths.length < index.readUInt32BE(8)) {
    if (offset + FLAGS_OFFSET + 2 > index.length) return undefined;
    const flags = index.readUInt16BE(offset + FLAGS_OFFSET);
    const start = offset + FLAGS_OFFSET + (flags & EXTENDED_FLAG ? 4 : 2);
    const end = index.indexOf(0, start);
    if (Math.min(end - start, NAME_LENGTH_MASK) !== (flags & NAME_LENGTH_MASK)) return undefined;
    paths.push(index.toString("utf8", start, end));
    // Entries are padded with NUL bytes to a multiple of eight.
    offset += (end - offset + 8) & ~7;
  }
  // A split index has a "link" extension after its entries, and keeps its other paths in a second file.
  return index.toString("latin1", offset, offset + 4) === "link" ? undefined : paths;
}
