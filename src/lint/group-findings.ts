import { formatCount } from "../base/format.js";
import { addToGroup } from "../base/groups.js";
import { type Finding, isMoreSevere } from "./finding.js";
import type { LintedSkill } from "./linted-skill.js";
import { type Occurrence, toFinding, toFindingLocation } from "./occurrence.js";

/** The limit per skill, rule and severity, so that one rule cannot crowd out the other findings. */
const MAX_FINDINGS = 200;

/**
 * Returns one finding per rule and `cause`.
 * Its location is that of the most severe occurrence, or of the first if several tie.
 */
export function groupFindings(skill: LintedSkill, occurrences: readonly Occurrence[]): Finding[] {
  const occurrencesByCause = new Map<string | Occurrence, Occurrence[]>();
  for (const occurrence of occurrences) {
    const { rule, violation } = occurrence;
    addToGroup(
      occurrencesByCause,
      violation.cause === undefined ? occurrence : `${rule.id} ${violation.cause}`,
      occurrence,
    );
  }
  const findings: Finding[] = [];
  const counts = new Map<string, number>();
  for (const group of occurrencesByCause.values()) {
    const primary = group.reduce((current, other) =>
      isMoreSevere(other.severity, current.severity) ? other : current,
    );
    const countKey = `${primary.rule.id} ${primary.severity}`;
    const findingCount = (counts.get(countKey) ?? 0) + 1;
    counts.set(countKey, findingCount);
    if (findingCount > MAX_FINDINGS) continue;
    const finding = toFinding(skill, primary);
    if (group.length > 1) {
      finding.otherPlaces = group.filter((other) => other !== primary).map((other) => toFindingLocation(skill, other));
      finding.message += ` (and in ${formatCount(group.length - 1, "other location")})`;
    }
    if (findingCount === MAX_FINDINGS) finding.message += " (further findings of this kind are not shown)";
    findings.push(finding);
  }
  return findings;
}
