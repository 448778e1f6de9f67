import { type Dirent, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compareText, existsNoFollow } from "../../../base/paths.js";
import { TEMPORARY_FILE } from "../../../base/replace-file.js";
import { createFileError } from "../../../base/user-file.js";
import { CLAUDE_DIRECTORY, DEFAULT_PLUGINS_DIRECTORY, MARKETPLACE_FILE } from "../../../platform/plugin-layout.js";
import { PACK_RECORD, TOOL_DIRECTORIES } from "../../../project/names.js";
import { computeContentHash } from "../../../skill/bundle/digest.js";
import { type PackRecord, readPackRecord } from "./record.js";

interface ExistingFile {
  content: Buffer;
  hash: string;
  /** Undefined on Windows, which has no executable bit. */
  executable: boolean | undefined;
}

/** The on-disk state of one marketplace directory. */
export interface DirectoryState {
  record: PackRecord | undefined;
  files: Map<string, ExistingFile>;
  /** Temporary files left by a killed process. */
  temporaryPaths: string[];
}

/** Reads the state of `desiredDirectories` in the marketplace at `out`, and of any other packed plugin there. */
export function observeMarketplace(
  out: string,
  desiredDirectories: readonly string[],
  cwd: string,
  pluginsDirectory = DEFAULT_PLUGINS_DIRECTORY,
): Map<string, DirectoryState> {
  const packedDirectories = listDirectoryEntries(join(out, pluginsDirectory), cwd)
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => `${pluginsDirectory}/${name}`)
    .filter((directory) => {
      const recordFile = join(out, directory, PACK_RECORD);
      return (
        !desiredDirectories.includes(directory) &&
        existsNoFollow(recordFile) &&
        readPackRecord(recordFile, cwd).folder === directory
      );
    });
  return new Map(
    [...desiredDirectories, ...packedDirectories].map((directory) => [
      directory,
      observeDirectory(out, directory, cwd),
    ]),
  );
}

function observeDirectory(out: string, directory: string, cwd: string): DirectoryState {
  const state: DirectoryState = { record: undefined, files: new Map(), temporaryPaths: [] };
  const visit = (dir: string, prefix: string) => {
    for (const entry of listDirectoryEntries(dir, cwd)) {
      const file = join(dir, entry.name);
      const path = prefix + entry.name.normalize("NFC");
      // The marketplace root may also be a plugin, whose manifest is then in the same directory as marketplace.json.
      const isShared = directory === CLAUDE_DIRECTORY && path !== MARKETPLACE_FILE && path !== PACK_RECORD;
      if (TEMPORARY_FILE.test(entry.name)) state.temporaryPaths.push(path);
      else if (isShared || TOOL_DIRECTORIES.has(entry.name)) continue;
      else if (entry.isDirectory()) visit(file, `${path}/`);
      else if (!entry.isFile()) throw createBlockedPathError(file, entry.isSymbolicLink(), "a regular file", cwd);
      else if (path === PACK_RECORD) state.record = readPackRecord(file, cwd);
      else state.files.set(path, readExistingFile(file));
    }
  };
  visit(join(out, directory), "");
  return state;
}

function readExistingFile(file: string): ExistingFile {
  const content = readFileSync(file);
  const executable = process.platform === "win32" ? undefined : (lstatSync(file).mode & 0o100) !== 0;
  return { content, hash: computeContentHash(content), executable };
}

function listDirectoryEntries(dir: string, cwd: string): Dirent[] {
  const stats = lstatSync(dir, { throwIfNoEntry: false });
  if (!stats) return [];
  if (!stats.isDirectory()) throw createBlockedPathError(dir, stats.isSymbolicLink(), "a directory", cwd);
  return readdirSync(dir, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name));
}

function createBlockedPathError(file: string, isLink: boolean, expected: string, cwd: string) {
  return createFileError(
    { file, code: isLink ? "unsafe-link" : "file-exists", cwd },
    isLink ? "is a symbolic link, which pack does not write through" : `is not ${expected}`,
    { help: "nothing was changed; move it, or pass another directory to --out" },
  );
}
