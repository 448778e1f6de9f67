import { isDeepStrictEqual } from "node:util";
import { createEntry, getVersionRef, movePin, removePin } from "../../lockfile/entry.js";
import { endsWithRollback } from "../../lockfile/log.js";
import {
  addPartVersion,
  diffMembership,
  getMembers,
  getPinnedValue,
  type PartValue,
  parseBuiltIn,
  parsePartName,
} from "../../lockfile/parts.js";
import { listPluginSnapshotChanges, type PluginSnapshot } from "../../lockfile/plugin-snapshot.js";
import type { Lockfile, SkillEntry } from "../../lockfile/schema.js";
import { getPinChangeHoldFields, type PinChange, planPin } from "../pins/change.js";
import type { RollbackFinder } from "../pins/other-rollbacks.js";

/** The value that a routine release proposes for one set, plugin or marketplace. */
export interface PartRequest {
  part: string;
  /** `lockfile` has the release's skill pins. A `value` of undefined removes the part. */
  resolve(lockfile: Lockfile): { value: PartValue | undefined; missing?: string[] };
}

export interface PlannedPart {
  change: PinChange;
  /** The entry with the move applied. */
  entry: SkillEntry;
}

export interface PartPlanContext {
  env: string;
  /** The lockfile before the release moved any pin. */
  before: Lockfile;
  /** The lockfile with the release's skill pins. */
  after: Lockfile;
  findRollback: RollbackFinder;
}

/** Computes the change that a `PartRequest` makes to its part. Has no side effects. */
export function planPart({ part, resolve }: PartRequest, context: PartPlanContext): PlannedPart {
  const { env, after, findRollback } = context;
  const currentEntry = after.parts.get(part) ?? createEntry();
  const pinnedId = currentEntry.pins[env]?.version;
  const pinnedValue = getPinnedValue(currentEntry, env);
  const { value, missing = [] } = resolve(after);
  const from = pinnedId === undefined ? null : getVersionRef(currentEntry, pinnedId);
  const baseChange = { skill: part, env, from, ...getPinChangeHoldFields(currentEntry, env) };
  // While a member has no pin, the part stays unchanged, so that no application receives an incomplete change.
  if (missing.length > 0)
    return { change: { ...baseChange, outcome: "unchanged", to: from, missing }, entry: currentEntry };

  const details = listPartChanges(part, pinnedValue, value);
  if (value === undefined) {
    const outcome = !from ? "unchanged" : baseChange.hold ? "held" : "removed";
    return { change: { ...baseChange, outcome, to: null, details }, entry: removePin(currentEntry, env) };
  }
  const { entry, version } = addPartVersion(currentEntry, value, new Date().toISOString());
  // Rolling back a skill's first release also rolls back the versions of the parts that listed it. When the skill is
  // pinned again, the request is marked `explicit`, so that those rolled-back versions are not blocked.
  const explicit = !baseChange.hold && addsFirstPins(pinnedValue, value, context);
  const change = planPin({ skill: part, entry, env, version, explicit, rolledBackIn: findRollback(part, version) });
  return { change: { ...change, details }, entry: movePin(entry, env, version.id) };
}

/**
 * Whether `from` and `to` differ only in member skills that had no pin before the release, and the release pins at
 * least one of those skills.
 */
export function addsFirstPins(
  from: PartValue | undefined,
  to: PartValue | undefined,
  { env, before, after }: Pick<PartPlanContext, "env" | "before" | "after">,
): boolean {
  const members = diffMembership(from, to) ?? [];
  const hasPin = ({ skills }: Lockfile, skill: string) => skills.get(skill)?.pins[env] !== undefined;
  return members.every((skill) => !hasPin(before, skill)) && members.some((skill) => hasPin(after, skill));
}

/** Returns the members of `value` that have no pin in `env`, except those withdrawn by a rollback. */
export function findUnpinnedMembers({ skills }: Lockfile, env: string, value: PartValue | undefined): string[] {
  return getMembers(value).filter(
    (member) => !parseBuiltIn(member) && !skills.get(member)?.pins[env] && !endsWithRollback(skills.get(member), env),
  );
}

/**
 * Returns labels for the differences between `from` and `to`, such as `+tea`, `files` or `anthropic:xlsx@20251013 →
 * 20260115`.
 */
export function listPartChanges(part: string, from: PartValue | undefined, to: PartValue | undefined): string[] {
  const kind = parsePartName(part)?.kind;
  if (kind === "set" || !from || !to) return listMemberChanges(getMembers(from), getMembers(to));
  if (kind === "plugin") return listPluginSnapshotChanges(from as PluginSnapshot, to as PluginSnapshot);
  return Object.keys({ ...from, ...to }).filter((key) => !isDeepStrictEqual(from[key], to[key]));
}

function listMemberChanges(from: readonly string[], to: readonly string[]): string[] {
  const [fromSet, toSet] = [new Set(from), new Set(to)];
  const removedMembers = new Set(from.filter((member) => !toSet.has(member)));
  const additionLabels = to
    .filter((member) => !fromSet.has(member))
    .map((member) => {
      const builtIn = parseBuiltIn(member);
      const replacedMember =
        builtIn && [...removedMembers].find((removedMember) => parseBuiltIn(removedMember)?.name === builtIn.name);
      if (!replacedMember) return `+${member}`;
      removedMembers.delete(replacedMember);
      return `${replacedMember} → ${builtIn.version}`;
    });
  return [...additionLabels, ...[...removedMembers].map((member) => `-${member}`)];
}
