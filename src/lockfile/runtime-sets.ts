// The lockfile's `sets` field is what the runtime reads. It is derived from `parts` on each write.

import { isDeepStrictEqual } from "node:util";
import { movePin } from "./entry.js";
import { addPartVersion, formatPartName, getReleasedSets } from "./parts.js";
import type { Lockfile, RecordedSets, SkillEntry } from "./schema.js";

/**
 * `createdAt` of a version whose release time is unknown. It is constant, so that every checkout derives the same
 * entry.
 */
export const UNKNOWN_TIME = new Date(0).toISOString();

export function deriveRuntimeSets(lockfile: Lockfile): RecordedSets {
  const environments = new Set([...lockfile.parts.values()].flatMap(({ pins }) => Object.keys(pins)));
  return Object.fromEntries([...environments].map((env) => [env, Object.fromEntries(getReleasedSets(lockfile, env))]));
}

/**
 * Returns `parts`, updated so that each set's pin has the members that `sets` lists. Where the two disagree, `sets`
 * takes precedence, because it is what applications mount.
 */
export function importRuntimeSets(
  { skills, parts }: Pick<Lockfile, "skills" | "parts">,
  sets: RecordedSets,
): Map<string, SkillEntry> {
  const imported = new Map(parts);
  for (const env of Object.keys(sets).sort()) {
    const released = getReleasedSets({ skills, parts }, env);
    for (const [name, members] of Object.entries(sets[env] ?? {})) {
      if (isDeepStrictEqual(released.get(name) ?? [], members)) continue;
      const part = formatPartName("set", name);
      const { entry, version } = addPartVersion(imported.get(part), { skills: members }, UNKNOWN_TIME);
      imported.set(part, movePin(entry, env, version.id));
    }
  }
  return imported;
}

/** The parts that the file must list: all except those that `importRuntimeSets` recreates from `sets` alone. */
export function selectStoredParts({ skills, parts }: Lockfile, sets: RecordedSets): [string, SkillEntry][] {
  const implied = importRuntimeSets({ skills, parts: new Map() }, sets);
  return [...parts].filter(([part, entry]) => !isDeepStrictEqual(implied.get(part), entry));
}
