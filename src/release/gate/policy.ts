import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { toDisplayPath } from "../../base/paths.js";
import { findClosestMatch } from "../../base/suggest.js";
import { hasRequireTests } from "../../project/config-name.js";
import { isSelectedBy } from "../../project/discover.js";
import { CONFIG_FILE, DEFAULT_ENVIRONMENT } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";

export function hasGate(project: Project): boolean {
  return listGatedEnvironments(project).length > 0;
}

/** Whether `requireTests` applies to `skill` in `env`. `findDirectory` is called only if the rule has exceptions. */
export function requiresTests(
  project: Project,
  env: string,
  skill: string,
  findDirectory: (skill: string) => SkillDirectory | undefined,
): boolean {
  const rule = project.config.environments?.[env]?.requireTests ?? false;
  return typeof rule === "boolean" ? rule : !isSelectedBy(project, rule.except, skill, findDirectory(skill));
}

/**
 * Checks an `env` that the config does not declare. Throws if `env` looks like a misspelling of an environment that has
 * `requireTests`. Returns a warning if `env` is the default environment and only other environments have
 * `requireTests`. `getDirectories` returns the skills whose pins would move.
 */
export function checkUndeclaredEnvironment(
  project: Project,
  env: string,
  getDirectories: () => readonly SkillDirectory[],
): string | undefined {
  if (project.config.environments?.[env]) return undefined;
  if (!existsSync(join(project.root, CONFIG_FILE)))
    for (const { dir } of getDirectories()) assertNoUnreadGate(project, dir);
  const gatedEnvironments = listGatedEnvironments(project);
  const similarName = findClosestMatch(env, gatedEnvironments, 2);
  const declaration = `add "${env}": {} to its environments`;
  if (similarName !== undefined) {
    throw new SkillkitError(
      "usage",
      `${CONFIG_FILE} requires tests for "${similarName}", but does not declare "${env}"`,
      {
        help: `correct the misspelled name; if they are different environments, ${declaration}`,
      },
    );
  }
  if (env !== DEFAULT_ENVIRONMENT || gatedEnvironments.length === 0) return undefined;
  return `${CONFIG_FILE} requires tests for ${gatedEnvironments.join(" and ")}, and none for ${env}; if that is intended, ${declaration}`;
}

function listGatedEnvironments({ config: { environments = {} } }: Project): string[] {
  return Object.keys(environments).filter((name) => environments[name]?.requireTests);
}

/**
 * Throws if an ancestor of `skillDirectory` has a config file that sets `requireTests`. That file is not in the project
 * root, so its rule would be silently ignored. Examples: a config in `skills/`, or in the parent directory of a skill
 * that is its own git repository.
 */
function assertNoUnreadGate({ root, cwd }: Project, skillDirectory: string): void {
  for (let directory = skillDirectory; dirname(directory) !== directory; directory = dirname(directory)) {
    const file = join(directory, CONFIG_FILE);
    if (!existsSync(file) || !hasRequireTests({ file, code: "config-invalid", cwd })) continue;
    const message = `${toDisplayPath(file, cwd)} requires tests, but it is not read: this project's root is ${toDisplayPath(root, cwd)}/`;
    throw new SkillkitError("config-invalid", message, {
      help: `run this from ${toDisplayPath(directory, cwd)}/, or give this project a ${CONFIG_FILE} of its own`,
    });
  }
}
