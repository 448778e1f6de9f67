import { basename } from "node:path";
import { createDataError, type KeyPath } from "../base/schema.js";
import { suggestAlternatives } from "../base/suggest.js";
import type { Surface } from "../platform/surfaces.js";
import { parseConfig } from "../project/config.js";
import type { Project } from "../project/project.js";
import { validateShipKeys } from "../project/ship.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import type { Severity } from "./finding.js";
import { REMOVED_RULE_IDS } from "./removed-rules.js";
import { RULE_IDS } from "./rules/index.js";

/** The lint configuration of one skill. */
export interface LintSettings {
  surface: Surface;
  levels: Record<string, Severity | "off">;
}

export function resolveLintSettings({ config: { lint } }: Project, skill: SkillDirectory): LintSettings {
  const key = listConfigKeys(skill).find((name) => Object.hasOwn(lint?.skills ?? {}, name));
  const skillConfig = key === undefined ? undefined : lint?.skills?.[key];
  return { surface: skillConfig?.surface ?? lint?.surface ?? "api", levels: { ...lint?.rules, ...skillConfig?.rules } };
}

/** Throws if the config names an unknown rule. */
export function checkConfiguredRules(project: Project): void {
  const { lint } = project.config;
  const ruleIds = [...RULE_IDS, ...REMOVED_RULE_IDS];
  checkKeys(project, ["lint", "rules"], lint?.rules, ruleIds, "is not a rule");
  for (const [name, { rules }] of Object.entries(lint?.skills ?? {})) {
    checkKeys(project, ["lint", "skills", name, "rules"], rules, ruleIds, "is not a rule");
  }
}

/** Throws if the config names a skill that is not in `allSkills`. */
export function checkConfiguredSkills(project: Project, allSkills: readonly SkillDirectory[]): void {
  const names = [...new Set(allSkills.flatMap(listConfigKeys))];
  checkKeys(project, ["lint", "skills"], project.config.lint?.skills, names, "is not a skill of this project");
  validateShipKeys(project, allSkills);
}

function listConfigKeys(skill: SkillDirectory): string[] {
  return [skill.name, basename(skill.dir)];
}

function checkKeys(
  project: Project,
  keyPath: KeyPath,
  section: object | undefined,
  validKeys: string[],
  message: string,
): void {
  const unknownKey = Object.keys(section ?? {}).find((key) => !validKeys.includes(key));
  if (unknownKey === undefined) return;
  throw createDataError(
    parseConfig(project.root, project.cwd).source,
    [...keyPath, unknownKey],
    message,
    suggestAlternatives(unknownKey, validKeys),
  );
}
