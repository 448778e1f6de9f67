import { join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { toSkillkitError } from "../base/system-error.js";
import type { Surface } from "../platform/surfaces.js";
import type { Project } from "../project/project.js";
import { hasClaudeCodeVariant } from "../project/ship.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { getActiveScripts, isUnusedSample } from "../skill/active-scripts.js";
import { getReferenceGraph, getSkillTexts } from "../skill/analysis.js";
import type { FileSelection } from "../skill/bundle/select.js";
import { findKeyLines } from "../skill/claude-code-keys.js";
import type { ReferenceGraph } from "../skill/references/graph.js";
import type { DirectorySkill } from "../skill/skill.js";
import type { SourceFile } from "../skill/source-file.js";
import type { SkillTexts } from "../skill/texts.js";
import { type Field, listFields } from "../syntax/fields.js";
import { type Frontmatter, normalizeSkillMarkdown } from "../syntax/frontmatter.js";
import type { Span } from "../syntax/lines.js";
import { getFileSecrets } from "./file-secrets.js";
import { maskSecrets } from "./mask.js";
import type { Peers } from "./peers.js";
import type { DirectoryCache } from "./references/directory-cache.js";
import type { GitIgnoreFiles } from "./references/git-ignore-files.js";

/** State shared by all skills of one lint run. */
export interface LintRun {
  project: Project;
  peers: Peers;
  disk: DirectoryCache;
  gitIgnoreFiles: GitIgnoreFiles;
  /** If true, neither the config nor a comment can disable the errors of a rule with `guardsUpload`. */
  forUpload: boolean;
  /** The skills are about to be published or packed. */
  isRelease: boolean;
  /** The surfaces on which the skill in `directory` will run. */
  listSurfaces(directory: SkillDirectory): readonly Surface[];
  /** Returns the error from loading the skill's test cases, if any. */
  checkCases?(directory: SkillDirectory): SkillkitError | undefined;
}

/** The input of a rule: one skill on one surface. */
export class LintedSkill {
  readonly run: LintRun;
  private readonly skill: DirectorySkill;
  readonly surface: Surface;
  /** SKILL.md, if it could be read. */
  readonly entry: SourceFile | undefined;
  readonly frontmatter: Frontmatter | undefined;
  readonly fields: Field[];
  /** The on-disk path of each bundled file, whose Unicode normalization may differ from the bundle path. */
  private readonly sourcePaths: Map<string, string | undefined>;

  constructor(run: LintRun, skill: DirectorySkill, surface: Surface) {
    const { source } = skill.directory;
    this.run = run;
    this.skill = skill;
    this.surface = surface;
    this.sourcePaths = new Map(skill.selection.files.map(({ path, source }) => [path, source]));
    this.entry = this.texts.get(skill.entryPath);
    this.frontmatter = source instanceof SkillkitError ? undefined : source.frontmatter;
    this.fields = this.frontmatter?.kind === "parsed" ? listFields(this.frontmatter) : [];
  }

  get directory(): SkillDirectory {
    return this.skill.directory;
  }

  get selection(): FileSelection {
    return this.skill.selection;
  }

  get entryPath(): string {
    return this.skill.entryPath;
  }

  get readResult(): SkillTexts {
    return getSkillTexts(this.skill);
  }

  /** The text files that ship, by path. */
  get texts(): ReadonlyMap<string, SourceFile> {
    return getSkillTexts(this.skill).files;
  }

  /** The paths of the files that were read and contain NUL bytes. */
  get binaryPaths(): readonly string[] {
    return getSkillTexts(this.skill).binaryPaths;
  }

  /** The read error of each unreadable path. The skill directory itself is `.`. */
  get readErrors(): Map<string, SkillkitError> {
    const { fatalError } = this.selection;
    const errorEntries = [
      ...(fatalError === undefined ? [] : [[".", fatalError] as const]),
      ...getSkillTexts(this.skill).readErrors,
    ];
    return new Map(errorEntries.map(([path, cause]) => [path, toSkillkitError(cause, this.run.project.cwd)]));
  }

  /** The skill's name, with any secret in it masked. */
  get displayName(): string {
    return this.entry && getFileSecrets(this.entry).length > 0 ? maskSecrets(this.directory.name) : this.directory.name;
  }

  /** Where the instructions start in SKILL.md. */
  get bodyStart(): number {
    return this.frontmatter && "fences" in this.frontmatter ? this.frontmatter.fences.bodyStart : 0;
  }

  get graph(): ReferenceGraph {
    return getReferenceGraph(this.skill);
  }

  /** The scripts that the skill itself uses, excluding unused samples and tests. */
  get activeScripts(): SourceFile[] {
    return [...getActiveScripts(this.skill)];
  }

  /** Whether Claude Code's frontmatter keys are removed for this surface. */
  get dropsKeys(): boolean {
    return this.surface !== "claude-code" && hasClaudeCodeVariant(this.run.project, this.directory);
  }

  /** The fields that are removed for this surface. */
  get droppedFields(): Field[] {
    const keys = this.dropsKeys ? findKeyLines(normalizeSkillMarkdown(this.entry?.text ?? "")) : undefined;
    return this.fields.filter((field) => keys?.some(({ key }) => key === field.key));
  }

  isUnusedSample(file: SourceFile): boolean {
    return isUnusedSample(this.skill, file);
  }

  findField(key: string): Field | undefined {
    return this.fields.find((field) => field.key === key);
  }

  /** Returns the field `key` if its value is a non-blank string. Other rules report missing and mistyped fields. */
  findTextField(key: string): (Field & { value: string }) | undefined {
    const field = this.findField(key);
    return typeof field?.value === "string" && field.value.trim() !== "" ? { ...field, value: field.value } : undefined;
  }

  /** Whether the frontmatter was parsed and the field `key` is absent or blank. */
  isFieldMissing(key: string): boolean {
    const value = this.findField(key)?.value ?? "";
    return this.frontmatter?.kind === "parsed" && typeof value === "string" && value.trim() === "";
  }

  /** Locates `substring` in a field's value. Returns the whole value's span if YAML escapes or folding prevent a match. */
  findSpanInField({ valueSpan }: Field, substring: string): Span {
    const index = this.entry?.text.slice(valueSpan.start, valueSpan.end).indexOf(substring) ?? -1;
    return index === -1
      ? valueSpan
      : { start: valueSpan.start + index, end: valueSpan.start + index + substring.length };
  }

  toAbsolutePath(path: string): string {
    return this.sourcePaths.get(path) ?? join(this.directory.dir, path);
  }
}
