import { dirname, posix, sep } from "node:path";
import { groupBy } from "../../base/groups.js";
import { compareText, isInside, toDisplayPath } from "../../base/paths.js";
import { isError } from "../../lint/finding.js";
import { createLinter } from "../../lint/lint.js";
import type { Config } from "../../project/config.js";
import { DEFAULT_ENVIRONMENT, STATE_DIRECTORY } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { searchSkills } from "../../project/search.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { readSkillDirectory } from "../../project/skill-directory.js";
import { readSkill } from "../../skill/read.js";
import { inferShipConfig } from "./ship.js";
export interface SkillIssue {
  /** Relative to the project root. */
  path: string;
  reason: string;
}

export interface InferredConfig {
  config: Config;
  leftOut: SkillIssue[];
  /** The skills of existing plugins that have a lint error. */
  blocking: SkillIssue[];
}

export interface RepositoryState {
  /** Whether staging and production use separate workspaces. */
  separateWorkspaces?: boolean;
  /** The targets that already have a lockfile. */
  targets: string[];
  /** The skill names that those lockfiles record. */
  publishedNames: ReadonlySet<string>;
  /** The subset of `publishedNames` that is on the API. */
  uploadedNames: ReadonlySet<string>;
  /** The directories of the skills that the repository's existing plugins load. */
  pluginSkillDirectories: readonly string[];
}

/**
 * Returns a config that discovers every skill in the repository, except those that would block the first release.
 * A skill of an existing plugin is never excluded, because that plugin's users would lose it.
 */
export function inferConfig(project: Project, repository: RepositoryState): InferredConfig {
  const { root, cwd } = project;
  const toRelativePath = (dir: string) => toDisplayPath(dir, root);
  const discoveredSkills = searchSkills(root, cwd).files.map((file) => readSkillDirectory(file, project));
  const exclusionReasons = new Map<SkillDirectory, string>();

  const pluginSkills = new Set(
    discoveredSkills.filter(({ dir }) =>
      repository.pluginSkillDirectories.some((directory) => isInside(dir, directory)),
    ),
  );
  const blockingIssues: SkillIssue[] = [];

  // Among skills with the same name, the one with the lowest rank is kept and the others are treated as copies. A plugin's skill
  // ranks first, then a skill outside hidden directories, then the least deeply nested skill.
  const getCopyRank = (skill: SkillDirectory) =>
    (pluginSkills.has(skill) ? 0 : 2000) +
    (/(^|\/)\./.test(toRelativePath(skill.dir)) ? 1000 : 0) +
    skill.dir.split(sep).length;
  for (const duplicates of groupBy(discoveredSkills, ({ name }) => name).values()) {
    const [original, ...copies] = duplicates.sort((a, b) => getCopyRank(a) - getCopyRank(b));
    for (const copy of copies) exclusionReasons.set(copy, `${toRelativePath(original.dir)} has the same name`);
  }
  const uniqueSkills = discoveredSkills.filter((directory) => !exclusionReasons.has(directory));
  const getSkillGlob = ({ dir }: SkillDirectory) =>
    dir === root ? "." : posix.join(escapeGlob(toRelativePath(dirname(dir))), "*");
  const inferShip = (skills: SkillDirectory[]) =>
    inferShipConfig(project, { skills, uploadedNames: repository.uploadedNames, pluginSkills, getSkillGlob });
  const lint = createLinter({ ...project, config: inferShip(uniqueSkills) }, uniqueSkills, { forUpload: true });
  for (const directory of uniqueSkills.filter(({ name }) => !repository.publishedNames.has(name))) {
    const error = lint(readSkill(project, directory)).find(isError);
    if (error && pluginSkills.has(directory))
      blockingIssues.push({ path: toRelativePath(directory.dir), reason: error.message });
    else if (error) exclusionReasons.set(directory, `it cannot be published: ${error.message}`);
  }

  const globs = new Set(discoveredSkills.map(getSkillGlob));
  const exclusions = [...exclusionReasons.keys()]
    .map(({ dir }) => `!${escapeGlob(toRelativePath(dir))}`)
    .sort(compareText);
  const skills = discoveredSkills.filter((directory) => !exclusionReasons.has(directory));
  return {
    config: {
      $schema: `${STATE_DIRECTORY}/schemas/config.schema.json`,
      ...(discoveredSkills.length > 0 && { skills: [...globs, ...exclusions] }),
      ...inferShip(skills),
      ...inferTargetsAndEnvironments(repository),
    },
    leftOut: [...exclusionReasons].map(([{ dir }, reason]) => ({ path: toRelativePath(dir), reason })),
    blocking: blockingIssues,
  };
}

function inferTargetsAndEnvironments({
  separateWorkspaces,
  targets,
}: RepositoryState): Pick<Config, "targets" | "environments"> {
  // If the `anthropic` target already has a lockfile, production uses that target, so that it keeps its releases.
  const productionTarget = targets.includes("anthropic") ? "anthropic" : DEFAULT_ENVIRONMENT;
  const targetNames = [...targets, ...(separateWorkspaces ? ["staging", productionTarget] : [])].filter(
    (name) => name !== "anthropic",
  );
  return {
    ...(targetNames.length > 0 && { targets: Object.fromEntries(targetNames.map((name) => [name, {}])) }),
    environments: separateWorkspaces
      ? { staging: { target: "staging" }, production: { target: productionTarget } }
      : { staging: {}, production: {} },
  };
}

/** Escapes glob characters with brackets, because a backslash is read as a Windows separator. */
export function escapeGlob(path: string): string {
  return path.replace(/[*?[\](){}|]/g, "[$&]");
}
