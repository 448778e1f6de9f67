import {
  findDanglingPins,
  findRollbackEnvironment,
  findVersion,
  isPinned,
  listStoreVersions,
} from "../../lockfile/entry.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import type { Store } from "../../lockfile/store.js";

/** The ways in which the directory, the lockfile and the target can differ, most severe first. */
const STATES = [
  "skill-deleted",
  "pin-deleted",
  "pin-failing",
  "drifted",
  "duplicated",
  "invalid",
  "folder-gone",
  "held",
  "new",
  "modified",
  "unverified",
  "rolled-back",
  "unpinned",
] as const;

export type SkillState = (typeof STATES)[number];

export interface StatusInput {
  entry: SkillEntry | undefined;
  /** The directory's digest, and the store of its next version. */
  directory: { digest: string; store: Store } | "missing" | "invalid";
  /** Whether the pinned version failed its latest run of any current case. */
  isPinFailing: boolean;
  /** Whether each pinned git version still exists, by version id. */
  gitPins: ReadonlyMap<string, boolean | null>;
  /** Undefined when offline, and for a skill that does not use the API. */
  remote: RemoteStatus | undefined;
}

export interface RemoteStatus {
  /**
   * The id of the skill's latest version on the target, or null if the target does not have the skill. A skill with no
   * id in the lockfile is looked up by name.
   */
  latestId: string | null;
  /** The ids of the versions that are pinned or match the directory, but no longer exist. */
  deleted: ReadonlySet<string>;
  /** The ids of remote skills with the same name that no lockfile records. */
  duplicates: string[];
}

/** The newest version with the directory's content that is not known to be deleted. */
export function findDirectoryVersionId({ entry, directory, remote }: StatusInput): string | undefined {
  if (typeof directory === "string") return undefined;
  return listStoreVersions(entry, directory.store).findLast(
    ({ id, digest }) => digest === directory.digest && !remote?.deleted.has(id),
  )?.id;
}

/**
 * All states that apply; empty if the skill is current. `env` is the environment that should pin the directory's
 * content.
 */
export function computeStates(input: StatusInput, env: string): SkillState[] {
  const isDangling = input.entry !== undefined && findDanglingPins(input.entry).length > 0;
  const isGitPinMissing = Object.values(input.entry?.pins ?? {}).some(
    ({ version }) => input.gitPins.get(version) === false,
  );
  const localState = computeDirectoryState(input, env);
  const isHeld = localState !== undefined && input.entry?.holds?.[env] !== undefined;
  const states = [
    localState,
    isHeld && "held",
    ...computeRemoteStates(input),
    (isDangling || isGitPinMissing) && "pin-deleted",
    input.isPinFailing && "pin-failing",
  ];
  return STATES.filter((state) => states.includes(state));
}

function computeDirectoryState(input: StatusInput, env: string): SkillState | undefined {
  const { entry, directory } = input;
  if (typeof directory === "string") return directory === "missing" ? "folder-gone" : "invalid";
  // If the target already has a skill with this name, `computeRemoteStates` reports `drifted`. The skill is not `new`,
  // because `publish` would not upload it.
  if (!entry) return input.remote?.latestId ? undefined : "new";
  if (isPinned(entry, env, directory)) return undefined;
  if (findDirectoryVersionId(input) === undefined)
    return entry.versions.at(-1)?.digest === null ? "unverified" : "modified";
  return findRollbackEnvironment(entry, directory) === undefined ? "unpinned" : "rolled-back";
}

function computeRemoteStates({ entry, remote }: StatusInput): SkillState[] {
  if (!remote) return [];
  if (remote.latestId === null) return entry?.id ? ["skill-deleted"] : [];
  const states: SkillState[] = findVersion(entry, remote.latestId) ? [] : ["drifted"];
  if (remote.duplicates.length > 0) states.push("duplicated");
  const hasDeletedPin = Object.values(entry?.pins ?? {}).some(({ version }) => remote.deleted.has(version));
  return hasDeletedPin ? [...states, "pin-deleted"] : states;
}
