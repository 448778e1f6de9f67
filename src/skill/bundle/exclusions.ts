import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside, toDisplayPath, toPosix } from "../../base/paths.js";
import { TEMPORARY_FILE } from "../../base/replace-file.js";
import { readTextFile } from "../../base/text.js";
import {
  BASELINE_FILE,
  CONFIG_FILE,
  EVALS_DIRECTORY,
  IGNORE_FILE,
  LOCKFILE_PATTERN,
  TOOL_DIRECTORIES,
} from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { createGitExclusions, type DirectoryListings, type GitContext } from "./git-exclusions.js";
import { IgnoreRules } from "./ignore-rules.js";

/** Returns why the skill-relative `path` is excluded from the bundle, or undefined if it is included. */
export type Exclusions = (path: string, isDirectory: boolean) => string | undefined;

export interface SelectionContext extends GitContext, Pick<Project, "root"> {
  /** Also select what git ignores. */
  includesGitIgnored?: boolean;
}

const SKILLKIT_FILES = [IGNORE_FILE, CONFIG_FILE, BASELINE_FILE];

/** Dotfiles that are common in starter templates and contain no secrets. They ship only if a `!` line names them. */
const OPT_IN_DOTFILE =
  /^\.(?:git(?:ignore|attributes|modules|keep|hub)|hgignore|env(?:[._-]\w+)*[._-](?:example|sample|template|dist))$/;

/** The exclusion reason for an `OPT_IN_DOTFILE` that no `.skillignore` pattern matches. */
export const OPT_IN_DOTFILE_REASON = `a dot-file, which ships only if a \`!\` line of ${IGNORE_FILE} names it`;

const EXCLUDED_NAMES: [pattern: RegExp, reason: string][] = [
  [/^\.env/, "may hold secrets"],
  [/\.py[co]$/, "cache"],
  [TEMPORARY_FILE, "left by an interrupted write"],
  [/^(\.DS_Store|\._.*|Thumbs\.db|[Dd]esktop\.ini|.*:Zone\.Identifier)$/, "operating system metadata"],
  [/^(\..*\.sw[a-p]|.*~|\.#.*|#.*#|~\$.*|.*___jb_(tmp|old)___)$/, "an editor's temporary file"],
];

/** Returns why a file or directory called `name` is always excluded, at any depth; undefined if it is not. */
export function getExclusionReasonByName(name: string): string | undefined {
  if (TOOL_DIRECTORIES.has(name)) return "version control, dependencies or a cache";
  if (SKILLKIT_FILES.includes(name) || LOCKFILE_PATTERN.test(name)) return "skillkit's own file";
  return EXCLUDED_NAMES.find(([pattern]) => pattern.test(name))?.[1];
}

/** `listings` contains the directories that the caller has already read, which saves system calls. */
export function createExclusions(
  project: SelectionContext,
  skillDir: string,
  listings?: DirectoryListings,
): Exclusions {
  const findIgnoreFiles = createIgnoreFileFinder(project, skillDir, listings);
  const getSkillkitReason = createSkillkitExclusions(project, findIgnoreFiles);
  if (project.includesGitIgnored) return getSkillkitReason;
  const getGitReason = createGitExclusions(project, {
    listings,
    resolveDirectory: (path) => resolveDiskPath(skillDir, path),
    isReincluded: (path) => matchesNegatedPattern(findIgnoreFiles, path),
    hasReincludedDescendant: (path) =>
      findIgnoreFiles(getParent(path)).some(({ rules, toRulePath }) => rules.includesDescendant(toRulePath(path))),
  });
  return (path, isDirectory) => {
    const nameStart = path.lastIndexOf("/") + 1;
    return (
      getSkillkitReason(path, isDirectory) ?? getGitReason(path.slice(0, nameStart), path.slice(nameStart), isDirectory)
    );
  };
}

/** Whether a `!` line of `.skillignore` names the file `path`, or a directory above it. The file need not exist. */
export function isExplicitlyIncluded(project: SelectionContext, skillDir: string, path: string): boolean {
  const findIgnoreFiles = createIgnoreFileFinder(project, skillDir);
  const parents = Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index + 1));
  return [...parents, path].some((candidate) => matchesNegatedPattern(findIgnoreFiles, candidate));
}

