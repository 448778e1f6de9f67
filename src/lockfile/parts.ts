// A part is a set, a plugin or a marketplace. The lockfile stores it in the same form as a skill, under a name such as
// `set:finance`, and each of its versions carries a `value`. Pins, holds, the log and merging are therefore shared.

import * as v from "valibot";
import { computeFingerprint } from "../base/fingerprint.js";
import { addVersion, createEntry, findVersion, getPinnedVersion } from "./entry.js";
import { didMovePin, listMoves } from "./log.js";
import { MarketplaceSnapshot, PluginSnapshot } from "./plugin-snapshot.js";
import type { Lockfile, SkillEntry, Version } from "./schema.js";

/** `skills` holds skill names, and Anthropic's skills in the form `anthropic:xlsx@20251013`. */
const SetValue = v.looseObject({ skills: v.array(v.string()) });

export const PART_SCHEMAS = { set: SetValue, plugin: PluginSnapshot, marketplace: MarketplaceSnapshot };

export type PartKind = keyof typeof PART_SCHEMAS;
export type PartValue<Kind extends PartKind = PartKind> = v.InferOutput<(typeof PART_SCHEMAS)[Kind]>;

const BUILT_IN_PREFIX = "anthropic:";

export function formatPartName(kind: PartKind, name: string): string {
  return `${kind}:${name}`;
}

/** Returns undefined for a skill name, which cannot contain a colon. */
export function parsePartName(part: string): { kind: PartKind; name: string } | undefined {
  const [, kind, name] = /^(set|plugin|marketplace):(.+)$/.exec(part) ?? [];
  return name === undefined ? undefined : { kind: kind as PartKind, name };
}

export function isPartName(name: string): boolean {
  return parsePartName(name) !== undefined;
}

/** Returns undefined unless the set member is one of Anthropic's skills. */
export function parseBuiltIn(member: string): { name: string; version: string } | undefined {
  const [name = "", version = ""] = member.slice(BUILT_IN_PREFIX.length).split("@");
  return member.startsWith(BUILT_IN_PREFIX) ? { name, version } : undefined;
}

/** `parseLockfile` has validated each value against the schema of its kind. */
export function getPartValue<Kind extends PartKind = PartKind>(version: Version | undefined) {
  return version?.value as PartValue<Kind> | undefined;
}

export function getPinnedValue<Kind extends PartKind = PartKind>(entry: SkillEntry | undefined, env: string) {
  return getPartValue<Kind>(getPinnedVersion(entry, env));
}

export function getMembers(value: PartValue | null | undefined): string[] {
  return value && "skills" in value && Array.isArray(value.skills) ? value.skills : [];
}

/** Returns the entry with a version for `value`. An existing version with the same digest is reused. */
export function addPartVersion(
  entry: SkillEntry | undefined,
  value: PartValue,
  createdAt: string,
): { entry: SkillEntry; version: Version } {
  const hash = computeFingerprint(omitProvenance(value));
  const id = `part_${hash.slice(0, 24)}`;
  const existing = findVersion(entry, id);
  if (entry && existing) return { entry, version: existing };
  const added = addVersion(entry ?? createEntry(), { id, digest: `sha256:${hash}`, createdAt, value });
  return { entry: added, version: added.versions.at(-1) as Version };
}

/** The skills that only one of the values lists, or undefined if the values also differ in anything else. */
export function diffMembership(a: PartValue | undefined, b: PartValue | undefined): string[] | undefined {
  const hashOtherFields = (value: PartValue | undefined) => {
    const { skills: _, requiredSkills: __, skillPaths: ___, ...fields } = omitProvenance(value ?? {});
    return computeFingerprint([fields, getMembers(value).filter(parseBuiltIn)]);
  };
  if (hashOtherFields(a) !== hashOtherFields(b)) return undefined;
  const [membersOfA, membersOfB] = [new Set(getMembers(a)), new Set(getMembers(b))];
  return [...membersOfA, ...membersOfB].filter((member) => membersOfA.has(member) !== membersOfB.has(member));
}

/** Removes `files.commit` and `files.createdAt`, so that the same plugin files have the same hash in any commit. */
function omitProvenance(value: Record<string, unknown>): Record<string, unknown> {
  return value.files ? { ...value, files: { ...value.files, commit: undefined, createdAt: undefined } } : value;
}

type Entries = Pick<Lockfile, "skills" | "parts">;

/** `name` is a skill name or a part name. */
export function findEntry({ skills, parts }: Entries, name: string): SkillEntry | undefined {
  return (isPartName(name) ? parts : skills).get(name);
}

/** The entries of all skills, then of all parts. */
export function listEntries({ skills, parts }: Entries): [name: string, entry: SkillEntry][] {
  return [...skills, ...parts];
}

/** The environments that have a pin or a logged move. */
export function listEnvironments(lockfile: Entries): Set<string> {
  return new Set(
    listEntries(lockfile).flatMap(([, { pins, log = [] }]) => [...Object.keys(pins), ...log.map(({ env }) => env)]),
  );
}

/**
 * Whether `env` has releases from before plugins were recorded in the lockfile. If so, a plugin may have been released
 * even though it has no entry in `parts`.
 */
export function hasUnrecordedPlugins(lockfile: Lockfile, env: string): boolean {
  return !lockfile.pluginsRecorded && listEnvironments(lockfile).has(env);
}

/** The members of each set in `env`, without the skills that have no pin there. Empty sets are omitted. */
export function getReleasedSets(lockfile: Entries, env: string): Map<string, string[]> {
  const isMounted = (member: string) => parseBuiltIn(member) || lockfile.skills.get(member)?.pins[env];
  const sets = [...collectValues(lockfile, "set", (entry) => getPinnedValue<"set">(entry, env))];
  const mountedSets = sets.map(([name, { skills }]) => [name, skills.filter(isMounted)] as const);
  return new Map(mountedSets.filter(([, members]) => members.length > 0));
}

export function getReleasedPlugins(lockfile: Entries, env: string): Map<string, PartValue<"plugin">> {
  return collectValues(lockfile, "plugin", (entry) => getPinnedValue<"plugin">(entry, env));
}

/** The last snapshot of each plugin that `env` once pinned and no longer does. */
export function getWithdrawnPlugins(lockfile: Entries, env: string): Map<string, PartValue<"plugin">> {
  return collectValues(lockfile, "plugin", (entry) => getWithdrawnValue<"plugin">(entry, env));
}

/** Falls back to a withdrawn marketplace, because its users must receive the removal of its plugins. */
export function getReleasedMarketplace(lockfile: Entries, env: string): PartValue<"marketplace"> | undefined {
  const [marketplace] = [getPinnedValue<"marketplace">, getWithdrawnValue<"marketplace">].flatMap((getValue) => [
    ...collectValues(lockfile, "marketplace", (entry) => getValue(entry, env)).values(),
  ]);
  return marketplace;
}

function getWithdrawnValue<Kind extends PartKind>(entry: SkillEntry, env: string): PartValue<Kind> | undefined {
  const lastId = entry.pins[env] ? undefined : listMoves(entry, env).findLast(didMovePin)?.from;
  return getPartValue<Kind>(findVersion(entry, lastId ?? undefined));
}

function collectValues<Value>(
  { parts }: Entries,
  kind: PartKind,
  getValue: (entry: SkillEntry) => Value | undefined,
): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const [part, entry] of parts) {
    const parsed = parsePartName(part);
    const value = parsed?.kind === kind ? getValue(entry) : undefined;
    if (parsed && value !== undefined) values.set(parsed.name, value);
  }
  return values;
}
