import type { Reference, ReferenceGraph } from "../../skill/references/graph.js";
import type { BundlePaths } from "../../skill/references/paths.js";
import { resolveImport } from "../../skill/references/resolve-import.js";
import type { SourceFile } from "../../skill/source-file.js";
import type { Span } from "../../syntax/lines.js";
import type { Import } from "../../syntax/script-parts.js";
import type { LintedSkill } from "../linted-skill.js";
import { type Classification, classifyMention, needsClassification } from "./classify.js";
import { getGitIgnoredFiles } from "./git-ignored-files.js";
import { MentionFeatures } from "./mention-features.js";
import { SkillTraits } from "./skill-traits.js";
import { findLiteralTarget, type UnbundledTarget } from "./unbundled-files.js";

type Diagnosis =
  | UnbundledTarget
  | { kind: "missing"; expectedPath: string; suggestion?: string }
  /**
   * `actual` is the bundled path.
   * `correctable` is true if `actual` is the only possible target, so that `--fix` can use it.
   */
  | { kind: "case"; actual: string; correctable: boolean };

/** A reference that will not work once the skill is uploaded. */
export type BrokenReference = Diagnosis &
  Classification & {
    file: SourceFile;
    span: Span;
    rawPath: string;
    /** The start offset of a link, including its label. */
    linkStart?: number;
  };

export interface ReferenceReport {
  brokenReferences: BrokenReference[];
  /** The Markdown files that have an unresolved link and are nested too deeply to parse completely. */
  tooDeepFiles: Set<SourceFile>;
  /** The file in which a limit stopped the search. */
  limitReachedIn?: SourceFile;
}

/** Per-skill limits, which bound the time spent on classifying mentions and searching the disk. */
const MAX_BROKEN_REFERENCES = 1000;
const MAX_UNRESOLVED = 20_000;

const reportCache = new WeakMap<LintedSkill, ReferenceReport>();

/** Cached per `skill`, because several rules each report one `kind` of broken reference. */
export function getReferenceReport(skill: LintedSkill): ReferenceReport {
  const report = reportCache.get(skill) ?? findBrokenReferences(skill, skill.graph);
  reportCache.set(skill, report);
  return report;
}

function findBrokenReferences(skill: LintedSkill, graph: ReferenceGraph): ReferenceReport {
  const traits = new SkillTraits(skill);
  const brokenReferences: BrokenReference[] = [];
  const tooDeepFiles = new Set<SourceFile>();
  const gitIgnored = getGitIgnoredFiles(skill);
  const references = graph.references.filter(
    (reference) => needsClassification(reference) || gitIgnored.resolveReference(reference)?.isExact,
  );
  for (const [i, reference] of references.entries()) {
    const { file, mention } = reference;
    if (i === MAX_UNRESOLVED || brokenReferences.length === MAX_BROKEN_REFERENCES)
      return { brokenReferences, tooDeepFiles, limitReachedIn: file };
    if (mention.form === "link" && file.markdown.isTooDeep) tooDeepFiles.add(file);
    if (shouldSkipReference(skill, reference)) continue;
    const features = new MentionFeatures(skill, traits, reference);
    const classification = classifyMention(features);
    if (!classification || isPluginFile(skill, features)) continue;
    const linkStart = features.link?.linkStart ?? mention.candidate?.linkStart;
    brokenReferences.push({
      ...diagnoseMention(features, classification),
      ...classification,
      file,
      span: mention,
      rawPath: mention.rawText,
      linkStart,
    });
  }
  for (const file of graph.texts.filter((text) => !skill.isUnusedSample(text))) {
    const isUnresolved = (importStatement: Import) =>
      resolveImport(file, importStatement, graph.bundle).candidatePaths !== undefined ||
      gitIgnored.resolveImport(file, importStatement) !== undefined;
    for (const importStatement of file.script?.findImports(isUnresolved) ?? []) {
      if (brokenReferences.length === MAX_BROKEN_REFERENCES)
        return { brokenReferences, tooDeepFiles, limitReachedIn: file };
      const diagnosis =
        gitIgnored.resolveImport(file, importStatement) ?? diagnoseImport(skill, file, importStatement, graph.bundle);
      // A script with a template's name may be filled in or copied before it runs.
      const classification = { reason: "import", isUncertain: importStatement.optional || file.isSample };
      if (diagnosis)
        brokenReferences.push({
          ...diagnosis,
          ...classification,
          file,
          span: importStatement,
          rawPath: importStatement.specifier,
        });
    }
  }
  return { brokenReferences: [...brokenReferences, ...findIgnoredFilesInScripts(skill, traits)], tooDeepFiles };
}

