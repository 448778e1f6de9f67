import { isDeepStrictEqual } from "node:util";
import { compareText } from "../base/paths.js";
import { type AgentRecord, type AgentRecords, findAgentRecord } from "./agents.js";
import {
  compareCreatedAt,
  findVersion,
  formatVersionLabel,
  getHighestVersionNumber,
  getVersionRef,
  removeVersions,
  withHold,
  withPin,
} from "./entry.js";
import { findLatestTimestamp, parseTimestamp, withLog } from "./log.js";
import {
  BOTH_SIDES,
  getEnvironmentState,
  type MergeSide,
  mapSides,
  mergeEnvironment,
  rebaseSetChanges,
  resolveWithSide,
  type Sides,
} from "./merge-pins.js";
import { parsePartName } from "./parts.js";
import type { Lockfile, PluginRecord, SkillEntry, Version } from "./schema.js";
import { addOutcomes } from "./test-outcomes.js";

export interface Renumbering {
  skill: string;
  id: string;
  from: number;
  to: number;
}

export interface MergeResult {
  lockfile: Lockfile;
  renumbered: Renumbering[];
  /** The conflicts that the user must resolve. In `lockfile`, they are resolved in favor of the preferred side. */
  conflicts: string[];
}

export function mergeLockfiles(sides: Sides<Lockfile>, prefer: MergeSide): MergeResult {
  const { ours, theirs } = sides;
  const conflicts: string[] = [];
  const renumbered: Renumbering[] = [];
  const mergeSection = (section: "skills" | "parts") => {
    const merged = new Map<string, SkillEntry>();
    for (const name of new Set([...ours[section].keys(), ...theirs[section].keys()])) {
      const entries = mapSides(sides, (lockfile) => lockfile[section].get(name));
      const entry = mergeEntry(name, entries, prefer, conflicts);
      if (!entry) continue;
      merged.set(name, entry);
      for (const { id, number: to } of entry.versions) {
        const from = [entries.ours, entries.theirs]
          .map((side) => findVersion(side, id)?.number ?? to)
          .find((number) => number !== to);
        if (from !== undefined) renumbered.push({ skill: name, id, from, to });
      }
    }
    return merged;
  };
  return {
    lockfile: {
      workspaceId: ours.workspaceId ?? theirs.workspaceId,
      plugins: mergePlugins(ours.plugins, theirs.plugins),
      agents: mergeAgents(sides),
      pluginsRecorded: ours.pluginsRecorded ?? theirs.pluginsRecorded,
      skills: mergeSection("skills"),
      parts: mergeSection("parts"),
      unknownFields: { ...theirs.unknownFields, ...ours.unknownFields },
    },
    renumbered,
    conflicts,
  };
}

function mergeEntry(name: string, sides: Sides<SkillEntry | undefined>, prefer: MergeSide, conflicts: string[]) {
  const { ours, theirs, base } = sides;
  // A skill that was stored only in git has no id until one side uploads it.
  const hasNewId = base?.id === undefined && (ours?.id === undefined || theirs?.id === undefined);
  if (ours && theirs && (ours.id === theirs.id || hasNewId)) {
    const isBaseSameSkill = base?.id === undefined || base.id === ours.id;
    const entries = { ours, theirs, base: isBaseSameSkill ? base : undefined };
    const isSet = parsePartName(name)?.kind === "set";
    return mergeSameSkill(name, isSet ? rebaseSetChanges(entries) : entries, prefer, conflicts);
  }
  if (isDeepStrictEqual(base, ours)) return theirs;
  if (isDeepStrictEqual(base, theirs)) return ours;
  conflicts.push(
    ours && theirs
      ? `${name} has two ids: ours is ${ours.id ?? "none"}, theirs is ${theirs.id ?? "none"}`
      : `${name} was deleted on ${ours ? "their" : "our"} side, and changed on the other`,
  );
  return sides[prefer];
}

