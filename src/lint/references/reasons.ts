import { getBaseName, isOutsideSkill } from "../../skill/references/paths.js";
import { hasInterpreterPrefix, isRead, isScriptPath } from "./command-line.js";
import { CONVENTIONAL_DIRECTORY, PROJECT_FILE } from "./conventional-paths.js";
import { isListedUnder } from "./layout.js";
import type { MentionFeatures } from "./mention-features.js";
import { createTextContext } from "./text-context.js";

/** Evidence that a mention refers to a file that the skill needs. */
export interface ReportReason {
  name: string;
  /** The finding is an error, unless one of `SEVERITY_DOWNGRADES` matches. */
  isCertain?: true;
  matches(features: MentionFeatures): boolean;
}

/** For a path that differs from a bundled path only in case. The first match is used. */
export const CASE_REASONS: ReportReason[] = [
  {
    name: "case",
    isCertain: true,
    matches: (features) => isCaseMismatch(features) && (features.isExplicit || isClearlyFile(features)),
  },
  {
    name: "similar-path",
    matches: (features) =>
      features.isExplicit || (isClearlyFile(features) && (!features.isBare || features.hasReadInstruction)),
  },
];

/**
 * For all other paths.
 * The first match is used, so evidence from syntax is listed first, then from location, then from keywords.
 */
export const REASONS: ReportReason[] = [
  { name: "link", isCertain: true, matches: isLinkToFile },
  {
    name: "skill-variable",
    isCertain: true,
    matches: (features) => features.reference.mention.root === "skill" && isFileReference(features),
  },
  { name: "plugin-variable", isCertain: true, matches: isFromPlugin },
  { name: "leads-outside", isCertain: true, matches: isExistingOutsidePath },
  { name: "ignored-by-git", isCertain: true, matches: isGitIgnoredReference },
  { name: "install-path", matches: (features) => features.includesSkillName && features.isFile },
  { name: "own-tree", matches: isInSkillTreeDiagram },
  { name: "command", matches: isRunAsSkillScript },
  {
    name: "own-folder",
    matches: (features) => features.isInBundledDirectory && isFileReference(features) && isInstruction(features),
  },
  { name: "usual-folder", matches: isConventionalReference },
  { name: "leaves-skill", matches: isOutsideSkillFilePath },
  { name: "listed-under-folder", matches: isListedUnderDirectory },
  { name: "neighbours", matches: isListedAmongBundled },
  { name: "left-out", matches: isExcludedFromBundle },
  { name: "found-elsewhere", matches: isFoundOutsideSkill },
  {
    name: "pointed-to",
    matches: (features) =>
      isSkillSpecificName(features) &&
      features.path.endsWith(".md") &&
      features.hasReadInstruction &&
      !features.textContext.isInCodeBlock,
  },
];

function isCaseMismatch({ reference: { resolution } }: MentionFeatures): boolean {
  return resolution.kind === "case" && resolution.isCaseOnly;
}

/**
 * Whether a path whose case differs from a bundled path is clearly meant as a file. A capitalised word in prose may
 * instead be a product name such as Chart.js, or the start of a sentence or heading.
 */
function isClearlyFile({ path, isFile, textContext, reference: { file, resolution } }: MentionFeatures): boolean {
  if (/\/./.test(path)) return isFile || textContext.textKind !== "prose";
  const isSelfReference =
    /^skill\.md$/i.test(path) || (resolution.kind === "case" && resolution.paths[0] === file.path);
  if (!isFile || isSelfReference || textContext.textKind === "code") return false;
  const isCapitalised = textContext.textKind === "prose" && /^[A-Z][^A-Z]*$/.test(path);
  return !isCapitalised || (!path.endsWith(".js") && /[a-z\u3040-\ud7af]/.test(textContext.sentenceBefore));
}

/**
 * Whether the mention is a link to a file.
 * A target with no extension or a leading `/` needs more evidence, because it may be a URL.
 */
