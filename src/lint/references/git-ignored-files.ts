import { basename } from "node:path";
import { escapeRegExp } from "../../base/escape.js";
import { memoizeByKey } from "../../base/memoize.js";
import { readWithGitIgnored } from "../../skill/read.js";
import type { Reference } from "../../skill/references/graph.js";
import { BundlePaths, getBaseName, getDirectoryName } from "../../skill/references/paths.js";
import { resolveMention } from "../../skill/references/resolve.js";
import { resolveImport } from "../../skill/references/resolve-import.js";
import type { SourceFile } from "../../skill/source-file.js";
import type { Span } from "../../syntax/lines.js";
import type { Import } from "../../syntax/script-parts.js";
import type { LintedSkill } from "../linted-skill.js";
import type { UnbundledTarget } from "./unbundled-files.js";

type IgnoredTarget = Extract<UnbundledTarget, { kind: "ignored" }>;

/** Bounds the time spent on searching each script for file names. */
const MAX_SEARCHED_NAMES = 200;
const MAX_SUGGESTED_LINES = 5;

export const getGitIgnoredFiles = memoizeByKey((skill: LintedSkill) => new GitIgnoredFiles(skill));

/** Resolves references against the files that would ship if git did not ignore them. */
class GitIgnoredFiles {
  private readonly skill: LintedSkill;
  /** The bundle including the git-ignored files; undefined if there are none. */
  private readonly completeBundle: BundlePaths | undefined;

  constructor(skill: LintedSkill) {
    this.skill = skill;
    const files = readWithGitIgnored(skill.run.project, skill)?.selection.files;
    this.completeBundle = files && new BundlePaths(files.map(({ path }) => path));
  }

  get isEmpty(): boolean {
    return this.completeBundle === undefined;
  }

  /**
   * Returns the git-ignored file that the mention refers to, if any.
   * `isExact` is false if the mention matches only the end of its path.
   */
  resolveReference({ file, mention, resolution }: Reference): { target: IgnoredTarget; isExact: boolean } | undefined {
    const { completeBundle: bundle, skill } = this;
    if (!bundle || resolution.kind === "exact") return undefined;
    const skillNames = [skill.directory.name, basename(skill.directory.dir)];
    const completeResolution = resolveMention(mention, {
      bundle,
      directory: getDirectoryName(file.path),
      skillNames,
    });
    if (completeResolution.kind !== "exact" && (completeResolution.kind !== "loose" || resolution.kind !== "absent"))
      return undefined;
    const target = this.createTarget(completeResolution.paths);
    const isGlob = completeResolution.kind === "loose" && completeResolution.candidatePaths.length === 0;
    return target && { target, isExact: completeResolution.kind === "exact" || isGlob };
  }

  resolveImport(file: SourceFile, importStatement: Import): IgnoredTarget | undefined {
    return this.completeBundle && this.createTarget(resolveImport(file, importStatement, this.completeBundle).files);
  }

  /** For each git-ignored file, yields the first string literal or path in `script` that ends with the file's name. */
  *findFileNames(script: SourceFile): Generator<{ target: IgnoredTarget; span: Span }> {
    const paths = [...(this.completeBundle?.files ?? [])].filter((path) => !this.skill.graph.bundle.has(path));
    for (const path of paths.slice(0, MAX_SEARCHED_NAMES)) {
      const name = getBaseName(path);
      if (!name.includes(".") || !script.text.includes(name)) continue;
      const start = script.text.search(new RegExp(`(?<=["'\`/])${escapeRegExp(name)}["'\`\\s]`));
      const target = start === -1 ? undefined : this.createTarget([path]);
      if (target) yield { target, span: { start, end: start + name.length } };
    }
  }

  private createTarget(paths: readonly string[]): IgnoredTarget | undefined {
    const { graph, selection } = this.skill;
    const ignoredPaths = paths
      .filter((path) => path !== "" && !graph.bundle.has(path))
      .flatMap((path) => this.expandIncludePaths(path));
    const [path] = ignoredPaths;
    const excluded = selection.excluded.find(
      (entry) => entry.path === path || (entry.path.endsWith("/") && path?.startsWith(entry.path)),
    );
    if (path === undefined || !excluded) return undefined;
    const includeLines = ignoredPaths.slice(0, MAX_SUGGESTED_LINES).map(formatIncludeLine);
    return { kind: "ignored", path, exclusionReason: excluded.reason, includeLines };
  }

  /** Returns the paths that `!` lines must name to include `path`: the directory if git ignores all of it, otherwise each file. */
  private expandIncludePaths(path: string): string[] {
    const files = this.completeBundle?.directories.get(path);
    if (!files) return [path];
    const isExcluded = this.skill.selection.excluded.some(
      (entry) => entry.path.endsWith("/") && `${path}/`.startsWith(entry.path),
    );
    return isExcluded ? [`${path}/`] : files;
  }
}

function formatIncludeLine(path: string): string {
  return `!${path.replace(/[*?[\]\\]| $/g, "\\$&")}`;
}