function mergeSameSkill(name: string, sides: Sides<SkillEntry>, prefer: MergeSide, conflicts: string[]): SkillEntry {
  const { ours, theirs, base } = sides;
  const isPruned = (id: string) => !(findVersion(ours, id) && findVersion(theirs, id));
  const pruned = (base?.versions ?? []).filter(({ id }) => isPruned(id));

  // Pruning is not a pin move, so the pruned versions are removed from all sides before the pins are compared.
  const prunedSides = mapSides(sides, (entry) => removeVersions(entry, new Set(pruned.map(({ id }) => id))));
  const states = listEntryEnvironments(sides).map((env) => {
    const environmentStates = mapSides(prunedSides, (entry) => getEnvironmentState(entry, env));
    const merged = mergeEnvironment(environmentStates, prefer);
    const isPinPruned = !merged.isConflict && pruned.some(({ id }) => id === merged.pin?.version);
    if (!merged.isConflict && !isPinPruned) return { env, ...merged };
    const conflictReason = isPinPruned
      ? "is pinned to a version that the other side pruned"
      : "was moved on both sides";
    conflicts.push(
      `${name} in ${env} ${conflictReason}: ours has ${formatPinLabel(ours, env)}, theirs has ${formatPinLabel(theirs, env)}`,
    );
    return { env, ...resolveWithSide(environmentStates, prefer) };
  });

  const pinnedIds = new Set(states.map(({ pin }) => pin?.version));
  const removedIds = new Set(pruned.map(({ id }) => id).filter((id) => !pinnedIds.has(id)));
  const remainingVersions = mergeVersionsById(concatVersions(name, sides, prefer, conflicts))
    .filter(({ id }) => !removedIds.has(id))
    .map((version) => omitWithdrawnPass(version, sides));
  const retiredNumbers = new Set([...pruned.map(({ number }) => number), ours.lastNumber ?? 0, theirs.lastNumber ?? 0]);
  const { lastNumber: _, ...fields } = { ...theirs, ...ours };
  let entry: SkillEntry = { ...fields, versions: renumberVersions(remainingVersions, retiredNumbers) };
  for (const { env, pin, hold } of states) entry = withHold(withPin(entry, env, pin), env, hold);
  entry = withLog(
    entry,
    states.flatMap(({ moves }) => moves),
  );
  const highestVersionNumber = Math.max(getHighestVersionNumber(ours), getHighestVersionNumber(theirs));
  return getHighestVersionNumber(entry) < highestVersionNumber ? { ...entry, lastNumber: highestVersionNumber } : entry;
}

/**
 * Returns the versions of both sides. If the sides record one upload with different Claude Code keys, as when both
 * changed only those keys, reports a conflict and keeps the version of the `prefer` side.
 */
function concatVersions(name: string, sides: Sides<SkillEntry>, prefer: MergeSide, conflicts: string[]): Version[] {
  const conflictingVersions = sides.ours.versions.filter(({ id, digest, claudeCodeKeys }) => {
    const theirVersion = findVersion(sides.theirs, id);
    return (
      digest !== null &&
      theirVersion?.digest &&
      theirVersion.digest !== digest &&
      (claudeCodeKeys ?? theirVersion.claudeCodeKeys)
    );
  });
  for (const { id } of conflictingVersions) conflicts.push(`${name} ${id} has different Claude Code keys on each side`);
  return BOTH_SIDES.flatMap((side) =>
    sides[side].versions.filter(
      ({ id }) => side === prefer || !conflictingVersions.some((version) => version.id === id),
    ),
  );
}

function listEntryEnvironments(sides: Sides<SkillEntry>): string[] {
  const listEnvironmentNames = ({ pins, holds, log = [] }: SkillEntry) => [
    ...Object.keys({ ...pins, ...holds }),
    ...log.map(({ env }) => env),
  ];
  return [...new Set(BOTH_SIDES.flatMap((side) => listEnvironmentNames(sides[side])))];
}

/**
 * Removes `version.tests` if the base had that pass and either side removed it. skillkit 0.1.0 records a failure only
 * by removing `tests`, so the merge must not restore the pass from the other side.
 */
function omitWithdrawnPass(version: Version, { ours, theirs, base }: Sides<SkillEntry>): Version {
  const { tests, ...rest } = version;
  const isInBase = tests !== undefined && isDeepStrictEqual(findVersion(base, version.id)?.tests, tests);
  const isWithdrawn = [ours, theirs]
    .map((side) => findVersion(side, version.id))
    .some((sideVersion) => sideVersion && !sideVersion.tests);
  return isInBase && isWithdrawn ? rest : version;
}

