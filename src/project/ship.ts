import { memoizeByKey } from "../base/memoize.js";
import { createDataError } from "../base/schema.js";
import { suggestAlternatives } from "../base/suggest.js";
import type { ShipSurface } from "../platform/surfaces.js";
import { parseConfig } from "./config.js";
import { createSkillMatcher, discoverProjectSkills, discoverSkills } from "./discover.js";
import type { Project } from "./project.js";
import type { SkillDirectory } from "./skill-directory.js";

/** The fields of a skill that config names and globs match against. `file` is its SKILL.md, if known. */
export type SkillLocation = Pick<SkillDirectory, "name"> & Partial<Pick<SkillDirectory, "file">>;

const DEFAULT_SURFACES: readonly ShipSurface[] = ["api"];

export function getShipSurfaces(project: Project, skill: SkillLocation): readonly ShipSurface[] {
  return getConfiguredSurfaces(project, skill) ?? DEFAULT_SURFACES;
}

/** Whether any skill that `selectors` match ships to the API. Empty `selectors` match all project skills. */
export function shipsToApi(project: Project, selectors: readonly string[] = []): boolean {
  if (!project.config.ship) return true;
  const { skills } = selectors.length > 0 ? discoverSkills(project, selectors) : discoverProjectSkills(project);
  return skills.some((skill) => getShipSurfaces(project, skill).includes("api"));
}

/**
 * Whether the skill ships both to Claude Code and to another surface. The other surface gets it without Claude Code's frontmatter keys.
 */
export function hasClaudeCodeVariant(project: Project, skill: SkillLocation): boolean {
  const surfaces = getShipSurfaces(project, skill);
  return surfaces.includes("claude-code") && surfaces.length > 1;
}

/** Returns the surfaces of the `ship` entry with the skill's name, else of the last matching entry, else undefined. */
export function getConfiguredSurfaces(project: Project, skill: SkillLocation): readonly ShipSurface[] | undefined {
  const entries = getShipEntries(project);
  const { name } = skill;
  const entry =
    entries.find(({ key }) => key === name) ?? entries.findLast(({ matchesSkill }) => matchesSkill(name, skill));
  return entry?.surfaces;
}

/** Throws if a `ship` key matches none of `allSkills`, because the intended skill would default to the API. */
export function validateShipKeys(project: Project, allSkills: readonly SkillDirectory[]): void {
  const unmatchedEntry = getShipEntries(project).find(
    ({ matchesSkill }) => !allSkills.some((skill) => matchesSkill(skill.name, skill)),
  );
  if (!unmatchedEntry) return;
  throw createDataError(
    parseConfig(project.root, project.cwd).source,
    ["ship", unmatchedEntry.key],
    "selects no skill of this project",
    suggestAlternatives(
      unmatchedEntry.key,
      allSkills.map(({ name }) => name),
    ) ?? "correct it, or remove it",
  );
}

const getShipEntries = memoizeByKey((project: Project) =>
  Object.entries(project.config.ship ?? {}).map(([key, surfaces]) => ({
    key,
    surfaces: [...new Set(surfaces)],
    matchesSkill: createSkillMatcher(project, [key]),
  })),
);
