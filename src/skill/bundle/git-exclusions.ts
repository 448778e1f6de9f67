import { type Dirent, existsSync, lstatSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { resolveRealPath, toDisplayPath } from "../../base/paths.js";
import { SKILL_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { type GitDirectory, GitDirectoryCache, type SkippedPatterns } from "./git-ignore.js";

export type GitContext = Pick<Project, "cwd"> & Partial<Pick<Project, "processEnv">>;

/** Directory entries, keyed by skill-relative path: empty, or ending in `/`. */
export type DirectoryListings = ReadonlyMap<string, readonly Dirent[]>;

/** Paths are relative to the skill directory. A directory path ends in `/`. */
export interface BundleDirectory {
  listings: DirectoryListings | undefined;
  /** Returns the absolute path of the directory `path`. The empty string is the bundle root. */
  resolveDirectory(path: string): string;
  /** Whether a `!` line of `.skillignore` re-includes `path`. */
  isReincluded(path: string): boolean;
  /** Whether a `!` line of `.skillignore` re-includes a path below the directory `path`. */
  hasReincludedDescendant(path: string): boolean;
}

interface DirectoryState {
  /** The directory's path with symlinks resolved. Git ignores or tracks a file at its real path. */
  realPath: string;
  git: GitDirectory | undefined;
  /** The git patterns that do not exclude anything in this directory. */
  skipped: SkippedPatterns;
}

const REASON_PREFIX = "ignored by git";
const NO_PATTERNS: SkippedPatterns = new Set();
/** A file name that only a match-all pattern, such as `*` or `dist/**`, matches. */
const ANY_NAME = "\uffff\uffff\uffff\uffff";

const caches = new WeakMap<GitContext, GitDirectoryCache>();

/** Makes the next selection in `project` read the ignore files and the index again. */
export function clearGitIgnoreCache(project: GitContext): void {
  caches.delete(project);
}

export function isGitIgnoreReason(reason: string): boolean {
  return reason.startsWith(REASON_PREFIX);
}

/** Returns a function that reports why git's patterns exclude a path of `bundle`, or undefined if they do not. */
export function createGitExclusions(
  project: GitContext,
  bundle: BundleDirectory,
): (parent: string, name: string, isDirectory: boolean) => string | undefined {
  const cache = caches.get(project) ?? new GitDirectoryCache(project.processEnv ?? {});
  caches.set(project, cache);
  const states = new Map<string, DirectoryState>();

  const getState = (path: string): DirectoryState => {
    const state = states.get(path) ?? createState(path);
    states.set(path, state);
    return state;
  };

  const resolveRealDirectory = (path: string): string => {
    const directory = bundle.resolveDirectory(path);
    return bundle.listings?.has(path) ? realpathSync.native(directory) : resolveRealPath(directory);
  };

  const createState = (path: string): DirectoryState => {
    const entries = bundle.listings?.get(path);
    if (path === "") {
      const realPath = resolveRealDirectory(path);
      const git = cache.get(realPath, entries);
      return { realPath, git, skipped: git ? findBundleRootPatterns(git, realPath) : NO_PATTERNS };
    }
    const parentPath = path.replace(/[^/]*\/$/, "");
    const name = path.slice(parentPath.length, -1);
    const parent = getState(parentPath);
    const isRealDirectory = bundle.listings
      ?.get(parentPath)
      ?.some((entry) => entry.name === name && entry.isDirectory());
    const realPath = isRealDirectory ? `${parent.realPath}${sep}${name}` : resolveRealDirectory(path);
    const git = cache.get(realPath, entries);
    // The `.skillignore` line `!dist/` overrides the git patterns `dist/` and `dist/*`, but not one such as
    // `*.local.json`.
    const skipped = git && bundle.isReincluded(path) ? git.skipPatternsFor(ANY_NAME, parent.skipped) : parent.skipped;
    return { realPath, git, skipped };
  };

  return (parent, name, isDirectory) => {
    const { git, skipped } = getState(parent);
    const entry = isDirectory ? `${name}/` : name;
    let pattern = git?.findPattern(entry, skipped);
    // Git treats a symlink to a directory as a file, so match its name again without the trailing `/`.
    if (pattern && isDirectory && isSymlink(join(bundle.resolveDirectory(parent), name)))
      pattern = git?.findPattern(name, skipped);
    if (
      !pattern ||
      bundle.isReincluded(parent + entry) ||
      (isDirectory && bundle.hasReincludedDescendant(parent + entry))
    )
      return undefined;
    if (git?.isTracked(name)) return undefined;
    return `${REASON_PREFIX}: ${pattern.line.trim()} in ${toDisplayPath(pattern.file, project.cwd)}`;
  };
}

/**
 * Returns the git patterns that ignore the entire skill or plugin in `directory`, for example because it is generated or
 * private. These patterns are not applied when selecting files, because the bundle would otherwise be empty.
 */
function findBundleRootPatterns(git: GitDirectory, directory: string): SkippedPatterns {
  if (!git.findPattern(SKILL_FILE, NO_PATTERNS)) return NO_PATTERNS;
  const hasSkillFile = existsSync(join(directory, SKILL_FILE));
  const skipped = git.skipPatternsFor(hasSkillFile ? SKILL_FILE : ANY_NAME, NO_PATTERNS);
  if (skipped.size === 0) return skipped;
  const isInGit = hasSkillFile ? git.isTracked(SKILL_FILE) : !git.isIgnored(NO_PATTERNS) || git.isTracked("");
  return isInGit ? NO_PATTERNS : skipped;
}

function isSymlink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}
