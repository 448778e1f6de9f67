import { join } from "node:path";
import { addToGroup, groupBy } from "../../base/groups.js";
import { memoize } from "../../base/memoize.js";
import { isExplicitlyIncluded } from "../../skill/bundle/exclusions.js";
import type { Reference } from "../../skill/references/graph.js";
import { hasFileExtension } from "../../skill/references/mentions.js";
import { getBaseName, getDirectoryName, isOutsideSkill } from "../../skill/references/paths.js";
import type { SourceFile } from "../../skill/source-file.js";
import type { LintedSkill } from "../linted-skill.js";
import { isWritten } from "./command-line.js";
import { hasReadInstruction, isCreated } from "./keyword-features.js";
import { hasKeyword, normalizeText } from "./keyword-search.js";
import type { KeywordCategory } from "./keywords.js";
import { isCaption } from "./layout.js";
import { isFileWrittenBy } from "./script-outputs.js";
import { TextContext } from "./text-context.js";

/** The affix that marks a file as a sample from which the user creates the real file. */
const SAMPLE_AFFIX = /[._-](?:example|sample|template|tmpl|tpl|dist|default)(?=\.|$)|^(?:example|sample)[._-]/i;

/** The maximum number of mentions of one name that are checked for evidence that the file is created. */
const MAX_INSPECTED_MENTIONS = 20;
/** The maximum number of file names that a skill's scripts are searched for. Each search reads every script. */
const MAX_SCRIPT_SEARCHES = 200;

/** Skill-wide features that are used to classify mentions. Each is computed lazily. */
export class SkillTraits {
  private readonly skill: LintedSkill;
  private readonly cache = new Map<string, boolean>();
  private remainingSearches = MAX_SCRIPT_SEARCHES;
  private readonly getReferencesByName = memoize(() =>
    groupBy(this.skill.graph.references, ({ mention }) => getLastSegment(mention.path)),
  );
  private readonly getReferencesByFile = memoize(() => groupBy(this.skill.graph.references, ({ file }) => file.path));

  constructor(skill: LintedSkill) {
    this.skill = skill;
  }

  /** Whether the skill is about writing skills, in which case most of its paths are examples. */
  get isAboutSkillAuthoring(): boolean {
    return this.memoize("skill authoring", () => {
      if (this.isAbout("authoring")) return true;
      // The word "skill" is ambiguous, so also require repeated mentions of SKILL.md.
      const isBareSkillFileMention = ({ file, mention }: Reference) =>
        mention.path === "SKILL.md" && file === this.skill.entry;
      return (
        this.isAbout("skill") &&
        (this.getReferencesByName().get("SKILL.md") ?? []).filter(isBareSkillFileMention).length > 1
      );
    });
  }

  /** Whether the skill's name or description contains a keyword of `category`. */
  isAbout(category: KeywordCategory): boolean {
    const subject = `${this.skill.directory.name}. ${this.skill.findTextField("description")?.value.slice(0, 1024)}`;
    return hasKeyword(category, "before", normalizeText(subject));
  }

  /** The bundled sample files, keyed by the name of the file that is created from each. */
  readonly getSamples = memoize(() => {
    const samples = new Map<string, string[]>();
    for (const path of this.skill.graph.bundle.files) {
      if (SAMPLE_AFFIX.test(getBaseName(path))) addToGroup(samples, getBaseName(path).replace(SAMPLE_AFFIX, ""), path);
    }
    return samples;
  });

  /** The absolute paths of the directories outside the skill that its links and relative paths refer to. */
  readonly getExternalDirectories = memoize(() => {
    const { directory, graph, run } = this.skill;
    const outsidePaths = graph.references.flatMap(({ resolution }) =>
      resolution.kind === "absent" ? resolution.candidatePaths.filter(isOutsideSkill).slice(0, 1) : [],
    );
    const directories = new Set(outsidePaths.filter(hasFileExtension).map(getDirectoryName));
    return [...directories]
      .slice(0, MAX_INSPECTED_MENTIONS)
      .flatMap((path) => (/^[./]*$/.test(path) ? [] : (run.disk.find(directory.dir, path) ?? [])));
  });

