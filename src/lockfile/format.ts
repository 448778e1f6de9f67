import { compareText } from "../base/paths.js";
import { splitEntry } from "./git-skills.js";
import { deriveRuntimeSets, selectStoredParts } from "./runtime-sets.js";
import type { Lockfile, Pin, RecordedSets, SkillEntry } from "./schema.js";
import type { Store } from "./store.js";

// The order in which fields are written. Other fields follow these.
const HOLD_KEYS = ["at", "release", "by", "message"];
const MOVE_KEYS = ["at", "release", "env", "action", "from", "to", "held", "overridden", "by", "message"];
const VERSION_KEYS = [
  "number",
  "id",
  "digest",
  "createdAt",
  "message",
  "metadataVersion",
  "commit",
  "dirty",
  "path",
  "checksum",
  "claudeCodeKeys",
  "tests",
  "failures",
];

/**
 * Writes one sorted block per skill and one line per pin, version or move, so that git diffs and merges them as units.
 */
export function formatLockfile(lockfile: Lockfile): string {
  const { workspaceId, pluginsRecorded, plugins = {}, agents = {}, skills, unknownFields } = lockfile;
  const sets = deriveRuntimeSets(lockfile);
  const parts = formatSortedProperties(Object.fromEntries(selectStoredParts(lockfile, sets)), formatEntry);
  const splitEntries = sortByKey([...skills]).map(([name, entry]) => ({ name, ...splitEntry(entry) }));
  const formatStoreEntries = (store: Store) =>
    splitEntries.flatMap(({ name, [store]: entry }) => (entry ? formatProperty(name, formatEntry(entry)) : []));
  const [apiEntries, gitEntries] = [formatStoreEntries("api"), formatStoreEntries("git")];
  const sections = [
    ...formatProperties({ lockfileVersion: 1, workspaceId, pluginsRecorded, ...unknownFields }),
    ...formatSets(sets),
    ...formatRecords("plugins", plugins),
    ...formatRecords("agents", agents),
    ...(parts.length > 0 ? [formatProperty("parts", formatBlock("{}", parts, 1))] : []),
    formatProperty("skills", formatBlock("{}", apiEntries, 1)),
    ...(gitEntries.length > 0 ? [formatProperty("gitSkills", formatBlock("{}", gitEntries, 1))] : []),
  ];
  return `${formatBlock("{}", sections, 0)}\n`;
}

function formatSets(sets: RecordedSets): string[] {
  const blocks = sortByKey(Object.entries(sets))
    .filter(([, environmentSets]) => Object.keys(environmentSets).length > 0)
    .map(([env, environmentSets]) =>
      formatProperty(env, formatBlock("{}", formatSortedProperties(environmentSets, formatInline), 2)),
    );
  return blocks.length === 0 ? [] : [formatProperty("sets", formatBlock("{}", blocks, 1))];
}

function formatRecords(key: string, recordsById: Record<string, object>): string[] {
  const records = formatSortedProperties(recordsById, formatInline);
  return records.length === 0 ? [] : [formatProperty(key, formatBlock("{}", records, 1))];
}

function formatEntry({ id, pins, holds = {}, versions, log = [], ...rest }: SkillEntry): string {
  const holdLines = formatSortedProperties(holds, (hold) => formatObject(hold, HOLD_KEYS));
  const versionLines = versions
    .toSorted((a, b) => a.number - b.number)
    .map((version) => formatObject(version, VERSION_KEYS));
  const moveLines = log.map((move) => formatObject(move, MOVE_KEYS));
  const lists = [
    formatProperty("pins", formatBlock("{}", formatSortedProperties(pins, formatPin), 3)),
    ...(holdLines.length > 0 ? [formatProperty("holds", formatBlock("{}", holdLines, 3))] : []),
    formatProperty("versions", formatBlock("[]", versionLines, 3)),
    ...(moveLines.length > 0 ? [formatProperty("log", formatBlock("[]", moveLines, 3))] : []),
  ];
  return formatBlock("{}", [...formatProperties({ id }), ...lists, ...formatProperties(rest)], 2);
}

function formatPin({ version, previous = [], rolledBack, ...rest }: Pin): string {
  return formatObject({ version, previous, rolledBack: rolledBack?.length ? rolledBack : undefined, ...rest });
}

function formatSortedProperties<Value>(values: Record<string, Value>, format: (value: Value) => string): string[] {
  return sortByKey(Object.entries(values)).map(([key, value]) => formatProperty(key, format(value)));
}

function formatBlock(brackets: "{}" | "[]", items: string[], depth: number): string {
  if (items.length === 0) return brackets;
  const indent = "  ".repeat(depth);
  return `${brackets[0]}\n${indent}  ${items.join(`,\n${indent}  `)}\n${indent}${brackets[1]}`;
}

function formatInline(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  return Array.isArray(value) ? `[${value.map(formatInline).join(", ")}]` : formatObject({ ...value });
}

function formatObject(fields: Record<string, unknown>, leadingKeys?: readonly string[]): string {
  const properties = formatProperties(fields, leadingKeys);
  return properties.length === 0 ? "{}" : `{ ${properties.join(", ")} }`;
}

/** Formats the defined values of `leadingKeys`, then the others. Runs for every version and move, so it copies no object. */
function formatProperties(fields: Record<string, unknown>, leadingKeys: readonly string[] = []): string[] {
  const properties: string[] = [];
  for (const key of leadingKeys) {
    if (fields[key] !== undefined) properties.push(`"${key}": ${formatInline(fields[key])}`);
  }
  for (const key in fields) {
    if (fields[key] !== undefined && !leadingKeys.includes(key))
      properties.push(formatProperty(key, formatInline(fields[key])));
  }
  return properties;
}

function formatProperty(key: string, formattedValue: string): string {
  return `${JSON.stringify(key)}: ${formattedValue}`;
}

function sortByKey<Value>(entries: [string, Value][]): [string, Value][] {
  return entries.sort(([a], [b]) => compareText(a, b));
}
