import { readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside, toPosix } from "../../base/paths.js";
import { IgnoreRules } from "../../skill/bundle/ignore-rules.js";

const MAX_BYTES = 100_000;

/**
 * Matches paths that may not exist against a project's `.gitignore` files. Git is not run, because that would cost a
 * process per path, and an export without `.git` would give different findings.
 */
export class GitIgnoreFiles {
  private readonly root: string;
  private readonly rulesByDirectory = new Map<string, IgnoreRules | undefined>();

  constructor(root: string) {
    this.root = root;
  }

  /** Whether git would ignore the absolute path `file`. The nearest `.gitignore` takes precedence. */
  isIgnored(file: string): boolean {
    for (let directory = dirname(file); isInside(this.root, directory); directory = dirname(directory)) {
      const match = this.getRules(directory)?.test(toPosix(relative(directory, file)));
      if (match?.ignored || match?.unignored) return match.ignored;
      if (directory === this.root) break;
    }
    return false;
  }

  private getRules(directory: string): IgnoreRules | undefined {
    if (!this.rulesByDirectory.has(directory))
      this.rulesByDirectory.set(directory, readRules(join(directory, ".gitignore")));
    return this.rulesByDirectory.get(directory);
  }
}

function readRules(file: string): IgnoreRules | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_BYTES) return undefined;
    return new IgnoreRules(readFileSync(file, "utf8"));
  } catch {
    // Git also skips an unreadable `.gitignore`.
    return undefined;
  }
}
