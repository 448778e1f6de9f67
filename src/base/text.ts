import { readFileSync, statSync } from "node:fs";
import { formatBytes } from "./format.js";
import { createFileError, type UserFile } from "./user-file.js";

export interface Position {
  line: number;
  column: number;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Decodes UTF-8 `bytes` and strips a byte-order mark. Returns undefined if they are not valid UTF-8. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

/** Reads `source.file`. Throws unless it is a regular UTF-8 file of at most `maxBytes`. */
export function readTextFile(source: UserFile, maxBytes: number): string {
  return decodeFileText(source, readFileBytes(source, maxBytes));
}

/** Reads `source.file`. Throws unless it is a regular file of at most `maxBytes`. */
export function readFileBytes(source: UserFile, maxBytes: number): Buffer {
  const stats = statSync(source.file);
  if (!stats.isFile()) throw createFileError(source, "is not a regular file");
  if (stats.size > maxBytes) {
    throw createFileError(source, `is ${formatBytes(stats.size)}, over the limit of ${formatBytes(maxBytes)}`);
  }
  return readFileSync(source.file);
}

/** Decodes `bytes`, the content of `source.file`. Throws unless they are valid UTF-8. */
export function decodeFileText(source: UserFile, bytes: Uint8Array): string {
  const text = decodeText(bytes);
  if (text === undefined)
    throw createFileError(source, "is not UTF-8 text", { help: "save it with the UTF-8 encoding" });
  return text;
}

/** Describes the first character of `text` that is zero-width or a space other than U+0020; undefined if there is none. */
export function describeInvisibleCharacter(text: string): string | undefined {
  const codePoint = /(?! )[\p{Zs}\p{Cf}]/u.exec(text)?.[0].codePointAt(0);
  if (codePoint === undefined) return undefined;
  const code = codePoint.toString(16).toUpperCase().padStart(4, "0");
  return `${codePoint === 0xa0 ? "a no-break space" : "an invisible character"} (U+${code})`;
}

/** Returns the 1-based line and column of `offset` in `text`. */
export function computePosition(text: string, offset: number): Position {
  let line = 1;
  let lineStart = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", end + 1)) {
    line += 1;
    lineStart = end + 1;
  }
  return { line, column: offset - lineStart + 1 };
}
