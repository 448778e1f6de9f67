import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { toDisplayPath } from "../base/paths.js";
import { findClosestMatch } from "../base/suggest.js";
import type { Lockfile, SkillEntry } from "../lockfile/schema.js";
import { createEmptyLockfile } from "../lockfile/schema.js";
import { discoverSkills } from "../project/discover.js";
import { assertUniqueSkillNames, createSkillDirectoryFinder } from "../project/duplicate-names.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import type { Session } from "../targets/session.js";

export interface SelectedSkill {
  name: string;
  /** Set if the selector was a path or a directory name. */
  directory?: SkillDirectory;
}

/**
 * Resolves `selectors`, which are names or paths. A recorded skill can be selected by name even if its directory was
 * removed.
 */
export function resolveSkillSelectors(
  project: Project,
  lockfile: Lockfile,
  selectors: readonly string[],
): SelectedSkill[] {
  return selectors.flatMap((selector): SelectedSkill[] => {
    if (lockfile.skills.has(selector)) return [{ name: selector }];
    try {
      return discoverSkills(project, [selector]).skills.map(
        (directory): SelectedSkill => ({
          name: directory.name,
          directory,
        }),
      );
    } catch (error) {
      const suggestion = findClosestMatch(selector, lockfile.skills.keys());
      if (!(error instanceof SkillkitError) || error.code !== "skill-not-found" || suggestion === undefined)
        throw error;
      throw new SkillkitError(error.code, error.message, { help: `did you mean "${suggestion}"?` });
    }
  });
}

/** A lockfile with the skills and parts of all `lockfiles`, for looking up a name in any of them. */
export function combineLockfiles(lockfiles: readonly Lockfile[]): Lockfile {
  const parts = new Map(lockfiles.flatMap((lockfile) => [...lockfile.parts]));
  return { ...createEmptyLockfile(), parts, skills: new Map(lockfiles.flatMap(({ skills }) => [...skills])) };
}

export function isSkillId(selector: string): boolean {
  return /^skill_\w+$/.test(selector);
}

/** Deduplicates by name. Throws if two directories share a selected name, since the lockfile may refer to either. */
function selectUniqueSkills(project: Project, lockfile: Lockfile, selectors: readonly string[]): SelectedSkill[] {
  const selected = resolveSkillSelectors(project, lockfile, selectors);
  const directories = new Map(selected.flatMap(({ directory }) => (directory ? [[directory.dir, directory]] : [])));
  if (directories.size > 0) assertUniqueSkillNames(project, [...directories.values()]);
  return [...new Map(selected.map((skill) => [skill.name, skill])).values()];
}

export function selectSkillNames(project: Project, lockfile: Lockfile, selectors: readonly string[]): string[] {
  return selectUniqueSkills(project, lockfile, selectors).map(({ name }) => name);
}

export function selectSingleSkill(project: Project, lockfile: Lockfile, selector: string): SelectedSkill {
  const [first, ...others] = selectUniqueSkills(project, lockfile, [selector]);
  if (first && others.length === 0) return first;
  throw new SkillkitError("usage", `expected one skill, but ${selector} contains ${others.length + 1} skills`, {
    help: "name one of them",
  });
}

/** The skill's directory, or undefined if it was removed. */
export function findSelectedDirectory(
  project: Project,
  { name, directory }: SelectedSkill,
): SkillDirectory | undefined {
  return directory ?? createSkillDirectoryFinder(project)(name);
}

export function requireEntry({ project, target }: Session, lockfile: Lockfile, name: string): SkillEntry {
  const entry = lockfile.skills.get(name);
  if (entry) return entry;
  const suggestion = findClosestMatch(name, lockfile.skills.keys());
  const suggestionText = suggestion ? `did you mean "${suggestion}"? If not, ` : "";
  throw new SkillkitError("not-published", `${name} is not in ${toDisplayPath(target.lockfile, project.cwd)}`, {
    help: hint`${suggestionText}${suggestCommand("publish", name)} uploads it, and ${suggestCommand("import", name)} adopts one that is on ${target.name}`,
  });
}
