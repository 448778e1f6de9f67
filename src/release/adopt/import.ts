import * as v from "valibot";
import { createInterruptedError, SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { toSkillkitError } from "../../base/system-error.js";
import type { LockfileEditor } from "../../lockfile/editor.js";
import {
  addVersion,
  compareCreatedAt,
  createEntry,
  findVersion,
  formatVersionLabel,
  getVersionRef,
  updateVersion,
  type VersionRef,
} from "../../lockfile/entry.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import { SkillName } from "../../project/names.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import type { Session } from "../../targets/session.js";
import { createNotOnApiError, createSkillGoneError } from "../errors.js";
import type { Gate } from "../gate/gate.js";
import { applyParts, prepareFirstPinParts } from "../parts/release.js";
import type { PinChange } from "../pins/change.js";
import { applyPins } from "../pins/move.js";
import type { ReleaseOptions } from "../pins/release.js";
import { type Release, runRelease } from "../pins/release.js";
import { RemoteState } from "../remote-state.js";
import { assertSetSizeLimits } from "../sets.js";
import { createStoreFinder } from "../stores.js";
import { chooseImports, type ImportContext, resolveRemoteSkill } from "./choose.js";
import { CLAUDE_LOCK, type ClaudeLock, readClaudeLock } from "./claude-lock.js";
import { readDirectoryKeys } from "./directory-keys.js";

export interface ImportRequest extends ReleaseOptions {
  /** The environment in which to pin the versions that `claude-lock.json` lists. Existing pins are not changed. */
  env: string;
  /** Pin the latest version of each skill that has no version in `claude-lock.json`. */
  pin?: boolean;
  all?: boolean;
  gate: Gate;
}

export interface ImportedSkill {
  /** The skill name, or the requested id or name if it could not be resolved. */
  skill: string;
  skillId: string | null;
  added: VersionRef[];
  /** The number of versions that have no digest, because they could not be downloaded. */
  unverified: number;
  pin?: PinChange;
  error?: SkillkitError;
}

/** Records remote skills and their versions in the lockfile. It does not modify the target. */
export function importSkills(
  session: Session,
  selectors: readonly string[],
  options: ImportRequest,
): Promise<ImportedSkill[]> {
  const { project } = session;
  return runRelease(session, options, async (release) => {
    const { editor, lockfile } = release;
    if (options.pin) assertSetSizeLimits(project, lockfile, options.env);
    const findStore = createStoreFinder(project, lockfile);
    const assertShipsToApi = (name: string) => {
      if (findStore(name) === "git" && !lockfile.skills.get(name)?.id) throw createNotOnApiError(name);
    };
    for (const name of selectors.filter((selector) => v.is(SkillName, selector))) assertShipsToApi(name);
    const projectClaudeLock = session.target.isLocal ? undefined : readClaudeLock(project);
    const state = await RemoteState.read(session, lockfile);
    const claudeLock = selectLockForWorkspace(
      projectClaudeLock,
      lockfile.workspaceId,
      selectors.length === 0 && !options.all,
    );
    const context = { project, lockfile, state, claudeLock };

    const results: ImportedSkill[] = [];
    for (const idOrName of await chooseImports(context, selectors, options.all ?? false)) {
      const result: ImportedSkill = { skill: idOrName, skillId: null, added: [], unverified: 0 };
      results.push(result);
      try {
        if (session.options.signal?.aborted) throw createInterruptedError();
        const { name, skill } = await resolveRemoteSkill(context, idOrName);
        Object.assign(result, { skill: name, skillId: skill.id });
        assertShipsToApi(name);
        Object.assign(result, await recordHistory(context, editor, name, skill.id));
        const liveVersionId = claudeLock?.versions.get(skill.id) ?? (options.pin ? skill.latestVersionId : undefined);
        result.pin = await pinImportedVersion(release, name, liveVersionId, options);
      } catch (error) {
        result.error = toSkillkitError(error, project.cwd);
      }
    }
    if (results.some(({ pin }) => pin?.outcome === "moved")) {
      applyParts(release, await prepareFirstPinParts(release, options.env), { env: options.env, action: "import" });
    }
    return results;
  });
}

/** Ignores a `claude-lock.json` that belongs to another workspace, or throws if `isRequired`. */
function selectLockForWorkspace(lock: ClaudeLock | undefined, workspaceId: string | undefined, isRequired: boolean) {
  if (!lock?.workspaceId || !workspaceId || lock.workspaceId === workspaceId) return lock;
  if (!isRequired) return undefined;
  throw new SkillkitError(
    "wrong-workspace",
    `${CLAUDE_LOCK} is for workspace ${lock.workspaceId}, but the credential is for ${workspaceId}`,
    {
      help: "use that workspace's credential, or name the skills to import from this one",
    },
  );
}

async function recordHistory({ project, state }: ImportContext, editor: LockfileEditor, name: string, skillId: string) {
  const existingEntry = editor.lockfile.skills.get(name);
  if (!v.is(SkillName, name)) {
    throw new SkillkitError(
      "not-importable",
      `cannot import ${skillId}: its name "${name}" is not a valid skill name`,
      {
        help: "publish its files as a new skill",
      },
    );
  }
  if (existingEntry?.id && existingEntry.id !== skillId) {
    throw new SkillkitError(
      "name-taken",
      `cannot import ${skillId}: the lockfile already records ${name} with the id ${existingEntry.id}`,
      {
        help: hint`to replace that id, unpin ${name} and run ${suggestCommand("delete", name, "--forget")} first`,
      },
    );
  }
  const remoteVersions = await state.listVersions(skillId);
  if (!remoteVersions) throw createSkillGoneError(name, skillId);
  const missingVersions = remoteVersions
    .toReversed()
    .sort(compareCreatedAt)
    .filter(({ id }) => !findVersion(existingEntry, id)?.digest);
  const directory = project.config.ship && createSkillDirectoryFinder(project)(name);
  const getKeys = (files: BundleFile[]) => readDirectoryKeys(project, directory, files);
  const hashes = await Promise.all(missingVersions.map(({ id }) => state.computeHashes(skillId, id, getKeys)));

  let entry: SkillEntry = { ...(existingEntry ?? createEntry()), id: skillId };
  for (const [index, { id, createdAt }] of missingVersions.entries()) {
    const versionHashes = hashes[index] ?? { digest: null };
    entry = findVersion(entry, id)
      ? updateVersion(entry, id, versionHashes)
      : addVersion(entry, { id, createdAt, ...versionHashes });
  }
  editor.setEntry(name, entry);
  return {
    added: missingVersions
      .filter(({ id }) => !findVersion(existingEntry, id))
      .map(({ id }) => getVersionRef(entry, id)),
    unverified: hashes.filter(({ digest }) => digest === null).length,
  };
}

async function pinImportedVersion(
  release: Release,
  skill: string,
  lockedVersion: string | undefined,
  options: ImportRequest,
) {
  const { env, gate } = options;
  const entry = release.lockfile.skills.get(skill);
  if (!entry || lockedVersion === undefined || entry.pins[env]) return undefined;
  const version = findVersion(entry, lockedVersion);
  if (!version) throw createPinNotImportedError(skill, entry, lockedVersion, env);
  return applyPins(release, await gate.admit(release.editor, env, [{ skill, entry, env, version }]), {
    env,
    action: "import",
  })[0];
}

/**
 * A legacy version number is an upload time in microseconds. That time is not precise enough to identify a version, so
 * the hint only suggests the version that was uploaded within 5 seconds of it.
 */
function createPinNotImportedError(
  skill: string,
  entry: SkillEntry,
  lockedVersion: string,
  env: string,
): SkillkitError {
  const isLegacy = /^\d+$/.test(lockedVersion);
  const candidates = entry.versions.filter(
    ({ createdAt }) => Math.abs(Date.parse(createdAt) - Number(lockedVersion) / 1000) < 5000,
  );
  const likelyLabel = candidates.length === 1 && candidates[0] ? formatVersionLabel(candidates[0]) : undefined;
  const reason = isLegacy ? "a legacy number that the API no longer accepts" : "which is not on the target";
  return new SkillkitError(
    "pin-not-imported",
    `${skill} is recorded but not pinned: ${CLAUDE_LOCK} names ${lockedVersion}, ${reason}`,
    {
      help: likelyLabel
        ? hint`${likelyLabel} was uploaded at that time: ${suggestCommand("pin", skill, likelyLabel, "--env", env)}`
        : hint`choose from ${suggestCommand("versions", skill)}, then run ${suggestCommand("pin", skill, "<version>", "--env", env)}`,
    },
  );
}
