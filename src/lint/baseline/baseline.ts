import { computeFingerprint } from "../../base/fingerprint.js";
import { groupBy } from "../../base/groups.js";
import { toDisplayPath } from "../../base/paths.js";
import { getFileSecrets } from "../file-secrets.js";
import type { LintedSkill } from "../linted-skill.js";
import { maskSecrets, sliceAndMask } from "../mask.js";
import type { Occurrence } from "../occurrence.js";
import type { BaselineEntries, BaselineEntry } from "./file.js";

/** Filters occurrences before they are grouped into findings. */
export interface Baseline {
  /** Returns the `occurrences` that the baseline does not hide. */
  filter(skill: LintedSkill, occurrences: Occurrence[]): Occurrence[];
}

/** Hides the occurrences that the baseline file records. */
export class BaselineMatcher implements Baseline {
  /**
   * Totals for the skills linted so far.
   * `recorded` counts the hidden occurrences, and `mended` the recorded ones that no longer occur.
   */
  readonly counts = { recorded: 0, mended: 0 };
  private readonly skills: BaselineEntries;

  constructor(skills: BaselineEntries) {
    this.skills = skills;
  }

  filter(skill: LintedSkill, occurrences: Occurrence[]): Occurrence[] {
    const entries = this.skills.get(formatSkillKey(skill));
    if (!entries) return occurrences;
    const remainingCounts = new Map(entries.map((entry) => [formatEntryKey(entry), entry.count]));
    const unrecorded = occurrences.filter((occurrence) => {
      if (!occurrence.isRecordable) return true;
      const key = formatEntryKey(computeIdentity(skill, occurrence));
      const count = remainingCounts.get(key) ?? 0;
      if (count > 0) remainingCounts.set(key, count - 1);
      return count === 0;
    });
    this.counts.recorded += occurrences.length - unrecorded.length;
    for (const count of remainingCounts.values()) this.counts.mended += count;
    return unrecorded;
  }
}

/** Records and hides every recordable occurrence. Notes never fail a run, so they are neither recorded nor hidden. */
export class BaselineRecorder implements Baseline {
  readonly counts = { recorded: 0, mended: 0 };
  /** The new baseline: a copy of `previousEntries`, in which the entries of each linted skill are replaced. */
  readonly skills: Map<string, readonly BaselineEntry[]>;

  constructor(previousEntries: BaselineEntries) {
    this.skills = new Map(previousEntries);
  }

  filter(skill: LintedSkill, occurrences: Occurrence[]): Occurrence[] {
    const isRecorded = ({ isRecordable, severity }: Occurrence) => isRecordable && severity !== "note";
    const identities = occurrences.filter(isRecorded).map((occurrence) => computeIdentity(skill, occurrence));
    const identitiesByKey = groupBy(identities, formatEntryKey);
    for (const entry of this.skills.get(formatSkillKey(skill)) ?? []) {
      this.counts.mended += Math.max(0, entry.count - (identitiesByKey.get(formatEntryKey(entry))?.length ?? 0));
    }
    this.counts.recorded += identities.length;
    const entries = Array.from(identitiesByKey.values(), (duplicates) => ({
      ...duplicates[0],
      count: duplicates.length,
    }));
    this.skills.set(formatSkillKey(skill), entries);
    return occurrences.filter((occurrence) => !isRecorded(occurrence));
  }
}

type EntryIdentity = Omit<BaselineEntry, "count">;

/**
 * Identifies an occurrence in the baseline. `id` is a hash of the flagged source text. The message is not hashed,
 * because it can contain counts, or paths relative to the working directory.
 */
function computeIdentity(skill: LintedSkill, { rule, file, violation: { path, span } }: Occurrence): EntryIdentity {
  const text = file && span ? sliceAndMask(file.text, getFileSecrets(file), span) : "";
  const id = computeFingerprint(text.normalize("NFC").replace(/\s+/g, " ").trim()).slice(0, 12);
  return { file: maskSecrets(file?.path ?? path ?? skill.entryPath), rule: rule.id, id };
}

function formatEntryKey({ file, rule, id }: EntryIdentity): string {
  return `${rule} ${id} ${file}`;
}

function formatSkillKey({ directory, run }: LintedSkill): string {
  return toDisplayPath(directory.dir, run.project.root).normalize("NFC");
}
