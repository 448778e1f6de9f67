// The runtime library mounts every pin under the lockfile's `skills` key, so versions that are stored in git are
// written under `gitSkills` instead. In memory, each skill has one entry for both stores.

import { getHighestVersionNumber } from "./entry.js";
import { withLog } from "./log.js";
import type { SkillEntry } from "./schema.js";
import { getVersionStore, type Store } from "./store.js";

/** Splits `entry` by store for serialization. A skill whose `ship` setting has changed has an entry in both stores. */
export function splitEntry(entry: SkillEntry): Partial<Record<Store, SkillEntry>> {
  if (entry.id === undefined) return { git: entry };
  const [apiEntry, gitEntry] = [filterByStore(entry, "api"), filterByStore(entry, "git")];
  if (gitEntry.versions.length === 0 && Object.keys(gitEntry.pins).length === 0) return { api: entry };
  return { api: { ...entry, ...apiEntry }, git: gitEntry };
}

export function joinEntries(
  skills: Record<string, SkillEntry>,
  gitSkills: Record<string, SkillEntry> = {},
): Map<string, SkillEntry> {
  const entries = new Map(Object.entries(skills));
  for (const [name, gitEntry] of Object.entries(gitSkills)) {
    const apiEntry = entries.get(name);
    entries.set(name, apiEntry ? joinEntry(apiEntry, gitEntry) : gitEntry);
  }
  return entries;
}

/** If an older skillkit or a merge left an environment pinned in both entries, the API pin wins, as in the runtime. */
function joinEntry(apiEntry: SkillEntry, gitEntry: SkillEntry): SkillEntry {
  const { lastNumber: _, ...fields } = { ...gitEntry, ...apiEntry };
  const entry = {
    ...fields,
    pins: { ...gitEntry.pins, ...apiEntry.pins },
    ...(gitEntry.holds && { holds: { ...gitEntry.holds, ...apiEntry.holds } }),
    versions: [...apiEntry.versions, ...gitEntry.versions].sort((a, b) => a.number - b.number),
  };
  const lastNumber = Math.max(getHighestVersionNumber(apiEntry), getHighestVersionNumber(gitEntry));
  const withLastNumber = getHighestVersionNumber(entry) < lastNumber ? { ...entry, lastNumber } : entry;
  return gitEntry.log ? withLog(withLastNumber, [...gitEntry.log, ...(apiEntry.log ?? [])]) : withLastNumber;
}

function filterByStore({ pins, versions }: SkillEntry, store: Store): SkillEntry {
  return {
    pins: Object.fromEntries(Object.entries(pins).filter(([, { version }]) => getVersionStore(version) === store)),
    versions: versions.filter(({ id }) => getVersionStore(id) === store),
  };
}
