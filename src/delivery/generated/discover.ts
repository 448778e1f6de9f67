// Finds generated files by their records and headers, so that no registry has to list them.

import { closeSync, constants, existsSync, openSync, readSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { findRepositoryRoot, runGit } from "../../base/git.js";
import { memoizeByKey } from "../../base/memoize.js";
import { isInside, listIfReadable } from "../../base/paths.js";
import { CLAUDE_DIRECTORY } from "../../platform/plugin-layout.js";
import {
  CONFIG_FILE,
  INSTALL_RECORD,
  LOCKFILE_PATTERN,
  PACK_RECORD,
  PINS_RECORD,
  SKILL_FILE,
  TOOL_DIRECTORIES,
} from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { detectPinsFormat } from "../pin-module-parser.js";

/** Absolute paths. */
export interface GeneratedPaths {
  /** Files that begin like the output of `pins`. */
  modules: string[];
  /** Directories that have a `PINS_RECORD`. */
  pinsRecordDirectories: string[];
  installDirectories: string[];
  marketplaceRoots: string[];
  /** The `skills` directory of each packed plugin. */
  packedSkillDirectories: string[];
}

/** Entry limit for the breadth-first search of a git-ignored directory, which can be a large build output. */
const MAX_IGNORED_ENTRIES = 2000;
const HEAD_BYTES = 1024;
/** In a dotenv file, generated variables can follow any number of others. */
const DOTENV_HEAD_BYTES = 65_536;
/** Files with these extensions are not opened. */
const NON_MODULE_EXTENSION =
  /\.(mdx?|rst|html?|s?css|svg|png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|zip|t?gz|map|lock|snap|csv|xml|ya?ml|go|rs|java|kt|swift|rb|php|cs|[ch](pp)?|pyc|skillkit-tmp)$/i;

/** Searches the project's git repository, or the project root if there is none. Memoized per `project`. */
export const discoverGeneratedPaths = memoizeByKey(async (project: Project): Promise<GeneratedPaths> => {
  const files = excludeForeignDirectories(project.root, await listFiles(project.root));
  // Git still lists a tracked file that has been deleted.
  const findDirectories = (recordFileName: string) =>
    files.filter((file) => basename(file) === recordFileName && existsSync(file)).map(dirname);
  const packedDirectories = findDirectories(PACK_RECORD);
  const isModule = (file: string) =>
    !NON_MODULE_EXTENSION.test(file) &&
    !packedDirectories.some((directory) => file.startsWith(directory + sep)) &&
    detectPinsFormat(readHead(file)) !== undefined;
  return {
    modules: files.filter(isModule),
    pinsRecordDirectories: findDirectories(PINS_RECORD),
    installDirectories: findDirectories(INSTALL_RECORD),
    marketplaceRoots: packedDirectories.filter((directory) => basename(directory) === CLAUDE_DIRECTORY).map(dirname),
    packedSkillDirectories: packedDirectories.map((directory) => join(directory, "skills")),
  };
});

/** Returns whether `discoverGeneratedPaths` searches the tree that holds `path`. */
export function isInSearchRoot({ root }: Project, path: string): boolean {
  return isInside(findRepositoryRoot(root) ?? root, path);
}

async function listFiles(projectRoot: string): Promise<string[]> {
  const gitRoot = findRepositoryRoot(projectRoot);
  if (gitRoot === undefined) return walkDirectory(projectRoot);
  const listPaths = async (...flags: string[]) =>
    (await runGit(gitRoot, "ls-files", "-z", "--others", "--exclude-standard", ...flags))
      ?.split("\0")
      .filter((path) => path !== "" && !path.split("/").some((segment) => TOOL_DIRECTORIES.has(segment)));
  const [unignoredPaths, ignoredPaths] = await Promise.all([
    listPaths("--cached"),
    listPaths("--ignored", "--directory"),
  ]);
  if (!unignoredPaths || !ignoredPaths) return walkDirectory(projectRoot);
  const files = [...unignoredPaths, ...ignoredPaths].flatMap((path) => {
    const absolutePath = join(gitRoot, path);
    if (!path.endsWith("/")) return absolutePath;
    if (isInside(absolutePath, projectRoot)) return walkDirectory(projectRoot);
    return existsSync(join(absolutePath, ".git")) ? [] : walkDirectory(absolutePath, MAX_IGNORED_ENTRIES);
  });
  return [...new Set(files)].sort();
}

function walkDirectory(startDirectory: string, maxEntries = Number.POSITIVE_INFINITY): string[] {
  const files: string[] = [];
  const queue = [startDirectory];
  for (const directory of queue) {
    if (files.length + queue.length > maxEntries) break;
    const entries = listIfReadable(directory);
    const hasEntry = (entryName: string) => entries.some(({ name }) => name === entryName);
    if (hasEntry("pyvenv.cfg") || (directory !== startDirectory && [".git", SKILL_FILE].some(hasEntry))) continue;
    for (const entry of entries.filter(({ name }) => !TOOL_DIRECTORIES.has(name))) {
      if (entry.isDirectory()) queue.push(join(directory, entry.name));
      else if (entry.isFile()) files.push(join(directory, entry.name));
    }
  }
  return files;
}

/** Filters out the files that are inside a skill directory or inside another skillkit project. */
function excludeForeignDirectories(projectRoot: string, files: string[]): string[] {
  const isMarker = (name: string) => name === SKILL_FILE || name === CONFIG_FILE || LOCKFILE_PATTERN.test(name);
  const markedDirectories = files.filter((file) => isMarker(basename(file))).map(dirname);
  const isForeignByDirectory = new Map(
    markedDirectories.map((path) => [path, !(projectRoot + sep).startsWith(path + sep)]),
  );
  const isForeign = (directory: string): boolean => {
    const parent = dirname(directory);
    const result = isForeignByDirectory.get(directory) ?? (parent !== directory && isForeign(parent));
    isForeignByDirectory.set(directory, result);
    return result;
  };
  return files.filter((file) => !isForeign(dirname(file)));
}

const headBuffer = Buffer.alloc(DOTENV_HEAD_BYTES);

/**
 * Returns "" for a path that is deleted, unreadable or a symbolic link. A link's target is listed under its own path.
 */
function readHead(file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const maxBytes = basename(file).includes(".env") ? DOTENV_HEAD_BYTES : HEAD_BYTES;
    return headBuffer.toString("utf8", 0, readSync(descriptor, headBuffer, 0, maxBytes, 0));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
