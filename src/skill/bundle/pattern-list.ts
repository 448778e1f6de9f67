import ignore, { type Ignore } from "ignore";
import { escapeRegExp } from "../../base/escape.js";

/** One pattern in gitignore syntax. */
export class IgnorePattern {
  /** The line, with its `!` if it has one. */
  readonly line: string;
  /** The file that contains the line. */
  readonly file: string;
  readonly isNegated: boolean;
  /**
   * The longest substring that every matching path contains.
   * Checking for it first rules out most paths without compiling the pattern.
   */
  readonly literal: string;
  private readonly matchersByDepth = new Map<number, Ignore>();

  constructor(line: string, file: string) {
    this.line = line;
    this.file = file;
    this.isNegated = line.startsWith("!");
    const literals = line.replace(/\[.*\]|\\./gs, "*").match(/[^*?/!\s[\\]+/g) ?? [];
    this.literal = literals.sort((a, b) => b.length - a.length)[0] ?? "";
  }

  /** Whether the pattern matches `path` itself. A match of a parent directory does not count. */
  matches(path: string): boolean {
    if (!path.includes(this.literal)) return false;
    const depth = path.replace(/\/$/, "").split("/").length - 1;
    const matcher = this.matchersByDepth.get(depth) ?? this.createMatcher(depth);
    this.matchersByDepth.set(depth, matcher);
    return matcher.ignores(path);
  }

  /**
   * The `ignore` package also matches parent directories.
   * To prevent that, the matcher re-includes all `depth` levels above the path.
   */
  private createMatcher(depth: number): Ignore {
    const pattern = this.isNegated ? this.line.slice(1).replace(/^[!#]/, "\\$&") : this.line;
    const parentPatterns = Array.from({ length: depth }, (_, index) => `!/${"*/".repeat(index + 1)}`);
    return ignore({ ignorecase: false, allowRelativePaths: true }).add([pattern, ...parentPatterns]);
  }
}

/** The patterns of one file. Paths are NFC and relative to the file's directory, and a directory path ends in `/`. */
export class PatternList {
  private readonly patterns: IgnorePattern[];
  private readonly ignoresCase: boolean;
  /** Matches if any pattern's literal occurs, which rejects most paths in one pass. */
  private readonly anyLiteral: RegExp;

  constructor(lines: readonly string[], { file = "", ignoresCase = false } = {}) {
    this.ignoresCase = ignoresCase;
    this.patterns = lines
      .filter((line) => line.trim() !== "" && !line.startsWith("#"))
      .map((line) => new IgnorePattern(ignoresCase ? line.toLowerCase() : line, file));
    this.anyLiteral = new RegExp(this.patterns.map(({ literal }) => escapeRegExp(literal)).join("|"));
  }

  /** The last pattern that matches `path` and is not in `skipped`. */
  findLastMatch(path: string, skipped?: ReadonlySet<IgnorePattern>): IgnorePattern | undefined {
    const subject = this.ignoresCase ? path.toLowerCase() : path;
    if (!this.anyLiteral.test(subject)) return undefined;
    return this.patterns.findLast((pattern) => pattern.matches(subject) && !skipped?.has(pattern));
  }
}
