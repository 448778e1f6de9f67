import { basename, dirname } from "node:path";
import { SKILL_FILE } from "../../project/names.js";
import { getBaseName, getDirectoryName, isOutsideSkill } from "../../skill/references/paths.js";
import { isMaintainerDocument } from "../../skill/references/roles.js";
import { isScriptPath } from "./command-line.js";
import { CONVENTIONAL_DIRECTORY, getFirstSegment } from "./conventional-paths.js";
import {
  isCreated,
  isExample,
  isExplicitExample,
  isGeneratedOrOptional,
  isInUserProject,
  isOptional,
} from "./keyword-features.js";
import { hasUnsupportedLanguage } from "./language.js";
import type { MentionFeatures } from "./mention-features.js";

/** Evidence that a mention is not a file of the skill, or that the skill works without the file. */
export interface MentionCondition {
  name: string;
  matches(features: MentionFeatures): boolean;
}

export const COPIED_PAGE = "copied-page";

const PLACEHOLDER =
  /path\/to\/|\.\.\.|…|YYYY|NNN|XXX|(?:^|[/_-])(?:XX|xx+|NN)(?![a-zA-Z])|[a-z_-]N(?:$|[/._-])|[_-]X[/.]/;
const PLACEHOLDER_NAME =
  /(?:^|\/)(?:(?:foo|bar|baz|hoge|xyz|x|file\d?|\w*[_-]name|(?:file)?name)(?:$|[/.])|(?:my|your|some)[_-])/i;

/** A mention that matches any of these is not reported. The language-independent conditions come first. */
export const SUPPRESSIONS: MentionCondition[] = [
  { name: "placeholder", matches: isPlaceholder },
  { name: "comment", matches: (features) => features.textContext.textKind === "comment" },
  { name: "template", matches: (features) => features.reference.file.isSample && !isPathIntoSkill(features) },
  { name: "sample-ships", matches: (features) => !features.hasExternalTarget && hasSample(features) },
  { name: "git-ignored", matches: (features) => !features.link && isGitIgnored(features) },
  {
    name: "script-writes",
    matches: (features) =>
      !features.hasExternalTarget && !features.isRun && features.traits.isWrittenByScript(features.path),
  },
  {
    name: "text-writes",
    matches: (features) =>
      !features.hasExternalTarget && !features.link && features.traits.isWrittenInText(features.path),
  },
  { name: "other-tree", matches: (features) => isAmbiguous(features) && isInForeignTree(features) },
  {
    name: "subject",
    matches: (features) =>
      features.isBare && isAmbiguous(features) && !features.inferredTarget && features.traits.isSubject(features.path),
  },
  { name: "about-skills", matches: isSkillAuthoringExample },
  { name: "example", matches: isUsedAsExample },
  { name: "made", matches: isDescribedAsCreated },
  {
    name: "optional",
    matches: (features) => !features.link && !features.hasExternalTarget && isOptional(features.textContext),
  },
  { name: "users-project", matches: (features) => isAmbiguous(features) && isInUserProject(features.textContext) },
];

/** The first of these that matches downgrades an error to a warning, and its `name` becomes the finding's `reason`. */
export const SEVERITY_DOWNGRADES: MentionCondition[] = [
  { name: "other-skill", matches: isSiblingSkill },
  { name: "for-people", matches: (features) => isMaintainerDocument(features.reference.file.path) },
  { name: "doubtful-form", matches: hasAmbiguousSyntax },
  { name: COPIED_PAGE, matches: isInCopiedPage },
  {
    name: "may-be-example",
    matches: (features) => features.reference.file.isSample || isExplicitExample(features.textContext),
  },
  {
    name: "may-be-optional",
    matches: (features) => !features.hasExternalTarget && (isGitIgnored(features) || isOptional(features.textContext)),
  },
  {
    name: "unread-language",
    matches: (features) =>
      !isConfirmedByBundle(features) && hasUnsupportedLanguage(features.reference.file, features.textContext),
  },
];

/** Whether neither the syntax nor the disk shows that the file belongs to a skill, so that the context can suppress it. */
function isAmbiguous(features: MentionFeatures): boolean {
  const isSkillFile = () =>
    ((features.isInBundledDirectory || features.isInReferencesDirectory) && features.isUsed) ||
    (features.isBare && features.inferredTarget && features.isUsed);
  return (
    !features.isExplicit &&
    !features.hasExternalTarget &&
    !features.treeEntry &&
    !isSkillFile() &&
    !(features.gitIgnored?.isExact && features.isUsed)
  );
}

function isPathIntoSkill(features: MentionFeatures): boolean {
  const { file, mention, resolution } = features.reference;
  if (
    mention.root ||
    features.includesSkillName ||
    features.isInReferencesDirectory ||
    resolution.kind === "case" ||
    features.literalTarget
  )
    return true;
  // A template's links are relative to the generated document, which may have its own `assets/`.
  return file.isSample
    ? resolution.kind === "loose" && isOutsideSkill(features.path)
    : features.isInBundledDirectory || features.isInConventionalDirectory;
}

/**
 * Whether the text presents the path as an example. Always false for a path to an existing file outside the skill, and
 * for a link into the skill's directories. `may-be-example` can still downgrade those findings to warnings.
 */
