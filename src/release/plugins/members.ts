import { basename, dirname, join, resolve } from "node:path";
import { ignoreSkillkitError, SkillkitError } from "../../base/error.js";
import { compareText, isDirectory, toDisplayPath } from "../../base/paths.js";
import { findClosestMatch } from "../../base/suggest.js";
import { isUnreleased } from "../../lockfile/log.js";
import type { PluginSnapshot } from "../../lockfile/plugin-snapshot.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { createSkillMatcher, discoverProjectSkills } from "../../project/discover.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { searchSkills } from "../../project/search.js";
import { getConfiguredSurfaces, type SkillLocation } from "../../project/ship.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { getRecordedLocation } from "../pinned-skills.js";
import type { ResolvedVersion } from "../resolve-version.js";

export interface PluginMembers {
  /** Sorted by name. */
  members: SkillLocation[];
  /** One warning for each skill that is not a member, although `patterns` select it or were probably meant to. */
  warnings: string[];
}

/** Resolves a plugin's `skills` patterns against the project's skills and those that only the lockfile still pins. */
export function resolveMembers(
  project: Project,
  lockfile: Lockfile,
  name: string,
  patterns: readonly string[],
): PluginMembers {
  const recordedSkills = Array.from(lockfile.skills, ([skillName, { versions }]) =>
    getRecordedLocation(project, { name: skillName, path: versions.findLast(({ path }) => path)?.path }),
  );
  const projectSkillList = discoverProjectSkills(project).skills;
  const knownSkills = [
    ...new Map([...recordedSkills, ...projectSkillList].map((skill) => [skill.name, skill])).values(),
  ];
  const projectSkillNames = new Set(projectSkillList.map((skill) => skill.name));
  const isActive = (skill: SkillLocation) =>
    projectSkillNames.has(skill.name) || Object.keys(lockfile.skills.get(skill.name)?.pins ?? {}).length > 0;

  const members: SkillLocation[] = [];
  const warnings: string[] = [];
  for (const skill of selectSkills(project, name, patterns, knownSkills).filter(isActive)) {
    // A skill with no `ship` entry can always be a member.
    if (getConfiguredSurfaces(project, skill)?.some((surface) => surface !== "api") ?? true) {
      members.push(skill);
      continue;
    }
    const reason = `${skill.name}, which ships to neither claude-code nor claude-ai`;
    if (patterns.includes(skill.name)) {
      throw new SkillkitError("config-invalid", `the plugin ${name} names ${reason}`, {
        help: `add one of them to its "ship" in ${CONFIG_FILE}, or remove it from the plugin`,
      });
    }
    warnings.push(`the plugin ${name} leaves out ${reason}`);
  }
  for (const skill of findSkillsWithoutPath(project, patterns, knownSkills).filter(isActive)) {
    warnings.push(
      `the plugin ${name} leaves out ${skill.name}, which is pinned, but has no directory for a path pattern to match`,
    );
  }
  return { members: members.sort((a, b) => compareText(a.name, b.name)), warnings };
}

/** Returns a warning for each non-member skill that the config selects or that is in the plugin's `skills/`. */
export function listMemberWarnings(project: Project, lockfile: Lockfile, name: string): string[] {
  const config = new Map(Object.entries(project.config.plugins ?? {})).get(name);
  if (!config) return [];
  try {
    const { members, warnings } = resolveMembers(project, lockfile, name, config.skills);
    // A directory with `include` is shared, so its other skills belong to other plugins.
    const skillsDirectory = config.folder && !config.include && resolve(project.root, config.folder, "skills");
    const skillFiles =
      skillsDirectory && isDirectory(skillsDirectory) ? searchSkills(skillsDirectory, project.cwd).files : [];
    const omittedPaths = skillFiles
      .filter((file) => !members.some((member) => member.file === file || member.name === basename(dirname(file))))
      .map((file) => toDisplayPath(dirname(file), project.cwd));
    return [
      ...warnings,
      ...omittedPaths.map((path) => `the plugin ${name} leaves out ${path}, since its skills come only from pins`),
    ];
  } catch (error) {
    // Return no warnings for an invalid config. It must not block delivering the current release; the next one rejects
    // it.
    return ignoreSkillkitError(error) ?? [];
  }
}

/** Returns the `requiredSkills` that `env` has never pinned. The plugin cannot be released until they are pinned. */
export function findMissingMembers(
  { skills }: Lockfile,
  env: string,
  { requiredSkills = [] }: PluginSnapshot,
): string[] {
  return requiredSkills.filter((name) => isUnreleased(skills.get(name), env));
}

/** Returns the source directories of the members that a rollback or an `unpin` has removed from `env`. */
export function listWithdrawnDirectories(
  project: Project,
  { skills }: Lockfile,
  env: string,
  snapshot: PluginSnapshot,
): string[] {
  const withdrawnNames = snapshot.skills.filter(
    (name) => !skills.get(name)?.pins[env] && !isUnreleased(skills.get(name), env),
  );
  if (withdrawnNames.length === 0) return [];
  const findSkillSource = createSkillDirectoryFinder(project);
  return withdrawnNames.flatMap((name) => findSkillSource(name)?.dir ?? []);
}

/** Returns the skill's directory in the working tree, or else the one that `version` was published from. */
export function getSourceDirectory(
  { root }: Project,
  skillSource: SkillDirectory | undefined,
  version: Pick<ResolvedVersion, "path"> | undefined,
): string | undefined {
  return skillSource?.dir ?? (version?.path === undefined ? undefined : join(root, version.path));
}

/** Throws for a pattern that matches nothing, because a typo there would remove skills from every user. */
function selectSkills(
  project: Project,
  name: string,
  patterns: readonly string[],
  skills: SkillLocation[],
): SkillLocation[] {
  const findMatches = (pattern: string) => {
    const isSelected = createSkillMatcher(project, [pattern]);
    return skills.filter((skill) => isSelected(skill.name, skill));
  };
  const excludedSkills = new Set(
    patterns.flatMap((pattern) => (pattern.startsWith("!") ? findMatches(pattern.slice(1)) : [])),
  );
  const includedSkills = patterns
    .filter((pattern) => !pattern.startsWith("!"))
    .flatMap((pattern) => {
      const matches = findMatches(pattern);
      if (matches.length > 0) return matches;
      const suggestion = findClosestMatch(
        pattern,
        skills.map((skill) => skill.name),
      );
      throw new SkillkitError("config-invalid", `the plugin ${name} has "${pattern}", which matches no skill`, {
        help: suggestion ? `did you mean "${suggestion}"?` : `use a skill's name, or a glob relative to ${CONFIG_FILE}`,
      });
    });
  return [...new Set(includedSkills)].filter((skill) => !excludedSkills.has(skill));
}

/**
 * Returns the skills that a path pattern cannot match, because they have no directory and no version records a `path`.
 */
function findSkillsWithoutPath(
  project: Project,
  patterns: readonly string[],
  skills: SkillLocation[],
): SkillLocation[] {
  if (!patterns.some((pattern) => /[/\\]/.test(pattern))) return [];
  const isSelectedByName = createSkillMatcher(
    project,
    patterns.map((pattern) => pattern.replace(/^!/, "")),
  );
  return skills.filter((skill) => skill.file === undefined && !isSelectedByName(skill.name));
}