/**
 * Finds the git-ignored files that the skill's scripts name.
 * They are at most warnings, because a script may handle a missing file.
 */
function findIgnoredFilesInScripts(skill: LintedSkill, traits: SkillTraits): BrokenReference[] {
  const gitIgnored = getGitIgnoredFiles(skill);
  return (gitIgnored.isEmpty ? [] : skill.activeScripts).flatMap((file) =>
    [...gitIgnored.findFileNames(file)]
      .filter(({ target }) => !traits.isWrittenByScript(target.path))
      .map(({ target, span }) => ({
        ...target,
        reason: "left-out",
        isUncertain: true,
        file,
        span,
        rawPath: target.path,
      })),
  );
}

/**
 * Whether `reference` is in the frontmatter, is only the last word of a bundled path that contains spaces, or is
 * reported by another rule.
 */
function shouldSkipReference(skill: LintedSkill, reference: Reference): boolean {
  const { file, mention, resolution } = reference;
  if (resolution.kind === "exact" || resolution.kind === "case") return false;
  if (file === skill.entry && mention.start < skill.bodyStart && !mention.root) return true;
  const textThroughMention = file.text.slice(Math.max(0, mention.end - 300), mention.end);
  if (mention.form !== "link" && skill.graph.bundle.findDelimitedPathAtEnd(textThroughMention)) return true;
  // `file-symlink` reports a symbolic link that cannot ship.
  return skill.selection.errors.some(({ path }) => `${resolution.candidatePaths[0]}/`.startsWith(`${path}/`));
}

/** Claude Code installs the whole plugin, so on that surface the plugin variable can refer to any file of the plugin. */
function isPluginFile(skill: LintedSkill, features: MentionFeatures): boolean {
  return (
    skill.surface === "claude-code" &&
    features.reference.mention.root === "plugin" &&
    features.literalTarget !== undefined
  );
}

/** Determines why a mention that was classified as a reference does not resolve. */
function diagnoseMention(features: MentionFeatures, { isUncertain }: Classification): Diagnosis {
  const { bundle, path, reference } = features;
  const { resolution } = reference;
  if (resolution.kind === "case") {
    const [actual = "", secondMatch] = resolution.paths;
    return { kind: "case", actual, correctable: resolution.isCaseOnly && !isUncertain && !secondMatch };
  }
  if (features.literalTarget) return features.literalTarget;
  const [expectedPath = path] = features.candidatePaths;
  if (resolution.kind === "loose") return { kind: "missing", expectedPath, suggestion: resolution.paths[0] };
  if (features.inferredTarget) return { kind: "outside", location: features.inferredTarget.location };
  return { kind: "missing", expectedPath, suggestion: bundle.findClosestPath(expectedPath) };
}

function diagnoseImport(
  skill: LintedSkill,
  file: SourceFile,
  importStatement: Import,
  bundle: BundlePaths,
): Diagnosis | undefined {
  const { candidatePaths = [] } = resolveImport(file, importStatement, bundle);
  const [firstCandidate] = candidatePaths;
  if (firstCandidate === undefined) return undefined;
  const actual = candidatePaths.flatMap((path) =>
    bundle.findBySuffix(path).filter(({ length }) => length === path.length),
  )[0];
  if (actual && !candidatePaths.includes(actual)) return { kind: "case", actual, correctable: false };
  if (importStatement.optional || actual) return undefined;
  return (
    findLiteralTarget(skill, candidatePaths) ?? {
      kind: "missing",
      expectedPath: firstCandidate,
      suggestion: bundle.findClosestPath(firstCandidate),
    }
  );
}
