import { dirname, join, posix } from "node:path";
import { isInside, toDisplayPath } from "../../../base/paths.js";
import { createSkillMatcher, discoverProjectSkills, getSkillRoots } from "../../../project/discover.js";
import { CONFIG_FILE, SKILL_FILE } from "../../../project/names.js";
import type { Project } from "../../../project/project.js";
import { getConfiguredSurfaces } from "../../../project/ship.js";
import { readSkillDirectory, type SkillDirectory } from "../../../project/skill-directory.js";
import { tryBundleSkill } from "../../../release/version-files.js";
import { escapeGlob } from "../../../scaffold/init/config.js";
import { readSkill } from "../../../skill/read.js";
import type { ConfigText } from "./config-text.js";
import type { ExistingPlugin } from "./sources.js";

/** Adds the skills of `plugins` to the config's `skills`, except those already discovered or with a duplicate name. */
export function addSkillsToProject(config: ConfigText, plugins: readonly ExistingPlugin[]): void {
  const project = config.getProject();
  const { skills } = discoverProjectSkills(project);
  const names = new Set(skills.map(({ name }) => name));
  const isExcluded = createSkillMatcher(
    project,
    (project.config.skills ?? []).flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])),
  );
  const addedSkills: SkillDirectory[] = [];
  for (const directory of new Set(plugins.flatMap(({ skillDirectories }) => skillDirectories))) {
    if (skills.some(({ dir }) => isInside(dir, directory))) continue;
    const skill = readSkillDirectory(join(directory, SKILL_FILE), project);
    if (names.has(skill.name) || isExcluded(skill.name, skill)) continue;
    names.add(skill.name);
    addedSkills.push(skill);
  }
  if (addedSkills.length === 0) return;
  const toGlob = (directory: string) => escapeGlob(toDisplayPath(directory, project.root));
  const currentGlobs = project.config.skills ?? getSkillRoots(project).map(toGlob);
  config.setValue(["skills"], [...currentGlobs, ...addedSkills.map(({ dir }) => toGlob(dir))]);
  for (const { name } of addedSkills) config.setValue(["ship", name], ["claude-code"]);
}

/** Returns the project skills that make up `plugin`, or the reason why one of its skills has no match in `skills`. */
export function matchMembers(
  project: Project,
  plugin: ExistingPlugin,
  skills: readonly SkillDirectory[],
): { members: SkillDirectory[] } | { reason: string } {
  const computeDigest = (skill: SkillDirectory) => tryBundleSkill(readSkill(project, skill))?.digest;
  const members = new Set<SkillDirectory>();
  for (const directory of plugin.skillDirectories) {
    const containingSkill = skills.find(({ dir }) => isInside(dir, directory));
    const copy = containingSkill ?? readSkillDirectory(join(directory, SKILL_FILE), project);
    const member = containingSkill ?? skills.find(({ name }) => name === copy.name);
    const path = toDisplayPath(directory, project.root);
    if (!member) return { reason: `"skills" in ${CONFIG_FILE} excludes its skill ${path}; remove that exclusion` };
    if (!containingSkill && computeDigest(member) !== computeDigest(copy)) {
      const otherPath = toDisplayPath(member.dir, project.root);
      return { reason: `its skill ${path} differs from ${otherPath}, which has the same name; rename one of them` };
    }
    members.add(member);
  }
  return { members: [...members] };
}

/**
 * Returns the plugin's `skills` patterns. Each of `skillParents` becomes a glob, so that skills added there later are
 * included. Any member that no glob selects is listed by name.
 */
export function listMemberPatterns(
  project: Project,
  { skillParents }: ExistingPlugin,
  members: readonly SkillDirectory[],
  skills: readonly SkillDirectory[],
): string[] {
  const selectSkills = (patterns: string[]) => {
    const isSelected = createSkillMatcher(project, patterns);
    return skills.filter((skill) => isSelected(skill.name, skill));
  };
  const globs = skillParents
    .filter((parent) => members.some(({ dir }) => dirname(dir) === parent))
    .map((parent) => posix.join(escapeGlob(toDisplayPath(parent, project.root)), "*"))
    .filter((glob) => selectSkills([glob]).every((skill) => members.includes(skill)));
  const selectedSkills = selectSkills(globs);
  return [...globs, ...members.filter((skill) => !selectedSkills.includes(skill)).map(({ name }) => name)];
}

/** Adds `claude-code` to the `ship` entry of each API-only member, which the plugin would otherwise omit. */
export function addClaudeCodeSurface(config: ConfigText, project: Project, members: readonly SkillDirectory[]): void {
  for (const member of members) {
    const surfaces = getConfiguredSurfaces(project, member);
    if (surfaces?.every((surface) => surface === "api")) config.setValue(["ship", member.name], ["api", "claude-code"]);
  }
}
