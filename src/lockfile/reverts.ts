// A `git revert` of the lockfile removes a release together with its log, so only git's history shows the rollback.

import { computeFingerprint } from "../base/fingerprint.js";
import { addVersion, createEntry, findVersion, listRollbackMarkers, withHold, withPin } from "./entry.js";
import { listShrunkRevisions, type Revision } from "./git-history.js";
import { compareMoves, didMovePin, listMoves, withLog } from "./log.js";
import { findEntry, listEntries } from "./parts.js";
import type { Lockfile, Move, SkillEntry } from "./schema.js";

/** Returns the entries whose last release was reverted in git, each as `rollback` would have left it. */
export async function findRevertedEntries(
  file: string,
  lockfile: Lockfile,
  cwd: string,
): Promise<Map<string, SkillEntry>> {
  const reverted = new Map<string, SkillEntry>();
  for (const revision of await listShrunkRevisions(file, cwd)) {
    for (const [name, earlier] of listEntries(revision.lockfile)) {
      for (const env of Object.keys(earlier.pins)) {
        const current = reverted.get(name) ?? findEntry(lockfile, name) ?? createEntry(earlier.id);
        const isSameSkill = current.id === undefined || earlier.id === undefined || current.id === earlier.id;
        const restored = isSameSkill && restoreRevertedMoves(current, earlier, env, revision);
        if (restored) reverted.set(name, restored);
      }
    }
  }
  return reverted;
}

/**
 * Returns `current` with the moves that a revert removed from `earlier`, followed by a rollback of those moves. Returns
 * undefined unless `earlier` ends with a release to `env` that is newer than every move in `current`.
 */
function restoreRevertedMoves(
  current: SkillEntry,
  earlier: SkillEntry,
  env: string,
  { by, message }: Revision,
): SkillEntry | undefined {
  const lastRemainingMove = listMoves(current, env).at(-1);
  const removedMoves = listMoves(earlier, env).filter(
    (move) => !lastRemainingMove || compareMoves(move, lastRemainingMove) > 0,
  );
  const lastRemovedMove = removedMoves.findLast(didMovePin);
  const pin = current.pins[env];
  const pinnedId = pin?.version ?? null;
  if (
    !lastRemovedMove?.to ||
    ["rollback", "import"].includes(lastRemovedMove.action) ||
    lastRemovedMove.to === pinnedId
  ) {
    return undefined;
  }

  // Every checkout must derive the same move, so that a merge lists it once.
  const at = new Date(Date.parse(removedMoves.at(-1)?.at ?? lastRemovedMove.at) + 1).toISOString();
  const auditFields = { at, release: computeFingerprint([lastRemovedMove.release, "revert"]).slice(0, 8), by, message };
  const removedIds = removedMoves.flatMap(({ to }) => (to === null || to === pinnedId ? [] : to));
  const rolledBack = [...new Set([...removedIds, ...listRollbackMarkers(current, env)])];
  const otherMarkers = rolledBack.filter((marker) => marker !== lastRemovedMove.to);
  const rollback: Move = {
    ...auditFields,
    env,
    action: "rollback",
    from: lastRemovedMove.to,
    to: pinnedId,
    held: true,
    ...(!pin && otherMarkers.length > 0 && { rolledBack: otherMarkers }),
  };
  const entry = withPin(restoreVersions(current, earlier, removedIds), env, pin && { ...pin, rolledBack });
  return withLog(withHold(entry, env, auditFields), [...(entry.log ?? []), ...removedMoves, rollback]);
}

function restoreVersions(current: SkillEntry, earlier: SkillEntry, ids: readonly string[]): SkillEntry {
  const missing = earlier.versions.filter(({ id }) => ids.includes(id) && !findVersion(current, id));
  return missing.reduce<SkillEntry>(addVersion, { ...(earlier.id && { id: earlier.id }), ...current });
}
