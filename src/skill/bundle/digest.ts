import { createHash } from "node:crypto";
import { computeSha256 } from "../../base/fingerprint.js";
import { compareText } from "../../base/paths.js";

export interface HashedFile {
  path: string;
  content: Uint8Array;
}

/** Identifies a bundle's content. Changing what is hashed requires a new `lockfileVersion`. */
export function computeDigest(files: Iterable<HashedFile>): string {
  const lines = Array.from(files, ({ path, content }) => ({
    path: path.normalize("NFC"),
    hash: computeContentHash(content),
  }));
  lines.sort((a, b) => comparePaths(a.path, b.path));
  const digest = createHash("sha256");
  for (const { path, hash } of lines) digest.update(`${path}\0${hash}\n`);
  return `sha256:${digest.digest("hex")}`;
}

/**
 * Identifies a bundle's exact bytes and modes. The digest detects that a skill changed; the checksum verifies that it is
 * what was tested, because a line ending or the executable bit can break a script.
 */
export function computeChecksum(files: readonly (HashedFile & { executable: boolean })[]): string {
  const checksum = createHash("sha256");
  for (const { path, content, executable } of files.toSorted((a, b) => comparePaths(a.path, b.path))) {
    checksum.update(`${path}\0${executable ? "755" : "644"}\0${computeSha256(content)}\n`);
  }
  return `sha256:${checksum.digest("hex")}`;
}

/** Hashes CRLF as LF in a text file, so that Windows and Linux checkouts have the same hash. */
export function computeContentHash(content: Uint8Array): string {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.byteLength);
  return computeSha256(isBinary(bytes) ? bytes : toLfEndings(bytes));
}

export function isBinary(content: Uint8Array): boolean {
  return Buffer.prototype.includes.call(content, 0);
}

export function toLfEndings(content: Buffer): Buffer {
  // latin1 round-trips every byte, regardless of the actual encoding.
  return content.includes("\r\n")
    ? Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1")
    : content;
}

/** Compares by UTF-8 bytes, which differs from JavaScript's string order outside the Basic Multilingual Plane. */
export function comparePaths(a: string, b: string): number {
  return /[\ud800-\udfff]/.test(a + b) ? Buffer.compare(Buffer.from(a), Buffer.from(b)) : compareText(a, b);
}
