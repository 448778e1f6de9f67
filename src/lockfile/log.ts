import { groupBy } from "../base/groups.js";
import { compareText } from "../base/paths.js";
import type { Move, SkillEntry, Version } from "./schema.js";

// Queries and updates the move log of a lockfile entry.

/** The limit applies per skill and environment, so that releases to one environment do not evict another's history. */
export const MAX_LOGGED_MOVES = 25;

/** Returns milliseconds since the epoch. A missing or invalid `timestamp` is 0, so that it sorts first. */
export function parseTimestamp(timestamp: string | undefined): number {
  return Date.parse(timestamp ?? "") || 0;
}

export function compareMoves(a: Move, b: Move): number {
  return Date.parse(a.at) - Date.parse(b.at) || compareText(`${a.release} ${a.env}`, `${b.release} ${b.env}`);
}

/** The logged moves in `env`, oldest first. */
export function listMoves(entry: SkillEntry | undefined, env: string): Move[] {
  return (entry?.log ?? []).filter((move) => move.env === env);
}

/** Returns `entry` with `moves` as its log, sorted and truncated to `MAX_LOGGED_MOVES` per environment. */
export function withLog(entry: SkillEntry, moves: readonly Move[]): SkillEntry {
  if (moves.length === 0 && entry.log === undefined) return entry;
  const sortedMoves = moves.toSorted(compareMoves);
  const droppedMoves = [...groupBy(sortedMoves, ({ env }) => env).values()].flatMap((environmentMoves) =>
    environmentMoves.slice(0, -MAX_LOGGED_MOVES),
  );
  const updateUnpinnedAt = (version: Version) => {
    const unpinnedAt = findLastUnpinnedAt(version, droppedMoves);
    return unpinnedAt === version.unpinnedAt ? version : { ...version, unpinnedAt };
  };
  const versions = droppedMoves.length === 0 ? entry.versions : entry.versions.map(updateUnpinnedAt);
  return { ...entry, versions, log: sortedMoves.filter((move) => !droppedMoves.includes(move)) };
}

/** When a pin last moved away from the version, or undefined if that is not recorded. */
export function findLastUnpinnedAt({ id, unpinnedAt }: Version, moves: readonly Move[] = []): string | undefined {
  return findLatestTimestamp([
    unpinnedAt,
    ...moves.filter(({ from, to }) => from === id && to !== id).map(({ at }) => at),
  ]);
}

export function findLatestTimestamp(timestamps: (string | undefined)[]): string | undefined {
  return timestamps
    .filter((timestamp) => timestamp !== undefined)
    .sort((a, b) => Date.parse(a) - Date.parse(b))
    .at(-1);
}

/** False for a move that only changed a hold, and for a move that a merge overrode. */
export function didMovePin({ from, to, overridden }: Move): boolean {
  return from !== to && !overridden;
}

/** The moves of a pin that no rollback has undone, oldest first. */
export function listActiveMoves(entry: SkillEntry, env: string): Move[] {
  const activeMoves: Move[] = [];
  for (const move of listMoves(entry, env).filter(didMovePin)) {
    if (move.action !== "rollback") activeMoves.push(move);
    else activeMoves.length = activeMoves.findLastIndex(({ to }) => to === move.to) + 1;
  }
  return activeMoves;
}

/** Whether `env` has never had a pin for this entry. */
export function isUnreleased(entry: SkillEntry | undefined, env: string): boolean {
  return !entry?.pins[env] && !listMoves(entry, env).some(didMovePin);
}

/** Whether the last move of the pin in `env` was a rollback. */
export function endsWithRollback(entry: SkillEntry | undefined, env: string): boolean {
  return listMoves(entry, env).findLast(didMovePin)?.action === "rollback";
}
