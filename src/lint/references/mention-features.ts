import { relative } from "node:path";
import { toPosix } from "../../base/paths.js";
import type { Reference } from "../../skill/references/graph.js";
import { hasFileExtension } from "../../skill/references/mentions.js";
import {
  type BundlePaths,
  getBaseName,
  getDirectoryName,
  isOutsideSkill,
  joinPaths,
} from "../../skill/references/paths.js";
import { isTestFile } from "../../skill/references/roles.js";
import type { Link } from "../../syntax/markdown.js";
import type { LintedSkill } from "../linted-skill.js";
import { isRun } from "./command-line.js";
import {
  CONVENTIONAL_DIRECTORY,
  getFirstSegment,
  isMisspeltDirectory,
  PROJECT_FILE,
  REFERENCES_DIRECTORY,
} from "./conventional-paths.js";
import { getGitIgnoredFiles } from "./git-ignored-files.js";
import { hasReadInstruction, isUsed } from "./keyword-features.js";
import { findNeighbours } from "./layout.js";
import { resolveLink } from "./link.js";
import type { SkillTraits } from "./skill-traits.js";
import { createTextContext, type TextContext } from "./text-context.js";
import { findSkillTreeEntry, type TreeEntry } from "./tree.js";
import {
  findByName,
  findInferredTarget,
  findLiteralTarget,
  type InferredTarget,
  listPluginDirectories,
  type UnbundledTarget,
} from "./unbundled-files.js";

/** An author-defined variable at the start of a path: `{shared}/`, `$ROOT/`. */
export const CUSTOM_VARIABLE_PREFIX = /^(?:\$?\{\{?[\w-]+(?::-[^{}]*)?\}\}?|\$\w+|<[\w-]+>)\//;

/**
 * The features of one mention that does not resolve in the bundle.
 * Features that need a parse or disk access are computed lazily.
 */
export class MentionFeatures {
  readonly skill: LintedSkill;
  readonly traits: SkillTraits;
  readonly reference: Reference;
  readonly bundle: BundlePaths;
  readonly path: string;
  /** The first directory of `path`. Empty for a bare file name. */
  readonly firstDirectory: string;
  readonly isFile: boolean;
  /** `path` has no directory and no `..`. */
  readonly isBare: boolean;
  /** `path` does not start with a variable, the root, a home directory or a dot-directory. */
  readonly isRelative: boolean;
  /** The bundle contains `firstDirectory`. */
  readonly isInBundledDirectory: boolean;
  readonly link: Link | undefined;
  readonly textContext: TextContext;
  private readonly cache = new Map<string, unknown>();

