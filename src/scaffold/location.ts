import { existsSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { isDirectory, isInside } from "../base/paths.js";
import { discoverProjectSkills } from "../project/discover.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";

/**
 * Returns the project's skills. Ignores a glob whose directory is missing, because the new skill may be its first
 * match.
 */
export function listExistingSkills(project: Project): SkillDirectory[] {
  const skills = project.config.skills?.filter(
    (glob) => glob.startsWith("!") || existsSync(resolveGlobBase(project, glob)),
  );
  return discoverProjectSkills({ ...project, config: { ...project.config, skills } }).skills;
}

/** Returns the directories in which discovery might find a new skill `name`, in order of preference. */
export function listCandidateDirectories(
  project: Project,
  name: string,
  existingSkills: readonly SkillDirectory[],
): string[] {
  return [...new Set(listParentDirectories(project, name, existingSkills))]
    .map((parent) => join(parent, name))
    .filter((dir) => !existingSkills.some((skill) => isInside(skill.dir, dir)));
}

function listParentDirectories(project: Project, name: string, existingSkills: readonly SkillDirectory[]): string[] {
  const defaultParent = join(project.root, "skills");
  const existingParents = existingSkills
    .map(({ dir }) => dirname(dir))
    .filter((parent) => isInside(project.root, parent))
    .sort((a, b) => a.split(sep).length - b.split(sep).length);
  const globs = project.config.skills?.filter((glob) => !glob.startsWith("!"));
  // Without a `skills` config, creating skills/ would restrict discovery to it and hide the existing skills.
  if (!globs) return isDirectory(defaultParent) || existingSkills.length === 0 ? [defaultParent] : existingParents;

  const bases = globs.map((glob) => resolveGlobBase(project, glob));
  return [
    ...(bases.some((base) => isInside(base, defaultParent)) ? [defaultParent] : []),
    ...existingParents,
    ...bases.map((base) => (basename(base) === name ? dirname(base) : base)),
  ];
}

function resolveGlobBase({ root }: Project, glob: string): string {
  return resolve(root, picomatch.scan(glob.replaceAll("\\", "/")).base);
}