  isGitIgnored(path: string): boolean {
    const { directory, run } = this.skill;
    // Returns false in two cases. If git ignores the whole skill, a match says nothing about `path`. If a `!` line of
    // `.skillignore` includes `path`, the file is intended to ship, so its absence must be reported.
    return this.memoize(
      `ignored ${path}`,
      () =>
        run.gitIgnoreFiles.isIgnored(join(directory.dir, path)) &&
        !run.gitIgnoreFiles.isIgnored(directory.file) &&
        (isOutsideSkill(path) || !isExplicitlyIncluded(run.project, directory.dir, path)),
    );
  }

  isWrittenByScript(path: string): boolean {
    const name = getBaseName(path);
    const isWriter = (file: SourceFile) => !file.isSample && isFileWrittenBy(file, name);
    return (
      hasFileExtension(name) &&
      this.memoize(`written ${name}`, () => this.remainingSearches-- > 0 && this.skill.graph.texts.some(isWriter))
    );
  }

  /** Whether a command in the skill's text writes `path`, or a code block shows its content. */
  isWrittenInText(path: string): boolean {
    return this.memoize(`written-in-text ${path}`, () =>
      this.listMentions(path).some(([textContext, other]) => isWritten(textContext) || isCaption(textContext, other)),
    );
  }

  /** Whether any text of the skill says to create `path`. */
  isCreatedInText(path: string): boolean {
    return this.memoize(`created-in-text ${path}`, () =>
      this.listMentions(path).some(([textContext]) => isCreated(textContext)),
    );
  }

  /** Whether another mention has the file `name` in a directory that is not typical of a skill, such as `src/`. */
  isMentionedInForeignDirectory(name: string): boolean {
    return (this.getReferencesByName().get(name) ?? [])
      .slice(0, MAX_INSPECTED_MENTIONS)
      .some(
        ({ mention: { form, path } }) =>
          form !== "link" && /[^.]\//.test(path) && !/(?:^|\/)(?:references?|scripts|assets)\//.test(path),
      );
  }

  /**
   * Whether the skill operates on a file called `name`: the frontmatter names it, or the text mentions it more than once
   * without a read instruction.
   */
  isSubject(name: string): boolean {
    const mentions = this.getReferencesByName().get(name) ?? [];
    const isInFrontmatter = ({ file, mention }: Reference) =>
      file === this.skill.entry && mention.start < this.skill.bodyStart;
    const isRepeatedlyMentioned = () =>
      this.listMentions(name).filter(([textContext]) => !hasReadInstruction(textContext)).length > 1;
    return this.memoize(
      `subject ${name}`,
      () => !mentions.some(isBundled) && (mentions.some(isInFrontmatter) || isRepeatedlyMentioned()),
    );
  }

  /** Whether the supporting `file` names several paths, almost none of them bundled, as another project's documentation does. */
  isAboutOtherProject(file: SourceFile): boolean {
    return this.memoize(`other tree ${file.path}`, () => {
      const files = (this.getReferencesByFile().get(file.path) ?? []).filter(
        ({ mention: { form, path } }) => hasFileExtension(path) && (form === "link" || path.includes("/")),
      );
      const absentPaths = new Set(
        files.filter((reference) => !isBundled(reference)).map(({ mention }) => mention.path),
      );
      return file !== this.skill.entry && absentPaths.size > 2 + 3 * files.filter(isBundled).length;
    });
  }

  private listMentions(path: string): [TextContext, Reference][] {
    const isSamePath = ({ mention }: Reference) => mention.path.endsWith(path) || path.endsWith(mention.path);
    return (this.getReferencesByName().get(getLastSegment(path)) ?? [])
      .slice(0, MAX_INSPECTED_MENTIONS)
      .filter((other) => other.mention.form !== "link" && isSamePath(other))
      .map((other) => [new TextContext(other.file.markdown, other.mention), other]);
  }

  private memoize(key: string, compute: () => boolean): boolean {
    const result = this.cache.get(key) ?? compute();
    this.cache.set(key, result);
    return result;
  }
}

function isBundled({ resolution }: Reference): boolean {
  return resolution.kind !== "absent";
}

function getLastSegment(path: string): string {
  return getBaseName(path.replace(/\/$/, ""));
}
