import { basename, dirname, sep } from "node:path";
import { memoizeByKey } from "../../base/memoize.js";
import { isInside } from "../../base/paths.js";
import type { Reference } from "../../skill/references/graph.js";
import { isOutsideSkill, joinPaths } from "../../skill/references/paths.js";
import type { LintedSkill } from "../linted-skill.js";
import { CONVENTIONAL_DIRECTORY } from "./conventional-paths.js";

export type UnbundledTarget =
  /** `includeLines` are the `.skillignore` lines that would bundle a path that git ignores. */
  | { kind: "ignored"; path: string; exclusionReason: string; includeLines?: string[] }
  | { kind: "outside"; location: string };

/** The number of characters on each side of a mention that are searched for another skill's name. */
const SKILL_NAME_SEARCH_RADIUS = 200;

/** Returns the first of `candidatePaths` that exists on disk but is excluded from the bundle or outside the skill. */
export function findLiteralTarget(
  { directory, run, selection }: LintedSkill,
  candidatePaths: string[],
): UnbundledTarget | undefined {
  for (const path of candidatePaths) {
    const isExcluded = ({ path: excludedPath }: { path: string }) =>
      `${path}/`.startsWith(excludedPath.endsWith("/") ? excludedPath : `${excludedPath}/`);
    const excluded = selection.excluded.find(isExcluded);
    const location = excluded || isOutsideSkill(path) ? run.disk.find(directory.dir, path) : undefined;
    if (location === undefined) continue;
    if (excluded) return { kind: "ignored", path, exclusionReason: excluded.reason };
    if (isInside(run.project.root, location) || !isInside(location, directory.dir))
      return { kind: "outside", location };
  }
  return undefined;
}

/** A file that was found by resolving a path from another base directory. */
export interface InferredTarget {
  location: string;
  /** The file is part of a skill, so it cannot be an ordinary project file that the user's project also has. */
  belongsToSkill: boolean;
}

