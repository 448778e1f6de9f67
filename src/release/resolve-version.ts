import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { suggestAlternatives } from "../base/suggest.js";
import {
  createEntry,
  findVersion,
  formatVersionLabel,
  getHighestVersionNumber,
  listStoreVersions,
} from "../lockfile/entry.js";
import type { Lockfile, SkillEntry, Version } from "../lockfile/schema.js";
import { getVersionStore } from "../lockfile/store.js";
import type { Session } from "../targets/session.js";
import { createAmbiguousNameError, createNotOnApiError, createSkillGoneError } from "./errors.js";
import { RemoteState } from "./remote-state.js";
import { requireEntry } from "./select.js";
import { createStoreFinder } from "./stores.js";

export interface ResolvedVersion extends Pick<Version, "path" | "claudeCodeKeys"> {
  name: string;
  /** Absent for a version that is stored in git. */
  skillId?: string;
  id: string;
  /** Absent for a version that the lockfile does not record. */
  number?: number;
  digest: string | null;
  checksum?: string;
  /** The commit that it was published from. Absent if the directory had uncommitted changes. */
  commit?: string;
  createdAt?: string;
}

/**
 * Resolves `ref`: a label such as `v3`, a version id, an environment or `latest`. Only `latest` and unrecorded skills
 * need the API.
 */
export async function resolveVersion(
  session: Session,
  lockfile: Lockfile,
  name: string,
  ref: string,
): Promise<ResolvedVersion> {
  const entry = lockfile.skills.get(name);
  const isRemote = ref === "latest" || isVersionId(ref);
  const isOnApi = isRemote && createStoreFinder(session.project, lockfile)(name) === "api";
  const unrecordedId = isOnApi && !entry?.id ? await findUnrecordedSkillId(session, lockfile, name) : undefined;
  const skill =
    unrecordedId === undefined
      ? requireEntry(session, lockfile, name)
      : { ...(entry ?? createEntry()), id: unrecordedId };
  if (ref !== "latest") return describeVersion(name, skill, resolveVersionRef(name, skill, ref));
  const latestGitVersion = isOnApi && skill.id ? undefined : listStoreVersions(skill, "git").at(-1);
  return describeVersion(name, skill, latestGitVersion?.id ?? (await fetchLatestVersionId(session, name, skill)));
}

export function describeVersion(name: string, entry: SkillEntry, id: string): ResolvedVersion {
  const {
    number,
    digest = null,
    checksum,
    commit,
    dirty,
    path,
    claudeCodeKeys,
    createdAt,
  } = findVersion(entry, id) ?? {};
  const skillId = getVersionStore(id) === "api" ? entry.id : undefined;
  return {
    name,
    skillId,
    id,
    number,
    digest,
    checksum,
    commit: dirty ? undefined : commit,
    path,
    claudeCodeKeys,
    createdAt,
  };
}

/** Resolves `ref` to a version id, offline. `ref` is a label such as `v3`, a version id or an environment. */
export function resolveVersionRef(name: string, entry: SkillEntry, ref: string): string {
  const number = /^v\d+$/.test(ref) ? Number(ref.slice(1)) : undefined;
  const recordedVersion = entry.versions.find((version) => version.number === number || version.id === ref);
  const id = recordedVersion?.id ?? entry.pins[ref]?.version ?? (isVersionId(ref) && entry.id ? ref : undefined);
  if (id !== undefined) return id;

  const choices = [...Object.keys(entry.pins), "latest", ...entry.versions.map(formatVersionLabel).reverse()];
  throw new SkillkitError("version-unknown", `${name} has no version or pinned environment called "${ref}"`, {
    help:
      number === undefined ? suggestAlternatives(ref, choices) : hint`${suggestCommand("versions", name)} lists them`,
  });
}

function isVersionId(ref: string): boolean {
  return /^(skver|skill_version)_\w+$/.test(ref);
}

async function fetchLatestVersionId(session: Session, name: string, { id: skillId }: SkillEntry): Promise<string> {
  if (skillId === undefined) throw createNotOnApiError(name);
  const skill = await (await session.getSkillsApi()).findSkill(skillId);
  if (!skill) throw createSkillGoneError(name, skillId);
  return skill.latestVersionId;
}

async function findUnrecordedSkillId(session: Session, lockfile: Lockfile, name: string): Promise<string | undefined> {
  const ids = (await (await RemoteState.read(session, lockfile)).listUnrecordedWithName(name)).map(({ id }) => id);
  if (ids.length > 1) throw createAmbiguousNameError(name, ids);
  return ids[0];
}

/**
 * Resolves `ref` (`v3`, a version id, an environment or `latest`) from the lockfile. A part has no versions on the
 * target.
 */
export function resolvePartVersionId(part: string, entry: SkillEntry, ref: string): string {
  return resolveVersionRef(part, entry, ref === "latest" ? `v${getHighestVersionNumber(entry)}` : ref);
}
