import { join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { groupBy } from "../base/groups.js";
import { memoize } from "../base/memoize.js";
import { isDirectory, isInside, resolveRealPath, resolveUserPath, toDisplayPath } from "../base/paths.js";
import { discoverProjectSkills, getSkillRoots } from "./discover.js";
import type { Project } from "./project.js";
import type { SkillDirectory } from "./skill-directory.js";

// The lockfile and the target identify a skill only by name, so two directories with the same name can overwrite each
// other.

/**
 * Returns all the project's skills, so that lint can compare the selected `skills` with the others. Returns [] if `selectors`
 * already cover the entire project, if the project has neither `config.skills` nor a `skills` directory, or if all of
 * `skills` are outside the project.
 */
export function findPeerSkills(
  project: Project,
  selectors: readonly string[],
  skills: readonly SkillDirectory[],
): SkillDirectory[] {
  if (selectors.length === 0 || !(project.config.skills || isDirectory(join(project.root, "skills")))) return [];
  const isRootSelected = (root: string) =>
    selectors.some((selector) => isInside(resolveUserPath(selector, project.cwd), root));
  if (getSkillRoots(project).every(isRootSelected)) return [];
  const allSkills = discoverProjectSkills(project).skills;
  const directories = new Set(allSkills.map(({ dir }) => dir));
  return skills.some(({ dir }) => directories.has(dir)) ? allSkills : [];
}

/** Throws if two of `skills` have the same name, or if one of them is a project skill with the same name as another. */
export function assertUniqueSkillNames(
  project: Project,
  skills: readonly SkillDirectory[],
  allSkills = discoverProjectSkills(project).skills,
): void {
  const projectSkillsByName = groupBy(allSkills, ({ name }) => name);
  for (const [name, selectedSkills] of groupBy(skills, (skill) => skill.name)) {
    const projectMatches = projectSkillsByName.get(name) ?? [];
    const isProjectDuplicate =
      projectMatches.length > 1 &&
      projectMatches.some(({ dir }) => resolveRealPath(dir) === resolveRealPath(selectedSkills[0].dir));
    const duplicates = isProjectDuplicate ? projectMatches : selectedSkills;
    if (duplicates.length > 1) throw createDuplicateNameError(project, "duplicate-name", duplicates);
  }
}

/**
 * Returns a lookup by skill name that tries `selectedSkills`, then the project. The lookup throws for a duplicate name.
 */
export function createSkillDirectoryFinder(
  project: Project,
  selectedSkills: readonly SkillDirectory[] = [],
): (name: string) => SkillDirectory | undefined {
  const selectedByName = new Map(selectedSkills.map((skill) => [skill.name, skill]));
  const getSkillsByName = memoize(() => groupBy(discoverProjectSkills(project).skills, ({ name }) => name));
  return (name) => {
    if (selectedByName.has(name)) return selectedByName.get(name);
    const matches = getSkillsByName().get(name) ?? [];
    if (matches.length > 1) throw createDuplicateNameError(project, "skill-ambiguous", matches);
    return matches[0];
  };
}

function createDuplicateNameError(
  { cwd }: Project,
  code: "duplicate-name" | "skill-ambiguous",
  skills: readonly SkillDirectory[],
) {
  const paths = skills.slice(0, 2).map(({ dir }) => toDisplayPath(dir, cwd));
  return new SkillkitError(code, `${paths.join(" and ")} are both called ${skills[0]?.name}`, {
    help: "rename one of them, or exclude one with `skills` in the config",
  });
}
