import { join } from "node:path";
import type { ShipSurface } from "../platform/surfaces.js";
import { createSkillDirectoryFinder } from "../project/duplicate-names.js";
import { SKILL_FILE } from "../project/names.js";
import type { Project } from "../project/project.js";
import { getShipSurfaces, type SkillLocation } from "../project/ship.js";
import type { Bundle } from "../skill/bundle/bundle.js";
import { stripClaudeCodeKeys } from "../skill/claude-code-keys.js";
import type { Session } from "../targets/session.js";
import { listPinnedVersions } from "./pins/pinned.js";
import type { ResolvedVersion } from "./resolve-version.js";
import { loadVersionFiles } from "./version-files.js";

/** The verified files of a pinned version, in the form delivered to one surface. `digest` covers these files. */
export interface PinnedSkill extends Bundle {
  version: ResolvedVersion;
}

export interface PinnedSkillsQuery {
  env: string;
  surface: ShipSurface;
  /** Filters the skills before any file is fetched. */
  only?(skill: SkillLocation): boolean;
}

/**
 * The skills that `env` pins and that ship to `surface`, sorted by name. Needs no API key if the directory or git has
 * the files.
 */
export async function loadPinnedSkills(
  session: Session,
  { env, surface, only }: PinnedSkillsQuery,
): Promise<PinnedSkill[]> {
  const { project } = session;
  const findDirectory = createSkillDirectoryFinder(project);
  if (![...session.readLockfile().skills.values()].some(({ pins }) => pins[env])) return [];
  const skills: PinnedSkill[] = [];
  for (const version of listPinnedVersions(session, [], env)) {
    const directory = findDirectory(version.name);
    const location = directory ?? getRecordedLocation(project, version);
    if (!getShipSurfaces(project, location).includes(surface) || only?.(location) === false) continue;
    const bundle = await loadVersionFiles(session, version, { directory });
    const { name, digest, files } = surface === "claude-code" ? bundle : stripClaudeCodeKeys(bundle);
    skills.push({ name, digest, files, version });
  }
  return skills;
}

/**
 * The skill's location when the version was published, so that a glob still selects a skill whose directory was
 * removed.
 */
export function getRecordedLocation(
  { root }: Project,
  { name, path }: Pick<ResolvedVersion, "name" | "path">,
): SkillLocation {
  return { name, file: path && join(root, path, SKILL_FILE) };
}
