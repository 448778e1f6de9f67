import { memoizeByKey } from "../base/memoize.js";
import { compareText } from "../base/paths.js";
import { didMovePin, listMoves } from "./log.js";
import type { Hold, Move, Pin, SkillEntry, Version } from "./schema.js";
import { getVersionStore, omitPendingId, type Store } from "./store.js";

// Pure functions that query and edit one skill's lockfile entry.

export type NewVersion = Pick<Version, "id" | "digest" | "createdAt"> & Partial<Version>;

/**
 * A version as it appears in results. `number` is null if it is not recorded, and `id` is null if it is not yet
 * uploaded.
 */
export interface VersionRef {
  number: number | null;
  id: string | null;
}

export function getVersionRef(entry: SkillEntry | undefined, id: string): VersionRef {
  return { number: findVersion(entry, id)?.number ?? null, id: omitPendingId(id) };
}

export function toVersionRef({ number, id }: { number?: number; id: string }): VersionRef {
  return { number: number ?? null, id };
}

/**
 * Resolves the `from` or `to` of a logged move. A pruned version is logged as a label such as `v3`, so it has no id.
 */
export function resolveLoggedVersion(entry: SkillEntry, idOrLabel: string | null): VersionRef | null {
  if (idOrLabel === null) return null;
  return /^v\d+$/.test(idOrLabel) ? { number: Number(idOrLabel.slice(1)), id: null } : getVersionRef(entry, idOrLabel);
}

export function formatVersionLabel({ number, id }: Partial<VersionRef>): string {
  return number ? `v${number}` : (id ?? "none");
}

export function compareCreatedAt(a: { createdAt: string }, b: { createdAt: string }): number {
  // The string comparison breaks ties: API timestamps have microseconds, which `Date` truncates.
  return Date.parse(a.createdAt) - Date.parse(b.createdAt) || compareText(a.createdAt, b.createdAt);
}

export function createEntry(id?: string): SkillEntry {
  return { ...(id && { id }), pins: {}, versions: [] };
}

// A merge or an import looks up every version, so a linear scan would be quadratic.
// Edits copy the `versions` array, so a cached index is never stale.
const getVersionIndex = memoizeByKey(
  (versions: Version[]) => new Map(versions.toReversed().map((version) => [version.id, version])),
);

export function findVersion(entry: SkillEntry | undefined, id: string | undefined): Version | undefined {
  return entry && id !== undefined ? getVersionIndex(entry.versions).get(id) : undefined;
}

export function listStoreVersions(entry: SkillEntry | undefined, store: Store): Version[] {
  return entry?.versions.filter(({ id }) => getVersionStore(id) === store) ?? [];
}

/** The environments that pin an uploaded version. */
export function listApiEnvironments(entry: SkillEntry | undefined): string[] {
  return Object.entries(entry?.pins ?? {}).flatMap(([env, { version }]) =>
    getVersionStore(version) === "api" ? env : [],
  );
}

export function findNewestWithDigest(
  entry: SkillEntry | undefined,
  digest: string | null,
  store: Store,
): Version | undefined {
  const matches = listStoreVersions(entry, store).filter((version) => digest !== null && version.digest === digest);
  return matches.sort(compareCreatedAt).at(-1);
}

/** Given a version from another target, returns the version in `entry` that a promotion would reuse for it. */
export function findMatchingVersion(
  { id, digest, checksum }: Version,
  entry: SkillEntry | undefined,
): Version | undefined {
  const match = findNewestWithDigest(entry, digest, getVersionStore(id));
  return match && (match.checksum === undefined || checksum === undefined || match.checksum === checksum)
    ? match
    : undefined;
}

export function getPinnedVersion(entry: SkillEntry | undefined, env: string): Version | undefined {
  return findVersion(entry, entry?.pins[env]?.version);
}

/** Whether `env` pins a version with `content.digest` in `content.store`. */
export function isPinned(
  entry: SkillEntry | undefined,
  env: string,
  content: { digest: string; store: Store },
): boolean {
  const pinned = getPinnedVersion(entry, env);
  return pinned?.digest === content.digest && getVersionStore(pinned.id) === content.store;
}

/**
 * The environments whose pinned version is missing from `entry.versions`, as after a merge with a branch that pruned
 * it.
 */
export function findDanglingPins(entry: SkillEntry): string[] {
  return entry.versions.length === 0 ? [] : Object.keys(entry.pins).filter((env) => !getPinnedVersion(entry, env));
}

export function listPinningEnvironments(entry: SkillEntry, id: string): string[] {
  return Object.keys(entry.pins).filter((env) => entry.pins[env]?.version === id);
}

export function getHighestVersionNumber(entry: SkillEntry | undefined): number {
  return (entry?.versions ?? []).reduce((highest, { number }) => Math.max(highest, number), entry?.lastNumber ?? 0);
}

export function addVersion(entry: SkillEntry, version: NewVersion): SkillEntry {
  const { lastNumber: _, ...rest } = entry;
  return { ...rest, versions: [...entry.versions, { ...version, number: getHighestVersionNumber(entry) + 1 }] };
}

export function updateVersion(entry: SkillEntry, id: string, fields: Partial<Version>): SkillEntry {
  return {
    ...entry,
    versions: entry.versions.map((version) => (version.id === id ? { ...version, ...fields } : version)),
  };
}

export function replaceVersion(entry: SkillEntry, version: Version): SkillEntry {
  return { ...entry, versions: entry.versions.map((existing) => (existing.id === version.id ? version : existing)) };
}

