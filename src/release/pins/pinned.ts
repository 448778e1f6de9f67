import { existsSync } from "node:fs";
import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { compareText } from "../../base/paths.js";
import { findDanglingPins } from "../../lockfile/entry.js";
import { getReleasedSets, listEnvironments } from "../../lockfile/parts.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { MAX_SKILLS_PER_REQUEST } from "../../platform/api-limits.js";
import { CONFIG_FILE } from "../../project/names.js";
import { listDeclaredEnvironments } from "../../project/project.js";
import type { ContainerSkill } from "../../runtime/index.js";
import type { Session } from "../../targets/session.js";
import { createDanglingPinError, createNoPinsError, createNotOnApiError, createNotPinnedError } from "../errors.js";
import { describeVersion, type ResolvedVersion } from "../resolve-version.js";
import { selectSkillNames } from "../select.js";
import { SetDefinition } from "../sets.js";

/** Returns the skills that `selectors` name. Without `selectors`, returns all that `env` pins, or throws if none. */
export function selectPinnedNames(
  session: Session,
  lockfile: Lockfile,
  selectors: readonly string[],
  env: string,
): string[] {
  if (selectors.length > 0) return selectSkillNames(session.project, lockfile, selectors);
  const names = [...lockfile.skills].filter(([, { pins }]) => pins[env]).map(([name]) => name);
  if (names.length === 0) throw createNoPinsError(env);
  return names;
}

/** The versions that `env` pins, in the runtime's order. Sends no request. Throws if a selected skill has no pin. */
export function listPinnedVersions(session: Session, selectors: readonly string[], env: string): ResolvedVersion[] {
  const lockfile = session.readLockfile();
  return selectPinnedNames(session, lockfile, selectors, env)
    .sort(compareText)
    .map((name) => {
      const entry = lockfile.skills.get(name);
      const id = entry?.pins[env]?.version;
      if (!entry || id === undefined) throw createNotPinnedError(name, env);
      if (findDanglingPins(entry).includes(env)) throw createDanglingPinError(name, env);
      return describeVersion(name, entry, id);
    });
}

/** A version that is on the API. */
export type ApiVersion = ResolvedVersion & { skillId: string };

/** The API versions among `listPinnedVersions`. Throws if there are none, or if `selectors` names a git version. */
export function listApiPins(session: Session, selectors: readonly string[], env: string): ApiVersion[] {
  const pinned = listPinnedVersions(session, selectors, env);
  const apiVersions = pinned.filter((version): version is ApiVersion => version.skillId !== undefined);
  const unmountable = pinned.find(
    ({ name, skillId }) => !skillId && (apiVersions.length === 0 || selectors.includes(name)),
  );
  if (unmountable) throw createNotOnApiError(unmountable.name, env);
  return apiVersions;
}

/** Whether `env` is a known environment with no pins, as opposed to a mistyped environment or target name. */
export function isEmptyEnvironment({ project, target }: Session, lockfile: Lockfile, env: string): boolean {
  const isKnown = listDeclaredEnvironments(project).includes(env) || listEnvironments(lockfile).has(env);
  if (!isKnown || !existsSync(target.lockfile)) return false;
  return ![...lockfile.skills.values()].some(({ pins }) => pins[env]);
}

export function toContainerSkill({ skillId, id }: Pick<ApiVersion, "skillId" | "id">): ContainerSkill {
  return { type: "custom", skill_id: skillId, version: id };
}

export function assertFitsOneRequest(skillCount: number): void {
  if (skillCount <= MAX_SKILLS_PER_REQUEST) return;
  throw new SkillkitError(
    "too-many-skills",
    `a request can mount at most ${MAX_SKILLS_PER_REQUEST} skills, but ${skillCount} are selected`,
    {
      help: "name only the skills that the request needs",
    },
  );
}

/** The members that the last release to `env` recorded for the set `name`. Throws if there is no such record. */
export function getReleasedMembers(session: Session, name: string, env: string): string[] {
  const lockfile = session.readLockfile();
  const members = getReleasedSets(lockfile, env).get(name);
  if (members) return members;
  const [missing] = SetDefinition.loadByName(session.project, name).resolveMembers(lockfile, env).missing;
  const reason = missing === undefined ? "has not been released" : `names ${missing}, which has no pin`;
  throw new SkillkitError("not-pinned", `the set ${name} ${reason} in ${env}`, {
    help: hint`check the names in ${CONFIG_FILE}; ${suggestCommand("publish", "--pin", "--env", env)} releases it`,
  });
}
