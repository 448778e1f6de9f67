import ignore, { type Ignore } from "ignore";
import { addToGroup } from "../../base/groups.js";
import { memoize } from "../../base/memoize.js";
import { PatternList } from "./pattern-list.js";

/**
 * A lone carriage return also ends a line, except in the patterns for the macOS file `Icon\r`: `Icon[\r]` and
 * `Icon\r\r`.
 */
const LINE_END = /\r?\n|(?<!\[)\r(?!\r\n)/;

/** A file with more lines is indexed, so that a path is tested only against the lines that could match it. */
const MAX_UNINDEXED_LINES = 100;
const MAX_KEY_LENGTH = 32;

/** The patterns of one `.skillignore`. Paths are relative to its directory, and a directory path ends in `/`. */
export class IgnoreRules {
  readonly text: string;
  private readonly lines: string[];
  /** Line indexes, keyed by a substring that every path matched by those lines contains. */
  private readonly linesByKey: Map<string, number[]> | undefined;
  private readonly keyLengths: number[];
  private readonly matchers = new Map<string, Ignore>();
  private readonly dotfileMatcher: Ignore;

  constructor(text: string) {
    this.text = text;
    // Keep the last occurrence of a duplicate line, because later lines take precedence.
    this.lines = [...new Set(text.normalize("NFC").split(LINE_END).reverse())].reverse();
    this.linesByKey = this.lines.length > MAX_UNINDEXED_LINES ? indexLines(this.lines) : undefined;
    this.keyLengths = [...new Set(Array.from(this.linesByKey?.keys() ?? [], (key) => key.length))];
    this.dotfileMatcher = createMatcher(
      this.lines.flatMap((line) => /^!(?:.*\/)?(\.[^/]+)\/?\s*$/.exec(line)?.[1] ?? []),
    );
  }

  test(path: string): { ignored: boolean; unignored: boolean } {
    const lineIndexes = this.findCandidateLines(path);
    const key = lineIndexes?.join() ?? "all";
    const matcher = this.matchers.get(key) ?? createMatcher(lineIndexes?.map((i) => this.lines[i] ?? "") ?? this.lines);
    this.matchers.set(key, matcher);
    return matcher.test(path);
  }

  /** Whether a `!` line matches the dotfile `name` with a literal dot: `!.gitignore` does, `!assets/**` does not. */
  includesDotfile(name: string): boolean {
    return this.dotfileMatcher.ignores(name);
  }

  /** Whether a `!` line names `path`. `!dist/**` names the directory `dist/` and no file in it; `!*` names nothing. */
  includesPath(path: string): boolean {
    return this.getIncludePatterns().paths.findLastMatch(path) !== undefined;
  }

  /** Whether a `!` line explicitly names a path below `directory`, as `!dist/app.js` does for `dist/`. */
  includesDescendant(directory: string): boolean {
    return this.getIncludePatterns().parents.findLastMatch(directory) !== undefined;
  }

  private readonly getIncludePatterns = memoize(() => {
    const paths = this.lines
      .filter((line) => line.startsWith("!") && /[^*/\s]/.test(line.slice(1)))
      .map((line) => line.replace(/^!(?=[^/]+(?:\/\*+)+\/?\s*$)/, "!/").replace(/(?:\/\*+)+\/?\s*$/, "/"));
    const parents = paths.flatMap((line) =>
      Array.from(line.matchAll(/(?<!^!)\/(?!\s*$)/g), ({ index }) => `/${line.slice(1, index).replace(/^\//, "")}/`),
    );
    // A leading `**` does not name a directory.
    return { paths: new PatternList(paths), parents: new PatternList(parents.filter((line) => line !== "/**/")) };
  });

  private findCandidateLines(path: string): number[] | undefined {
    if (!this.linesByKey) return undefined;
    const candidates = new Set<number[]>();
    for (const length of this.keyLengths) {
      for (let start = 0; start + length <= path.length; start++) {
        const lineIndexes = this.linesByKey.get(path.slice(start, start + length));
        if (lineIndexes) candidates.add(lineIndexes);
      }
    }
    return [...candidates].flat().sort((a, b) => a - b);
  }
}

function createMatcher(lines: string[]): Ignore {
  // Joining with CRLF preserves a carriage return at the end of a line.
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(lines.join("\r\n"));
}

/** Indexes each line by its rarest literal substring, or by `""` if it has none. */
function indexLines(lines: readonly string[]): Map<string, number[]> {
  const literalsByLine = lines.map((line) =>
    (line.replace(/\[.*\]|\\./gs, "*").match(/[^*?/!\s[\\]+/g) ?? []).map((literal) => literal.slice(-MAX_KEY_LENGTH)),
  );
  const literalCounts = new Map<string, number>();
  for (const literal of literalsByLine.flat()) literalCounts.set(literal, (literalCounts.get(literal) ?? 0) + 1);
  const index = new Map<string, number[]>();
  for (const [lineIndex, literals] of literalsByLine.entries()) {
    const [rarestLiteral = ""] = literals.sort((a, b) => (literalCounts.get(a) ?? 0) - (literalCounts.get(b) ?? 0));
    addToGroup(index, rarestLiteral, lineIndex);
  }
  return index;
}