function isUsedAsExample(features: MentionFeatures): boolean {
  if (
    (features.link && isPathIntoSkill(features)) ||
    (features.literalTarget?.kind === "outside" && !features.textContext.isInCodeBlock)
  )
    return false;
  return features.link || features.hasExternalTarget
    ? isExplicitExample(features.textContext)
    : isExample(features.textContext);
}

function isPlaceholder(features: MentionFeatures): boolean {
  if (features.gitIgnored?.isExact) return false;
  return (
    PLACEHOLDER.test(features.path) ||
    (!features.link && PLACEHOLDER_NAME.test(features.path) && !features.hasReadInstruction && !features.inferredTarget)
  );
}

/**
 * Whether the bundle has a sample from which the user creates the file, such as `config.example.json` for `config.json`.
 * `references/report-template.md` is a separate document, and does not count as a sample for `references/report.md`.
 */
function hasSample(features: MentionFeatures): boolean {
  const samples = features.traits.getSamples().get(getBaseName(features.path)) ?? [];
  const isInSameDirectory = (sample: string) =>
    features.candidatePaths.some((path) => getDirectoryName(path) === getDirectoryName(sample));
  return samples.some(
    (sample) => !features.isInReferencesDirectory || (isInSameDirectory(sample) && /\.\w+\./.test(getBaseName(sample))),
  );
}

function isGitIgnored(features: MentionFeatures): boolean {
  return (
    !features.hasExternalTarget &&
    !features.gitIgnored &&
    features.candidatePaths.some((path) => features.traits.isGitIgnored(path))
  );
}

/** Whether the neighbouring paths are in directories that skills do not have, or the whole file describes another project. */
function isInForeignTree(features: MentionFeatures): boolean {
  if (
    features.isInReferencesDirectory ||
    features.inferredTarget ||
    (features.isInSkillFile ? features.isUsed : features.hasReadInstruction)
  )
    return false;
  if (features.neighbours.some(({ resolution }) => resolution.kind !== "absent")) return false;
  const directories = features.neighbours.flatMap(({ mention: { path } }) =>
    /^[\w.-]+\//.test(path) ? getFirstSegment(path) : [],
  );
  const foreignDirectories = directories.filter(
    (directory) => !CONVENTIONAL_DIRECTORY.test(directory) && !features.bundle.directories.has(directory),
  );
  return (
    (foreignDirectories.length > 1 && foreignDirectories.length > directories.length / 2) ||
    features.traits.isAboutOtherProject(features.reference.file)
  );
}

/** In a skill about writing skills, a path is an example unless it has a read instruction, or is used in an existing directory. */
function isSkillAuthoringExample(features: MentionFeatures): boolean {
  if (
    features.link ||
    features.treeEntry ||
    features.reference.resolution.kind === "case" ||
    !features.traits.isAboutSkillAuthoring
  )
    return false;
  if (
    features.hasExternalTarget ||
    (features.inferredTarget && features.isFile && (features.isBare || features.isInSkillFile))
  )
    return false;
  if (features.isBare || !features.isFile || (features.textContext.isInCodeBlock && !features.isRun))
    return !features.isExplicit;
  return (
    !features.hasReadInstruction &&
    !((features.isInBundledDirectory || features.isExplicit || features.inferredTarget) && features.isUsed)
  );
}

function isDescribedAsCreated(features: MentionFeatures): boolean {
  if (features.link || features.hasExternalTarget || (features.inferredTarget && isScriptPath(features.path)))
    return false;
  const annotation = features.treeEntry?.annotation;
  if (annotation !== undefined) return !isScriptPath(features.path) && isGeneratedOrOptional(annotation);
  if (isCreated(features.textContext)) return true;
  if (features.isExplicit || (features.isInReferencesDirectory && features.isUsed)) return false;
  return (
    features.traits.isCreatedInText(features.path) ||
    (features.isBare && features.traits.isMentionedInForeignDirectory(features.path))
  );
}

/**
 * Whether the target is a whole sibling skill.
 * Such a reference may work: the model can find the skill by name, and the container mounts both in one directory.
 */
function isSiblingSkill({ skill, literalTarget }: MentionFeatures): boolean {
  if (literalTarget?.kind !== "outside") return false;
  const targetDirectory =
    basename(literalTarget.location) === SKILL_FILE ? dirname(literalTarget.location) : literalTarget.location;
  return skill.run.disk.isSkill(targetDirectory) && dirname(targetDirectory) === dirname(skill.directory.dir);
}

/** Matches a link that is not rendered or starts with `/`, a directory after a variable, and a path in sample code. */
function hasAmbiguousSyntax(features: MentionFeatures): boolean {
  if (features.link) return !features.link.isRendered || features.path.startsWith("/");
  const { root } = features.reference.mention;
  if (root && !features.isFile && !features.isRun && !features.literalTarget) return true;
  return root !== "skill" && features.textContext.textKind === "code";
}

/** Whether the link is in a page that was copied from another project, and whose links therefore do not resolve. */
function isInCopiedPage(features: MentionFeatures): boolean {
  if (!features.link || features.isBare || isPathIntoSkill(features) || features.inferredTarget) return false;
  return features.traits.isAboutOtherProject(features.reference.file);
}

/** Whether the skill's files show that the mention is a reference, regardless of the surrounding text. */
function isConfirmedByBundle(features: MentionFeatures): boolean {
  const { mention, resolution } = features.reference;
  if (mention.root || resolution.kind !== "absent" || features.isInBundledDirectory || features.literalTarget)
    return true;
  return features.neighbours.some((other) => other.resolution.kind === "exact");
}