function isLinkToFile(features: MentionFeatures): boolean {
  if (!features.link || /\.(?:com|org|net|io|dev|ai)$/.test(features.path.split("/")[0] ?? "")) return false;
  if (features.path.startsWith("/"))
    return (
      getBaseName(features.path) === "SKILL.md" ||
      (features.isFile && (features.inferredTarget !== undefined || /^\/references?\//.test(features.path)))
    );
  return (
    /\.\w{1,8}$|\/$/.test(features.path) ||
    features.isInBundledDirectory ||
    features.isInConventionalDirectory ||
    features.literalTarget !== undefined
  );
}

/**
 * True for a file. A directory is often created at run time, so it counts only if SKILL.md says to read it, or it
 * exists outside the skill.
 */
function isFileReference(features: MentionFeatures): boolean {
  return (
    features.isFile ||
    features.isRun ||
    (features.isInSkillFile && features.hasReadInstruction) ||
    features.literalTarget?.kind === "outside"
  );
}

/**
 * Whether the mention is a file of the skill's own plugin. A missing file does not count if it is in sample code, or if
 * the skill is about plugins, because it may then belong to the user's plugin.
 */
function isFromPlugin(features: MentionFeatures): boolean {
  if (
    features.reference.mention.root !== "plugin" ||
    features.candidatePaths.length === 0 ||
    !isFileReference(features)
  )
    return false;
  return (
    features.includesSkillName ||
    features.literalTarget !== undefined ||
    (features.textContext.textKind !== "code" && !features.traits.isAbout("plugin"))
  );
}

/**
 * Whether a `../` path exists outside the skill.
 * Code blocks are excluded, because there `..` is usually relative to the user's working directory.
 */
function isExistingOutsidePath(features: MentionFeatures): boolean {
  return (
    isOutsideSkill(features.path) && features.literalTarget?.kind === "outside" && !features.textContext.isInCodeBlock
  );
}

function isOutsideSkillFilePath(features: MentionFeatures): boolean {
  const isSkillFileType =
    features.path.endsWith(".md") || (features.isFile && /\/(?:references?|scripts)\//.test(features.path));
  return isOutsideSkill(features.path) && isSkillFileType && !features.textContext.isInCodeBlock;
}

/**
 * Whether a tree diagram of the skill lists the file.
 * A file that exists on disk is not reported, because it may be excluded intentionally.
 */
function isInSkillTreeDiagram(features: MentionFeatures): boolean {
  return features.isFile && features.treeEntry !== undefined && !features.literalTarget;
}

function isRunAsSkillScript(features: MentionFeatures): boolean {
  if (features.reference.mention.form === "module")
    return (
      features.isInBundledDirectory && features.isInConventionalDirectory && features.textContext.textKind !== "prose"
    );
  if (features.isBare)
    return (
      features.isRelative && hasInterpreterPrefix(features.textContext) && isMisspeltScript(features) && features.isRun
    );
  // In a supporting file, `./scripts/deploy.sh` usually belongs to the user's project.
  const isConventional =
    features.firstDirectory === "scripts" &&
    features.isInConventionalDirectory &&
    (features.isInSkillFile || hasInterpreterPrefix(features.textContext));
  return (features.isInBundledDirectory || isConventional) && features.isRun;
}

function isMisspeltScript({ bundle, path }: MentionFeatures): boolean {
  return bundle.findClosestPath(path)?.endsWith(path.slice(path.lastIndexOf("."))) === true;
}

/**
 * Whether the mention is an instruction, not sample code.
 * In a code block it needs a read instruction, or a command in SKILL.md that reads it.
 */
function isInstruction(features: MentionFeatures): boolean {
  if (features.reference.mention.form === "module") return false;
  return (
    !features.textContext.isInCodeBlock ||
    (features.isInSkillFile && isRead(features.textContext)) ||
    (features.hasReadInstruction && !/["'(]$/.test(features.textContext.lineBefore))
  );
}

/**
 * Whether the mention is a reference to a file in a `CONVENTIONAL_DIRECTORY`. Outside SKILL.md it needs more evidence,
 * because a supporting file usually describes the user's project, which can also have `scripts/` or `assets/`.
 */
function isConventionalReference(features: MentionFeatures): boolean {
  if (!features.isInConventionalDirectory || !isFileReference(features)) return false;
  if (features.isInReferencesDirectory || features.isInSkillFile)
    return isInstruction(features) && (features.isInReferencesDirectory || !isRead(features.textContext));
  return (
    (features.hasReadInstruction || (features.firstDirectory === "scripts" && features.isUsed)) &&
    !features.textContext.isInCodeBlock
  );
}

/** Whether the path is a bare file name that is not a `PROJECT_FILE`. */
function isSkillSpecificName(features: MentionFeatures): boolean {
  return (
    features.isBare &&
    features.isFile &&
    features.reference.mention.form !== "module" &&
    !PROJECT_FILE.test(features.path)
  );
}

function isListedUnderDirectory(features: MentionFeatures): boolean {
  const isSkillDirectory = (directory: string) =>
    CONVENTIONAL_DIRECTORY.test(directory) || features.bundle.directories.has(directory);
  return isSkillSpecificName(features) && isListedUnder(features.textContext, features.reference, isSkillDirectory);
}

/** Whether most other entries of the mention's list or table are bundled files. */
function isListedAmongBundled(features: MentionFeatures): boolean {
  if (
    !features.isFile ||
    !features.isRelative ||
    !features.textContext.mayStartItem ||
    PROJECT_FILE.test(features.path)
  )
    return false;
  if (features.neighbours.every(({ resolution }) => resolution.kind === "absent") || !features.textContext.startsItem)
    return false;
  const items = features.neighbours.filter((other) => createTextContext(other).startsItem);
  return items.filter(({ resolution }) => resolution.kind !== "absent").length > items.length / 2;
}

/**
 * Whether the mention refers to a file of the skill that git ignores. A directory or a bare name needs more evidence,
 * because the user's project can also have a `dist/` or a lockfile.
 */
function isGitIgnoredReference(features: MentionFeatures): boolean {
  if (!features.gitIgnored?.isExact || features.treeEntry) return false;
  if (features.isExplicit || features.isRun) return true;
  if (
    !features.isRelative ||
    (features.isBare && (PROJECT_FILE.test(features.path) || /[.-]lock\b/.test(features.path)))
  )
    return false;
  return (
    features.isUsed ||
    (features.isFile && features.isInSkillFile && (!features.isBare || !features.textContext.isInCodeBlock))
  );
}

/**
 * Whether the file is in the skill directory but is not bundled. A dotfile or a directory counts only if the text says
 * to use it, because the user's project can also have `.gitignore` or `evals/`.
 */
function isExcludedFromBundle(features: MentionFeatures): boolean {
  if (features.skill.selection.excluded.length === 0 || !features.isRelative) return false;
  if (features.literalTarget?.kind !== "ignored" || PROJECT_FILE.test(features.path) || features.treeEntry)
    return false;
  const isSpecific = features.isFile || features.gitIgnored?.isExact === true;
  return (
    features.isUsed ||
    (isSpecific && features.isInSkillFile && !features.path.startsWith(".") && !features.textContext.isInCodeBlock)
  );
}

/** Whether the file exists in another skill, or in an ancestor of the skill directory. */
function isFoundOutsideSkill(features: MentionFeatures): boolean {
  if (!shouldSearchOutside(features) || (!features.inferredTarget && features.literalTarget?.kind !== "outside"))
    return false;
  if (features.hasExternalTarget && features.isFile)
    return features.textContext.textKind !== "code" || features.hasReadInstruction || features.path.endsWith(".md");
  if (features.textContext.isInCodeBlock || !(features.isRelative || features.hasExternalTarget))
    return features.isRun || (features.isRelative && isRead(features.textContext));
  const isSkillDirectory =
    features.hasExternalTarget ||
    features.isInConventionalDirectory ||
    features.skill.run.disk.isSkill(features.inferredTarget?.location ?? "");
  return (
    (features.isFile || isSkillDirectory) && (features.isInSkillFile || features.isUsed || hasDistinctName(features))
  );
}

/**
 * Whether to search for the file outside the skill. Always true for documents and scripts, which skills often share. Any
 * other file must have a directory in its path, and must be mentioned in SKILL.md or have a path typical of a skill.
 */
function shouldSearchOutside(features: MentionFeatures): boolean {
  if (features.reference.mention.form === "module") return false;
  if (features.path.endsWith(".md") || isScriptPath(features.path)) return true;
  return (
    !(features.isBare && features.isFile) &&
    (features.isInSkillFile ||
      features.path.split("/").some((name) => name === "skills" || CONVENTIONAL_DIRECTORY.test(name)))
  );
}

/** Whether `path` is a document or script with a multi-word name. Two projects rarely share such a name by chance. */
function hasDistinctName({ path }: MentionFeatures): boolean {
  return /[a-z][_-][a-z]/.test(getBaseName(path)) && (path.endsWith(".md") || isScriptPath(path));
}
