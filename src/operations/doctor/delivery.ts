import { groupBy } from "../../base/groups.js";
import type { Lockfile } from "../../lockfile/schema.js";
import type { Project } from "../../project/project.js";
import { getShipSurfaces, validateShipKeys } from "../../project/ship.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import {
  ADMIN_KEY_REQUIREMENTS,
  ADMIN_KEY_VARIABLE,
  canAccessOrganisation,
  type Target,
} from "../../targets/target.js";
import { type CheckResult, createOkResult, createWarningResult } from "./check.js";

/** Throws for an entry of `ship` that selects no skill. */
export function checkShipConfig(project: Project, skills: readonly SkillDirectory[]): CheckResult {
  validateShipKeys(project, skills);
  const bySurface = groupBy(
    skills.flatMap((skill) => getShipSurfaces(project, skill)),
    (surface) => surface,
  );
  return createOkResult(
    [...bySurface].map(([surface, { length }]) => `${length} to ${surface}`).join(", ") || "no skill yet",
  );
}

/** Checks only that the admin key is set, without sending it to the API. Plugins that ship only to a marketplace need no key. */
export function checkAdminKey(
  project: Project,
  target: Target,
  deployedPlugins: Lockfile["plugins"] = {},
): CheckResult {
  if (target.isLocal) return createOkResult("the local organisation, which needs no key");
  if (canAccessOrganisation(project, target))
    return createOkResult(`${ADMIN_KEY_VARIABLE} is set; it was not validated`);
  if (Object.keys(deployedPlugins).length === 0)
    return createOkResult(`${ADMIN_KEY_VARIABLE} is not set; only \`deploy --plugin\` needs it`);
  return createWarningResult(
    `${ADMIN_KEY_VARIABLE} is not set, so deployed plugins cannot be checked or changed from here`,
    `set it to ${ADMIN_KEY_REQUIREMENTS}`,
  );
}
