import {
  findVersion,
  listStoreVersions,
  listWithdrawnVersions,
  removeFromPinHistory,
  removeVersions,
  type VersionRef,
} from "../../lockfile/entry.js";
import { findLastUnpinnedAt, findLatestTimestamp } from "../../lockfile/log.js";
import type { Lockfile, SkillEntry, Version } from "../../lockfile/schema.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import { readSkill } from "../../skill/read.js";
import type { Session } from "../../targets/session.js";
import { createSkillGoneError, createStaleLockfileError } from "../errors.js";
import { RemoteState } from "../remote-state.js";
import { requireEntry, selectSkillNames } from "../select.js";
import { type CleanupOptions, type Deletion, deleteAll } from "./deletion.js";
import { type FetchOption, readAllReferences } from "./references.js";

export interface StaleVersion {
  skill: string;
  skillId: string;
  version: VersionRef & { id: string };
  createdAt: string;
}

export type PruneRequest<Item> = CleanupOptions<Item> & FetchOption & { olderThanMs: number };

export function pruneVersions(
  session: Session,
  selectors: readonly string[],
  options: PruneRequest<StaleVersion>,
): Promise<Deletion<StaleVersion>[]> {
  return session.editLockfile(options, async (editor) => {
    const { lockfile } = editor;
    const names =
      selectors.length > 0 ? selectSkillNames(session.project, lockfile, selectors) : [...lockfile.skills.keys()];
    // Git versions use no storage on the target, so there is nothing to delete.
    if (names.length > 0 && names.every((name) => !requireEntry(session, lockfile, name).id)) return [];
    const state = await RemoteState.read(session, lockfile);
    const staleVersions = await findStaleVersions(session, state, lockfile, names, options);
    const updateEntry = ({ skill, version }: StaleVersion, transform: typeof removeVersions) =>
      editor.setEntry(skill, transform(requireEntry(session, editor.lockfile, skill), new Set([version.id])));

    return deleteAll(session, staleVersions, options, {
      // Save first: if the process is killed during the deletion, an offline rollback must not select a deleted
      // version.
      prepare() {
        for (const item of staleVersions) updateEntry(item, removeFromPinHistory);
        editor.save();
      },
      async remove(item) {
        await state.api.deleteVersion(item.skillId, item.version.id);
        updateEntry(item, removeVersions);
      },
    });
  });
}

async function findStaleVersions(
  session: Session,
  state: RemoteState,
  lockfile: Lockfile,
  names: readonly string[],
  options: PruneRequest<StaleVersion>,
) {
  const { project } = session;
  const findDirectory = createSkillDirectoryFinder(project);
  const { otherEntries, agents } = await readAllReferences(session, options);
  const staleVersions: StaleVersion[] = [];
  for (const skill of names) {
    const entry = requireEntry(session, lockfile, skill);
    if (entry.id === undefined) continue;
    const remote = await state.findSkill(entry.id);
    if (!remote) throw createSkillGoneError(skill, entry.id);
    if (!findVersion(entry, remote.latestVersionId)) throw createStaleLockfileError(skill);
    const directory = findDirectory(skill);
    const prunable = findPrunableVersions({
      entry,
      otherEntries: (otherEntries.get(entry.id) ?? []).map((other) => other.entry),
      deployedIds: (agents.get(entry.id) ?? []).map(({ versionId }) => versionId),
      latestId: remote.latestVersionId,
      directoryDigest: directory && readSkill(project, directory).bundle().digest,
      olderThan: Date.now() - options.olderThanMs,
    });
    for (const { number, id, createdAt } of prunable)
      staleVersions.push({ skill, skillId: entry.id, version: { number, id }, createdAt });
  }
  return staleVersions;
}

/** The number of consecutive rollbacks that remain possible after a prune. */
const RETAINED_PREVIOUS_COUNT = 5;

interface PruneInput {
  entry: SkillEntry;
  /** The same skill's entries in other lockfiles, and in git. */
  otherEntries: SkillEntry[];
  /** The ids of the versions that deployed agents use. */
  deployedIds: string[];
  latestId: string;
  /** The version with this digest is retained, or the next publish would upload the directory again. */
  directoryDigest: string | undefined;
  /** In milliseconds since the epoch. */
  olderThan: number;
}

/** The recorded uploads that are no longer needed. A version that the lockfile does not record is never pruned. */
function findPrunableVersions({
  entry,
  otherEntries,
  deployedIds,
  latestId,
  directoryDigest,
  olderThan,
}: PruneInput): Version[] {
  const pins = [entry, ...otherEntries].flatMap((source) => Object.values(source.pins));
  const retainedIds = new Set([
    latestId,
    ...deployedIds,
    ...[entry, ...otherEntries].flatMap(listWithdrawnVersions),
    ...pins.flatMap(({ version, previous = [] }) => [version, ...previous.slice(0, RETAINED_PREVIOUS_COUNT)]),
  ]);
  const moves = [entry, ...otherEntries].flatMap(({ log = [] }) => log);
  // Age counts from when the version was unpinned, because deployed applications may still use an older lockfile.
  const isOld = (version: Version) =>
    Date.parse(findLatestTimestamp([version.createdAt, findLastUnpinnedAt(version, moves)]) ?? "") <= olderThan;
  return listStoreVersions(entry, "api").filter(
    (version) => !retainedIds.has(version.id) && version.digest !== directoryDigest && isOld(version),
  );
}
