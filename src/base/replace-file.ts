import { chmodSync, existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { findRepositoryRoot } from "./git.js";
import { resolveGitDirectory } from "./git-directory.js";
import { renameWithRetry } from "./rename.js";
import { getErrnoCode } from "./system-error.js";
import { createOwnerId, removeAbandoned } from "./temporary.js";

/** Matches the temporary files that a killed process can leave. */
export const TEMPORARY_FILE = /^\..*\.skillkit-tmp$/;

/** Keeps a temporary name within the 255 bytes that file systems allow. */
const MAX_NAME_PREFIX_LENGTH = 48;

/** Each directory is cleaned once, because listing it on every write would take quadratic time. */
const cleanedDirectories = new Set<string>();

/**
 * Writes `file` atomically, preserving its mode and any symlink to it. In a repository the temporary file is created in
 * the git directory, so a killed process leaves nothing that could be committed. A later write removes such leftovers.
 * The write-file-atomic package is not used, because it ignores a partial write, so a full disk would truncate the file.
 */
export function replaceFile(file: string, content: string | Uint8Array): void {
  const realPath = existsSync(file) ? realpathSync(file) : file;
  try {
    removeAbandonedOnce(dirname(realPath));
    if (!tryWriteViaGitDirectory(realPath, content))
      writeViaTemporaryFile(dirname(realPath), realPath, content, renameWithRetry);
  } catch (error) {
    throw error instanceof Error ? Object.assign(error, { path: file }) : error;
  }
}

function tryWriteViaGitDirectory(file: string, content: string | Uint8Array): boolean {
  const root = findRepositoryRoot(dirname(file));
  if (root === undefined) return false;
  try {
    const gitDirectory = resolveGitDirectory(root);
    removeAbandonedOnce(gitDirectory);
    writeViaTemporaryFile(gitDirectory, file, content, renameSync);
    return true;
  } catch (error) {
    // The git directory can be read-only, or on another file system.
    if (getErrnoCode(error) === undefined) throw error;
    return false;
  }
}

function writeViaTemporaryFile(
  directory: string,
  file: string,
  content: string | Uint8Array,
  rename: (from: string, to: string) => void,
): void {
  const name = `.${basename(file).slice(0, MAX_NAME_PREFIX_LENGTH)}.${createOwnerId()}.skillkit-tmp`;
  const temporaryPath = join(directory, name);
  try {
    writeFileSync(temporaryPath, content, { flag: "wx", flush: true });
    if (existsSync(file)) chmodSync(temporaryPath, statSync(file).mode);
    rename(temporaryPath, file);
  } catch (error) {
    rmSync(temporaryPath, { force: true });
    throw error;
  }
}

function removeAbandonedOnce(directory: string): void {
  if (!cleanedDirectories.has(directory)) removeAbandoned(directory, TEMPORARY_FILE);
  cleanedDirectories.add(directory);
}
