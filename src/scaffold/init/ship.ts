import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { groupBy } from "../../base/groups.js";
import { isInside, toDisplayPath } from "../../base/paths.js";
import { getFrontmatterData } from "../../lint/peers.js";
import { CLAUDE_CODE_KEYS } from "../../platform/claude-code.js";
import type { ShipSurface } from "../../platform/surfaces.js";
import type { Config } from "../../project/config.js";
import { createSkillMatcher } from "../../project/discover.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";

interface ShipInputs {
  skills: readonly SkillDirectory[];
  /** The names of the skills that are already on the API. They keep the `api` surface. */
  uploadedNames: ReadonlySet<string>;
  /** The subset of `skills` that an existing plugin loads. */
  pluginSkills: ReadonlySet<SkillDirectory>;
  /** Returns the glob for the skill's directory and its siblings. */
  getSkillGlob(skill: SkillDirectory): string;
}

/**
 * Returns `ship` entries for the skills that were written for Claude Code. If all skills in a directory have the same
 * surfaces, the entry is a glob, so that it also covers future skills.
 */
export function inferShipConfig(
  project: Project,
  { skills, uploadedNames, pluginSkills, getSkillGlob }: ShipInputs,
): Pick<Config, "ship"> {
  const { root } = project;
  const isForClaudeCode = (skill: SkillDirectory) =>
    Object.keys(getFrontmatterData(skill)).some((key) => CLAUDE_CODE_KEYS.includes(key)) ||
    pluginSkills.has(skill) ||
    isInPlugin(root, skill.dir);
  if (!skills.some(isForClaudeCode)) return {};
  const inferSurfaces = (skill: SkillDirectory): ShipSurface[] => {
    const isInClaudeSkills = /(^|\/)\.claude\/skills\//.test(toDisplayPath(skill.dir, root));
    if (!isInClaudeSkills && !isForClaudeCode(skill)) return ["api"];
    return uploadedNames.has(skill.name) ? ["api", "claude-code"] : ["claude-code"];
  };
  const entries = [...groupBy(skills, getSkillGlob)].flatMap(([glob, groupSkills]) => {
    const matchesGlob = createSkillMatcher(project, [glob]);
    const matchedSkills = skills.filter((skill) => matchesGlob(skill.name, skill));
    const isUniform = new Set(matchedSkills.map((skill) => inferSurfaces(skill).join())).size === 1;
    return isUniform
      ? [[glob, inferSurfaces(groupSkills[0])] as const]
      : groupSkills.map((skill) => [skill.name, inferSurfaces(skill)] as const);
  });
  return { ship: Object.fromEntries(entries.filter(([, surfaces]) => surfaces.includes("claude-code"))) };
}

function isInPlugin(root: string, dir: string): boolean {
  if (!isInside(root, dir)) return false;
  return existsSync(join(dir, ".claude-plugin", "plugin.json")) || (dir !== root && isInPlugin(root, dirname(dir)));
}