function matchesNegatedPattern(findIgnoreFiles: (directory: string) => IgnoreFile[], path: string): boolean {
  return findIgnoreFiles(getParent(path)).some(({ rules, toRulePath }) => rules.includesPath(toRulePath(path)));
}

function getParent(path: string): string {
  return path.replace(/[^/]+\/?$/, "");
}

/** The built-in exclusions, and those of `.skillignore`. */
function createSkillkitExclusions(
  project: SelectionContext,
  findIgnoreFiles: (directory: string) => IgnoreFile[],
): Exclusions {
  return (path, isDirectory) => {
    if (path === EVALS_DIRECTORY && isDirectory) return "the skill's tests";
    const name = path.slice(path.lastIndexOf("/") + 1);
    const isOptIn = OPT_IN_DOTFILE.test(name);
    const builtInReason = isOptIn ? undefined : getExclusionReasonByName(name);
    if (builtInReason) return builtInReason;
    for (const { file, rules, toRulePath } of findIgnoreFiles(path.slice(0, -name.length))) {
      const { ignored, unignored } = rules.test(toRulePath(isDirectory ? `${path}/` : path));
      if (ignored) return `matched by ${toDisplayPath(file, project.cwd)}`;
      if (unignored && (!isOptIn || rules.includesDotfile(name))) return undefined;
    }
    return isOptIn ? OPT_IN_DOTFILE_REASON : undefined;
  };
}

interface IgnoreFile {
  file: string;
  rules: IgnoreRules;
  /** Converts a skill-relative `path` to one relative to the directory of `file`. */
  toRulePath(path: string): string;
}

/**
 * Returns a function that lists the ignore files that apply in `directory` (skill-relative: empty, or ending in `/`).
 * The innermost file comes first, because it takes precedence, as in git.
 */
function createIgnoreFileFinder(
  { root, cwd }: SelectionContext,
  skillDir: string,
  listings?: DirectoryListings,
): (directory: string) => IgnoreFile[] {
  const loadIgnoreFile = (directory: string, toRulePath: IgnoreFile["toRulePath"]): IgnoreFile[] => {
    const file = join(directory, IGNORE_FILE);
    return existsSync(file) ? [{ file, rules: readRules(file, cwd), toRulePath }] : [];
  };
  const directories = [skillDir];
  for (let directory = skillDir; directory !== root && isInside(root, directory); directory = dirname(directory)) {
    directories.push(dirname(directory));
  }
  const rootIgnoreFiles = directories.flatMap((directory) => {
    const prefix = directory === skillDir ? "" : `${toPosix(relative(directory, skillDir))}/`;
    return loadIgnoreFile(directory, (path) => prefix + path);
  });
  const filesByDirectory = new Map([["", rootIgnoreFiles]]);
  const findFiles = (directory: string): IgnoreFile[] => {
    const mayHaveFile = () => listings?.get(directory)?.some(({ name }) => name.toLowerCase() === IGNORE_FILE) ?? true;
    const files = filesByDirectory.get(directory) ?? [
      ...(mayHaveFile()
        ? loadIgnoreFile(resolveDiskPath(skillDir, directory), (path) => path.slice(directory.length))
        : []),
      ...findFiles(directory.replace(/[^/]*\/$/, "")),
    ];
    filesByDirectory.set(directory, files);
    return files;
  };
  return findFiles;
}

/** Skill-relative paths are NFC, but a directory created on macOS can have an NFD name on disk. */
function resolveDiskPath(skillDir: string, directory: string): string {
  const decomposedPath = directory.normalize("NFD");
  return join(
    skillDir,
    decomposedPath !== directory && !existsSync(join(skillDir, directory)) ? decomposedPath : directory,
  );
}

// The project root's ignore file is read for every skill. It is parsed again only if its text has changed.
const rulesByFile = new Map<string, IgnoreRules>();

function readRules(file: string, cwd: string): IgnoreRules {
  const text = readTextFile({ file, code: "skillignore-invalid", cwd }, 1_000_000);
  const cachedRules = rulesByFile.get(file);
  const rules = cachedRules?.text === text ? cachedRules : new IgnoreRules(text);
  rulesByFile.set(file, rules);
  return rules;
}