/** Removes `ids` from every pin's `previous`, so that no rollback can return to them. The log keeps their labels. */
export function removeFromPinHistory(entry: SkillEntry, ids: ReadonlySet<string>): SkillEntry {
  const replaceIdWithLabel = (id: string | null) =>
    id !== null && ids.has(id) ? formatVersionLabel(getVersionRef(entry, id)) : id;
  const log = entry.log?.map((move) => ({
    ...move,
    from: replaceIdWithLabel(move.from),
    to: replaceIdWithLabel(move.to),
  }));
  const updated = mapPins(entry, (pin) => ({ ...pin, previous: pin.previous?.filter((id) => !ids.has(id)) }));
  return log ? { ...updated, log } : updated;
}

/** In `rolledBack`, a removed id is replaced by its digest, so that the same content stays blocked. */
export function removeVersions(entry: SkillEntry, ids: ReadonlySet<string>): SkillEntry {
  const replaceIdsWithDigests = <Item extends Pin | Move>(item: Item): Item => {
    const rolledBack = item.rolledBack?.flatMap((id) => (ids.has(id) ? (findVersion(entry, id)?.digest ?? []) : id));
    return rolledBack ? { ...item, rolledBack } : item;
  };
  const { log, ...updated } = mapPins(removeFromPinHistory(entry, ids), replaceIdsWithDigests);
  const pruned = {
    ...updated,
    ...(log && { log: log.map(replaceIdsWithDigests) }),
    versions: entry.versions.filter(({ id }) => !ids.has(id)),
  };
  return getHighestVersionNumber(pruned) < getHighestVersionNumber(entry)
    ? { ...pruned, lastNumber: getHighestVersionNumber(entry) }
    : pruned;
}

export function movePin(entry: SkillEntry, env: string, id: string): SkillEntry {
  const currentPin = entry.pins[env];
  if (currentPin?.version === id) return entry;
  const previous = currentPin ? [currentPin.version, ...(currentPin.previous ?? [])] : [];
  const digest = findVersion(entry, id)?.digest ?? null;
  const rolledBack = listRollbackMarkers(entry, env).filter(
    (marker) => !matchesRollbackMarker(entry, marker, { id, digest }),
  );
  return { ...entry, pins: { ...entry.pins, [env]: { ...currentPin, version: id, previous, rolledBack } } };
}

export function removePin(entry: SkillEntry, env: string): SkillEntry {
  const { [env]: _, ...pins } = entry.pins;
  return { ...entry, pins };
}

export function withPin(entry: SkillEntry, env: string, pin: Pin | undefined): SkillEntry {
  return pin ? { ...entry, pins: { ...entry.pins, [env]: pin } } : removePin(entry, env);
}

export function withHold(entry: SkillEntry, env: string, hold: Hold | undefined): SkillEntry {
  const { holds: { [env]: _, ...otherHolds } = {}, ...rest } = entry;
  const holds = hold ? { ...otherHolds, [env]: hold } : otherHolds;
  return Object.keys(holds).length > 0 ? { ...rest, holds } : rest;
}

/** Returns `pin` moved back by one release, or undefined if it has no history. Rolled-back versions are skipped. */
export function computeRollbackPin(pin: Pin): Pin | undefined {
  const rolledBack = [pin.version, ...(pin.rolledBack ?? [])];
  const [version, ...previous] = (pin.previous ?? []).filter((id) => !rolledBack.includes(id));
  return version === undefined ? undefined : { ...pin, version, previous, rolledBack };
}

/** Whether `env` has rolled back `content`, matched by id or by digest. */
export function wasRolledBack(entry: SkillEntry | undefined, env: string, content: VersionIdentity): boolean {
  return (
    entry !== undefined &&
    listRollbackMarkers(entry, env).some((marker) => matchesRollbackMarker(entry, marker, content))
  );
}

/** The first environment that has rolled back `content`. */
export function findRollbackEnvironment(entry: SkillEntry | undefined, content: VersionIdentity): string | undefined {
  const environments = new Set([...Object.keys(entry?.pins ?? {}), ...(entry?.log ?? []).map(({ env }) => env)]);
  return [...environments].find((env) => wasRolledBack(entry, env, content));
}

/** The versions whose rollback left an environment with no pin. Only the log records these rollbacks. */
export function listWithdrawnVersions(entry: SkillEntry): string[] {
  const environments = new Set(entry.log?.map(({ env }) => env));
  return [...environments].filter((env) => !entry.pins[env]).flatMap((env) => findWithdrawnVersion(entry, env) ?? []);
}

/** A marker is the id of a version that `env` rolled back, or its digest if the version has been pruned. */
export function listRollbackMarkers(entry: SkillEntry, env: string): string[] {
  const pin = entry.pins[env];
  if (pin) return pin.rolledBack ?? [];
  const withdrawnId = findWithdrawnVersion(entry, env);
  const earlierMarkers = listMoves(entry, env).findLast(didMovePin)?.rolledBack ?? [];
  return withdrawnId === undefined ? earlierMarkers : [withdrawnId, ...earlierMarkers];
}

function findWithdrawnVersion(entry: SkillEntry, env: string): string | undefined {
  const lastMove = listMoves(entry, env).findLast(didMovePin);
  return lastMove?.action === "rollback" ? (lastMove.from ?? undefined) : undefined;
}

export type VersionIdentity = { id?: string; digest: string | null };

function matchesRollbackMarker(entry: SkillEntry, marker: string, { id, digest }: VersionIdentity): boolean {
  return marker === id || (digest !== null && digest === (findVersion(entry, marker)?.digest ?? marker));
}

function mapPins(entry: SkillEntry, transform: (pin: Pin) => Pin): SkillEntry {
  return { ...entry, pins: Object.fromEntries(Object.entries(entry.pins).map(([env, pin]) => [env, transform(pin)])) };
}
