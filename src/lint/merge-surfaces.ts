import { isMoreSevere } from "./finding.js";
import type { Occurrence } from "./occurrence.js";

/**
 * Merges one rule's occurrences from all surfaces.
 * If several surfaces report a location, the most severe occurrence is kept.
 */
export function mergeSurfaceOccurrences(occurrencesBySurface: readonly Occurrence[][]): Occurrence[] {
  if (occurrencesBySurface.length === 1) return occurrencesBySurface[0] ?? [];
  const occurrenceByKey = new Map<string, Occurrence>();
  for (const occurrences of occurrencesBySurface) {
    // A rule can report one location several times, so the key includes a counter.
    const countByLocation = new Map<string, number>();
    for (const occurrence of occurrences) {
      const { file, violation, severity } = occurrence;
      const location = `${file?.path ?? violation.path} ${violation.span?.start}`;
      countByLocation.set(location, (countByLocation.get(location) ?? 0) + 1);
      const key = `${location} ${countByLocation.get(location)}`;
      const existing = occurrenceByKey.get(key);
      if (!existing || isMoreSevere(severity, existing.severity)) occurrenceByKey.set(key, occurrence);
    }
  }
  return [...occurrenceByKey.values()];
}