/** Resolves `path` from other base directories: another skill, or an ancestor of this skill's directory. */
export function findInferredTarget(skill: LintedSkill, reference: Reference, path: string): InferredTarget | undefined {
  const skillMatch = findBesideLinkTarget(skill, reference) ?? findInNamedSkill(skill, reference, path);
  if (skillMatch) return { location: skillMatch, belongsToSkill: true };
  const ancestorMatch = findInAncestors(skill, reference, path);
  if (ancestorMatch)
    return { location: ancestorMatch, belongsToSkill: path.includes("/") && isPartOfSkill(skill, ancestorMatch, path) };
  const siblingMatch = findInSingleSibling(skill, path);
  return siblingMatch ? { location: siblingMatch, belongsToSkill: /^references?\//.test(path) } : undefined;
}

/** Like `findInferredTarget`, for the bare file `name`. `directories` are the external directories that the skill references. */
export function findByName(
  skill: LintedSkill,
  reference: Reference,
  name: string,
  directories: string[],
): string | undefined {
  const { directory, run } = skill;
  const findInSiblings = () => {
    const [location, secondMatch] = run.disk.findByNameInSiblings(directory.dir, name);
    return secondMatch ? undefined : location;
  };
  return (
    findBesideLinkTarget(skill, reference) ??
    directories.map((referencedDirectory) => run.disk.find(referencedDirectory, name)).find(Boolean) ??
    listMentionedSkills(skill, reference)
      .map((dir) => run.disk.findByName(dir, name))
      .find(Boolean) ??
    findInSiblings() ??
    findInAncestors(skill, reference, `scripts/${name}`) ??
    findInAncestors(skill, reference, `references/${name}`)
  );
}

/** Returns the candidates for `${CLAUDE_PLUGIN_ROOT}`: the nearest directory with a plugin manifest, and the parent of `skills/`. */
export function listPluginDirectories({ directory, run }: LintedSkill): string[] {
  const ancestors = [directory.dir, ...listAncestors(directory.dir, run.project.root)];
  const manifestDirectory = ancestors.find((dir) => run.disk.find(dir, ".claude-plugin"));
  const skillsDirectory = ancestors.find((dir) => basename(dir) === "skills");
  return [manifestDirectory, skillsDirectory && dirname(skillsDirectory)].filter((dir) => dir !== undefined);
}

/**
 * If `file` is a symbolic link, resolves the mention against the directory of the link target, where the text was
 * written.
 */
function findBesideLinkTarget(skill: LintedSkill, { file, mention }: Reference): string | undefined {
  const directory = skill.run.disk.findLinkTargetDirectory(skill.toAbsolutePath(file.path), skill.directory.dir);
  return directory && skill.run.disk.find(directory, joinPaths("", mention.path));
}

/** Searches the skills that are named in `path` or in the text around the mention. */
function findInNamedSkill(skill: LintedSkill, reference: Reference, path: string): string | undefined {
  const { disk } = skill.run;
  const segments = path.split("/");
  if (segments.length === 1) return undefined;
  const pathMatches = segments
    .slice(0, -1)
    .flatMap((name, i) =>
      listOtherSkillsByName(skill, name).map((dir) => disk.find(dir, segments.slice(i + 1).join("/"))),
    );
  const findInMentionedSkills = () => listMentionedSkills(skill, reference).map((dir) => disk.find(dir, path));
  const hasSkillLayout = CONVENTIONAL_DIRECTORY.test(segments[0] ?? "") || path.endsWith(".md");
  return pathMatches.find(Boolean) ?? (hasSkillLayout ? findInMentionedSkills().find(Boolean) : undefined);
}

function listMentionedSkills(skill: LintedSkill, { file, mention }: Reference): string[] {
  const words =
    file.text
      .slice(Math.max(0, mention.start - SKILL_NAME_SEARCH_RADIUS), mention.end + SKILL_NAME_SEARCH_RADIUS)
      .match(/[a-z\d-]{3,}/g) ?? [];
  return words
    .filter((name) => skill.run.peers.findByName(name).length > 0)
    .flatMap((name) => listOtherSkillsByName(skill, name));
}

/**
 * Returns the directories of the skills called `name`.
 * Empty for the skill's own name, because those are usually its copies for other hosts.
 */
function listOtherSkillsByName({ directory, run }: LintedSkill, name: string): string[] {
  return name === directory.name ? [] : run.peers.findByName(name).map(({ dir }) => dir);
}

const getSkillAncestors = memoizeByKey(({ directory, run }: LintedSkill) =>
  listAncestors(directory.dir, run.project.root),
);

function findInAncestors(skill: LintedSkill, { mention }: Reference, path: string): string | undefined {
  const { directory, run } = skill;
  for (const ancestor of getSkillAncestors(skill)) {
    const location = run.disk.find(ancestor, path);
    if (!location || isSameOrNested(location, directory.dir)) continue;
    // A single segment such as `docs/` exists in most projects, so it matches only if it is another skill.
    if (path.includes("/") || mention.path.startsWith("..") || run.disk.isSkill(location)) return location;
  }
  return undefined;
}

/** Whether the absolute paths `a` and `b` are equal, or one contains the other. */
function isSameOrNested(a: string, b: string): boolean {
  return (a + sep).startsWith(b + sep) || (b + sep).startsWith(a + sep);
}

function isPartOfSkill({ run }: LintedSkill, location: string, path: string): boolean {
  const hasSkillLayout = /(?:^|\/)(?:skills\/.+\/|references?\/)/.test(path);
  const depth = path.split("/").length;
  return (
    hasSkillLayout ||
    [location, ...listAncestors(location, run.project.root)].slice(0, depth).some((dir) => run.disk.isSkill(dir))
  );
}

/**
 * Finds `path` if exactly one sibling skill has it.
 * If several have it, the path is a naming convention, not one shared file.
 */
function findInSingleSibling({ directory, run }: LintedSkill, path: string): string | undefined {
  if (!path.includes("/") && !/^(?:references?|templates)$/.test(path)) return undefined;
  const [location, secondMatch] = run.disk.findInSiblings(directory.dir, path);
  return secondMatch ? undefined : location;
}

/** Returns the ancestors of `dir` up to and including `root`, nearest first. */
function listAncestors(dir: string, root: string): string[] {
  const parent = dirname(dir);
  return parent !== dir && isInside(root, parent) ? [parent, ...listAncestors(parent, root)] : [];
}
