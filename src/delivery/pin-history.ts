// Reconstructs an environment's earlier pins from the lockfile, to identify what an earlier command delivered.

import { basename, dirname } from "node:path";
import { computeFingerprint } from "../base/fingerprint.js";
import { findRepositoryRoot, runGit } from "../base/git.js";
import { groupBy } from "../base/groups.js";
import { compareMoves, didMovePin, findLatestTimestamp, listMoves } from "../lockfile/log.js";
import { listEntries } from "../lockfile/parts.js";
import type { Lockfile, Move, SkillEntry } from "../lockfile/schema.js";

const MAX_COMMITS_SEARCHED = 50;

/** Version ids by skill name or part name. */
export type PinState = ReadonlyMap<string, string>;

/** Returns whether `env` pins `versionId`, or pinned it earlier. */
export function wasPinned(entry: SkillEntry | undefined, env: string, versionId: string): boolean {
  const { version, previous = [], rolledBack = [] } = entry?.pins[env] ?? {};
  const loggedIds = listMoves(entry, env).flatMap(({ from, to }) => [from, to]);
  return [version, ...previous, ...rolledBack, ...loggedIds].includes(versionId);
}

/** Returns the moves that changed a pin of a skill or part in `env`. */
function listPinMoves(lockfile: Lockfile, env: string): (Move & { name: string })[] {
  return listEntries(lockfile).flatMap(([name, entry]) =>
    listMoves(entry, env)
      .filter(didMovePin)
      .map((move) => ({ ...move, name })),
  );
}

/** Yields the current pins of `env`, then its pins before each logged release, newest first. The oldest has no `releasedAt`. */
export function* iteratePinStates(lockfile: Lockfile, env: string): Generator<{ pins: PinState; releasedAt?: string }> {
  const pins = new Map(
    listEntries(lockfile).flatMap(([name, entry]) => (entry.pins[env] ? [[name, entry.pins[env].version]] : [])),
  );
  const moves = listPinMoves(lockfile, env).sort(compareMoves).reverse();
  for (const releaseMoves of groupBy(moves, ({ release }) => release).values()) {
    yield { pins: new Map(pins), releasedAt: releaseMoves[0].at };
    for (const { name, from } of releaseMoves) {
      if (from === null) pins.delete(name);
      else pins.set(name, from);
    }
  }
  yield { pins };
}

/** Returns the version ids that `env` pinned in the last commits of the lockfile `file`. */
export async function listCommittedPins(file: string, env: string): Promise<Set<string>> {
  if (findRepositoryRoot(dirname(file)) === undefined) return new Set();
  const options = [`-${MAX_COMMITS_SEARCHED}`, "--patch", "--unified=0", "--format=", "--no-color", "--no-ext-diff"];
  const patches = (await runGit(dirname(file), "log", ...options, "--", basename(file))) ?? "";
  const pinLines = patches.matchAll(new RegExp(`^[+-] +"${env}": \\{ "version": "([^"]+)"`, "gm"));
  return new Set(Array.from(pinLines, ([, id = ""]) => id));
}

/** Hashes `versionId` to 8 characters, so that hundreds of ids fit in the release notes. */
export function toShortId(versionId: string): string {
  return computeFingerprint(versionId).slice(0, 8);
}

/** Returns false if either time is undefined. */
export function isLater(time: string | undefined, otherTime: string | undefined): boolean {
  return time !== undefined && otherTime !== undefined && Date.parse(time) > Date.parse(otherTime);
}

/** Returns the time of the last pin move in `env`, optionally restricted to `skills`. */
export function getLastMoveTime(lockfile: Lockfile, env: string, skills?: readonly string[]): string | undefined {
  const moves = listPinMoves(lockfile, env).filter(({ name }) => skills?.includes(name) ?? true);
  return findLatestTimestamp(moves.map(({ at }) => at));
}

/** Whether the short ids in `pins` came from this lockfile. One match is enough, because versions can be pruned. */
export function hasAnyVersion({ skills }: Lockfile, pins: readonly string[]): boolean {
  const knownIds = new Set([...skills.values()].flatMap(({ versions }) => versions.map(({ id }) => toShortId(id))));
  return pins.length === 0 || pins.some((pin) => knownIds.has(pin));
}

interface PinsQuery {
  env: string;
  /** The plugin's current skills. */
  skills: readonly string[];
  pins: readonly string[];
  since: string | undefined;
}

/** Whether a release after `since` left the plugin's skills at exactly `pins`. */
export function wasPinnedSince(lockfile: Lockfile, { env, skills, pins, since }: PinsQuery): boolean {
  const getShortIds = (ids: (string | undefined)[]) => ids.flatMap((id) => (id ? toShortId(id) : []));
  for (const { pins: state, releasedAt } of iteratePinStates(lockfile, env)) {
    if (releasedAt === undefined || (since !== undefined && !isLater(releasedAt, since))) break;
    const allIds = getShortIds([...state.values()]);
    const pluginIds = getShortIds(skills.map((skill) => state.get(skill)));
    if (pins.every((pin) => allIds.includes(pin)) && pluginIds.every((pin) => pins.includes(pin))) return true;
  }
  return false;
}