function formatPinLabel(entry: SkillEntry, env: string): string {
  const id = entry.pins[env]?.version;
  return id === undefined ? "no pin" : `${formatVersionLabel(getVersionRef(entry, id))} (${id})`;
}

/** Combines the records that share an id, since each side may have fields that the other is missing. */
function mergeVersionsById(versions: Version[]): Version[] {
  const byId = new Map<string, Version>();
  for (const version of versions) {
    const existing = byId.get(version.id) ?? version;
    const number = Math.min(existing.number, version.number);
    const unpinnedAt = findLatestTimestamp([existing.unpinnedAt, version.unpinnedAt]);
    const merged = {
      ...version,
      ...existing,
      number,
      digest: existing.digest ?? version.digest,
      ...(unpinnedAt && { unpinnedAt }),
    };
    byId.set(version.id, addOutcomes({ ...merged, tests: existing.tests, failures: existing.failures }, version));
  }
  return [...byId.values()];
}

/**
 * Renumbers by creation time, starting at the first duplicate number. Numbers only increase, and skip `retiredNumbers`.
 */
function renumberVersions(versions: Version[], retiredNumbers: ReadonlySet<number>): Version[] {
  const sorted = versions.toSorted((a, b) => a.number - b.number);
  const collisionIndex = sorted.findIndex(({ number }, index) => sorted[index + 1]?.number === number);
  if (collisionIndex === -1) return sorted;
  let lastNumber = 0;
  const renumbered = sorted
    .slice(collisionIndex)
    .sort((a, b) => compareCreatedAt(a, b) || compareText(a.id, b.id))
    .map((version) => {
      lastNumber = Math.max(version.number, lastNumber + 1);
      while (lastNumber !== version.number && retiredNumbers.has(lastNumber)) lastNumber += 1;
      return { ...version, number: lastNumber };
    });
  return [...sorted.slice(0, collisionIndex), ...renumbered];
}

type PluginRecords = Record<string, PluginRecord>;

/** A record describes observed remote state, so the newer one wins regardless of the preferred side. */
function mergePlugins(ours: PluginRecords = {}, theirs: PluginRecords = {}): PluginRecords {
  const merged = new Map(Object.entries(ours));
  for (const [name, record] of Object.entries(theirs)) {
    const existing = merged.get(name);
    if (!existing || comparePluginRecords(record, existing) > 0) merged.set(name, record);
  }
  return Object.fromEntries(merged);
}

function comparePluginRecords(a: PluginRecord, b: PluginRecord): number {
  return (
    parseTimestamp(a.served?.updatedAt) - parseTimestamp(b.served?.updatedAt) ||
    parseTimestamp(a.served?.lastMove) - parseTimestamp(b.served?.lastMove) ||
    (a.unregistered?.length ?? 0) - (b.unregistered?.length ?? 0)
  );
}

/** A change or removal on one side wins. If both sides changed a record, the newer record wins. */
export function mergeAgents(sides: Sides<{ agents?: AgentRecords | undefined }>): AgentRecords {
  const agentIds = Object.keys({ ...sides.ours.agents, ...sides.theirs.agents });
  return Object.fromEntries(
    agentIds.flatMap((agentId) => {
      const { ours, theirs, base } = mapSides(sides, ({ agents }) => findAgentRecord(agents, agentId));
      const record = selectAgentRecord(ours, theirs, base);
      return record ? [[agentId, record]] : [];
    }),
  );
}

function selectAgentRecord(ours?: AgentRecord, theirs?: AgentRecord, base?: AgentRecord): AgentRecord | undefined {
  if (!ours || !theirs) return isDeepStrictEqual(ours ?? theirs, base) ? undefined : (ours ?? theirs);
  const order = theirs.version - ours.version || parseTimestamp(theirs.lastMove) - parseTimestamp(ours.lastMove);
  return order > 0 || (order === 0 && isDeepStrictEqual(ours, base)) ? theirs : ours;
}
