export type Severity = "error" | "warning" | "note";

const DESCENDING_SEVERITIES: Severity[] = ["error", "warning", "note"];

export function isMoreSevere(severity: Severity, other: Severity): boolean {
  return DESCENDING_SEVERITIES.indexOf(severity) < DESCENDING_SEVERITIES.indexOf(other);
}

export interface FindingLocation {
  /** An absolute path. */
  file: string;
  /** 1-based. A finding about a whole file is at line 1. */
  line: number;
  /** 1-based, in UTF-16 code units, as in editors and SARIF. */
  column: number;
  /** Exclusive, and on the same line. */
  endColumn: number;
  /** Edits to `file` that fix the finding without changing the meaning. Never displayed, because they may contain a secret. */
  fix?: Edit[];
}

export interface Finding extends FindingLocation {
  rule: string;
  severity: Severity;
  /** The skill's name. */
  skill: string;
  message: string;
  /** How to fix it. */
  help: string;
  /** The reference as written in the source. */
  target?: string;
  /** Why the mention was classified as a reference. The values are listed in docs/references.md. */
  reason?: string;
  excerpt?: Excerpt;
  /** The other locations with the same cause. */
  otherPlaces?: FindingLocation[];
}

export function listFindingLocations(finding: Finding): FindingLocation[] {
  return [finding, ...(finding.otherPlaces ?? [])];
}

export function isError({ severity }: Pick<Finding, "severity">): boolean {
  return severity === "error";
}

/** The source around a finding, with every secret masked. */
export interface Excerpt {
  before: string;
  marked: string;
  after: string;
}

/** Offsets are into the file's text, excluding a byte-order mark. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}
