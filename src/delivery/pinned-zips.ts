import { lstatSync, readFileSync } from "node:fs";
import { ignoreSkillkitError } from "../base/error.js";
import { createFileError } from "../base/user-file.js";
import type { Bundle } from "../skill/bundle/bundle.js";
import { computeChecksum, computeDigest } from "../skill/bundle/digest.js";
import { unzipBundle } from "../skill/bundle/unzip.js";

export interface ZipState {
  /** Whether the skill's digest differs from that of the zip's contents. */
  changed: boolean;
  /** Whether line endings and modes also match. */
  isExact: boolean;
}

/**
 * Compares a bundle with the extracted files of the zip `file`, because compressed bytes vary with the Node version.
 */
export async function compareWithZip(file: string, { files }: Bundle, cwd: string): Promise<ZipState> {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) {
    throw createFileError({ file, code: "unsafe-link", cwd }, "is a symbolic link, which pack does not write through", {
      help: "nothing was changed; move the link, or pass another directory to --out",
    });
  }
  // A corrupt zip is reported as changed, so that it is rewritten.
  const zippedFiles = stats && (await unzipBundle(readFileSync(file)).catch(ignoreSkillkitError));
  if (!zippedFiles) return { changed: true, isExact: false };
  return {
    changed: computeDigest(zippedFiles) !== computeDigest(files),
    isExact: computeChecksum(zippedFiles) === computeChecksum(files),
  };
}