  constructor(skill: LintedSkill, traits: SkillTraits, reference: Reference) {
    const { mention } = reference;
    this.skill = skill;
    this.traits = traits;
    this.reference = reference;
    this.bundle = skill.graph.bundle;
    this.path = mention.path;
    this.firstDirectory = /[^.]\//.test(mention.path) ? getFirstSegment(mention.path) : "";
    this.isFile = hasFileExtension(mention.path);
    this.isBare = this.firstDirectory === "" && !isOutsideSkill(mention.path);
    this.isRelative = !mention.root && !/^(?:[/~${<]|\.[\w-]+\/)/.test(mention.path);
    this.isInBundledDirectory =
      this.isRelative && this.firstDirectory !== "" && hasBundledDirectory(reference, this.firstDirectory, this.bundle);
    this.link = resolveLink(reference);
    this.textContext = createTextContext(reference);
  }

  /**
   * The syntax alone shows that the mention is a file: it is a link, or its path includes the skill or plugin
   * directory.
   */
  get isExplicit(): boolean {
    return this.link !== undefined || this.reference.mention.root !== undefined || this.includesSkillName;
  }

  get isInSkillFile(): boolean {
    return this.reference.file === this.skill.entry;
  }

  /** `path` includes the skill's directory name, as in `skills/tea/guide.md`. */
  get includesSkillName(): boolean {
    const { resolution } = this.reference;
    return resolution.kind === "absent" && resolution.isInstallPath;
  }

  get isInConventionalDirectory(): boolean {
    return (
      this.isRelative &&
      CONVENTIONAL_DIRECTORY.test(this.firstDirectory) &&
      !isOutsideSkill(this.candidatePaths[0] ?? "")
    );
  }

  /** `path` is in `references/`, which a user's project does not have. */
  get isInReferencesDirectory(): boolean {
    return this.isRelative && REFERENCES_DIRECTORY.test(this.firstDirectory);
  }

  get hasReadInstruction(): boolean {
    return hasReadInstruction(this.textContext);
  }

  get isUsed(): boolean {
    return this.memoize("used", () => this.hasReadInstruction || this.isRun || isUsed(this.textContext));
  }

  get isRun(): boolean {
    return this.memoize("run", () => isRun(this.textContext, this.path));
  }

  get neighbours(): Reference[] {
    return this.memoize("neighbours", () => findNeighbours(this.reference, this.skill.graph.references));
  }

  get treeEntry(): TreeEntry | undefined {
    return findSkillTreeEntry(this.skill, this.reference);
  }

  /** The paths that the mention could resolve to, relative to the skill directory. */
  get candidatePaths(): string[] {
    return this.memoize("candidate paths", () => {
      const { skill, path, reference } = this;
      const { mention, resolution } = reference;
      if (mention.root === "plugin" && !this.includesSkillName)
        return listPluginDirectories(skill).map((dir) => joinPaths(toPosix(relative(skill.directory.dir, dir)), path));
      if (this.treeEntry) return [this.treeEntry.path];
      return "candidatePaths" in resolution ? resolution.candidatePaths : [];
    });
  }

  /** The file in the skill directory that the mention resolves to, if it exists and git ignores it. */
  get gitIgnored() {
    return this.memoize("git-ignored", () => getGitIgnoredFiles(this.skill).resolveReference(this.reference));
  }

  /** The target on disk when `path` is resolved as written. */
  get literalTarget(): UnbundledTarget | undefined {
    return this.memoize(
      "literal target",
      () => this.gitIgnored?.target ?? findLiteralTarget(this.skill, this.candidatePaths),
    );
  }

  /** The target on disk when `path` is resolved from another base directory. */
  get inferredTarget(): InferredTarget | undefined {
    return this.memoize("inferred target", () => {
      const { skill, reference, traits } = this;
      if (reference.resolution.kind !== "absent") return undefined;
      const writtenPath = this.includesSkillName
        ? (this.candidatePaths[0] ?? "")
        : this.path.replace(CUSTOM_VARIABLE_PREFIX, "");
      const path = joinPaths("", writtenPath).replace(/^(?:\.\.\/)+/, "");
      if (path.includes("/") || !this.isFile || isOutsideSkill(writtenPath))
        return findInferredTarget(skill, reference, path);
      if ((PROJECT_FILE.test(path) || isTestFile(path)) && !this.link) return undefined;
      const location = findByName(skill, reference, getBaseName(path), traits.getExternalDirectories());
      return location ? { location, belongsToSkill: false } : undefined;
    });
  }

  /** The target is outside the skill and cannot be a file of the user's project. Most suppressions then do not apply. */
  get hasExternalTarget(): boolean {
    return this.literalTarget?.kind === "outside" || this.inferredTarget?.belongsToSkill === true;
  }

  private memoize<Value>(key: string, compute: () => Value): Value {
    if (!this.cache.has(key)) this.cache.set(key, compute());
    return this.cache.get(key) as Value;
  }
}

function hasBundledDirectory({ file, mention: { path } }: Reference, directory: string, bundle: BundlePaths): boolean {
  const sourceDirectory = getDirectoryName(file.path);
  const isBundled =
    bundle.directories.has(directory) ||
    bundle.directories.has(joinPaths(sourceDirectory, directory)) ||
    isMisspeltDirectory(path, bundle);
  return isBundled && !isOutsideSkill(joinPaths(sourceDirectory, path));
}
