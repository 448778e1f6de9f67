import { type Dirent, existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, sep } from "node:path";
import type { ProcessEnv } from "../../base/context.js";
import { GitRepository } from "./git-repository.js";
import { type IgnorePattern, PatternList } from "./pattern-list.js";

export const GIT_IGNORE_FILE = ".gitignore";

/** Patterns to skip when matching a path. Results are cached by the identity of the set. */
export type SkippedPatterns = ReadonlySet<IgnorePattern>;

/** The listing of a directory, if the caller has it. */
type Entries = readonly Dirent[] | undefined;

/**
 * The patterns of one ignore file.
 * `prefixLength` is the length of `GitDirectory.prefix` for the directory in which they apply.
 */
interface PatternSource {
  patterns: PatternList;
  prefixLength: number;
}

/**
 * A directory in a working tree. Patterns are matched in process, which avoids spawning git for each skill, covers files
 * created during the command, and works without git.
 */
export class GitDirectory {
  private readonly repository: GitRepository;
  private readonly parent: GitDirectory | undefined;
  private readonly name: string;
  /** The path relative to the repository root: empty, or ending in `/`. */
  private readonly prefix: string;
  /** In order of precedence. */
  private readonly sources: PatternSource[];
  private readonly matchCache = new WeakMap<SkippedPatterns, IgnorePattern | undefined>();

  constructor(path: string, repository: GitRepository, entries: Entries, parent?: GitDirectory) {
    this.repository = repository;
    this.parent = parent;
    this.name = basename(path).normalize("NFC");
    this.prefix = parent ? `${parent.prefix}${this.name}/` : "";
    const files = [
      ...(hasEntry(path, GIT_IGNORE_FILE, entries) ? [`${path}${sep}${GIT_IGNORE_FILE}`] : []),
      ...(parent ? [] : repository.excludeFiles),
    ];
    const sources = files.filter(existsSync).map((file) => ({
      patterns: new PatternList(readLines(file), { file, ignoresCase: repository.ignoresCase }),
      prefixLength: this.prefix.length,
    }));
    this.sources = [...sources, ...(parent?.sources ?? [])];
  }

  createChild(path: string, entries: Entries): GitDirectory {
    return new GitDirectory(path, this.repository, entries, this);
  }

  /** The pattern that ignores `entry` or a directory above it. `entry` is a name, with a trailing `/` for a directory. */
  findPattern(entry: string, skipped: SkippedPatterns): IgnorePattern | undefined {
    const inheritedPattern = this.findDirectoryPattern(skipped);
    if (inheritedPattern) return inheritedPattern;
    for (const { patterns, prefixLength } of this.sources) {
      const pattern = patterns.findLastMatch(this.prefix.slice(prefixLength) + entry, skipped);
      if (pattern) return pattern.isNegated ? undefined : pattern;
    }
    return undefined;
  }

  /** Returns `skipped` plus every further pattern that must be skipped for `entry` not to be ignored. */
  skipPatternsFor(entry: string, skipped: SkippedPatterns): SkippedPatterns {
    const pattern = this.findPattern(entry, skipped);
    return pattern ? this.skipPatternsFor(entry, new Set([...skipped, pattern])) : skipped;
  }

  /** Whether the ignored entry `name` is a tracked file or contains one. An empty `name` means this directory. */
  isTracked(name: string): boolean {
    return this.repository.isTracked((this.prefix + name).replace(/\/$/, ""));
  }

  /** Whether a pattern ignores this directory or one above it. */
  isIgnored(skipped: SkippedPatterns): boolean {
    return this.findDirectoryPattern(skipped) !== undefined;
  }

  private findDirectoryPattern(skipped: SkippedPatterns): IgnorePattern | undefined {
    if (!this.matchCache.has(skipped)) this.matchCache.set(skipped, this.parent?.findPattern(`${this.name}/`, skipped));
    return this.matchCache.get(skipped);
  }
}

/** Reads each directory's `.gitignore`, and each repository's settings, once. */
export class GitDirectoryCache {
  private readonly processEnv: ProcessEnv;
  private readonly directories = new Map<string, GitDirectory | undefined>();

  constructor(processEnv: ProcessEnv) {
    this.processEnv = processEnv;
  }

  /** `path` is a real path. Returns undefined outside a repository. */
  get(path: string, entries?: Entries): GitDirectory | undefined {
    if (!this.directories.has(path)) this.directories.set(path, this.open(path, entries));
    return this.directories.get(path);
  }

  private open(path: string, entries: Entries): GitDirectory | undefined {
    if (hasEntry(path, ".git", entries))
      return new GitDirectory(path, new GitRepository(path, this.processEnv), entries);
    return dirname(path) === path ? undefined : this.get(dirname(path))?.createChild(path, entries);
  }
}

function hasEntry(directory: string, name: string, entries: Entries): boolean {
  const mayExist = entries?.some((entry) => entry.name.toLowerCase() === name) ?? true;
  return mayExist && existsSync(`${directory}${sep}${name}`);
}

function readLines(file: string): string[] {
  if (!statSync(file).isFile()) return [];
  return new TextDecoder().decode(readFileSync(file)).normalize("NFC").split(/\r?\n/);
}
