import type { Position } from "../base/text.js";
import type { Surface } from "../platform/surfaces.js";
import type { SourceFile } from "../skill/source-file.js";
import type { Span } from "../syntax/lines.js";
import type { Edit, Severity } from "./finding.js";
import type { LintedSkill } from "./linted-skill.js";

export interface Rule {
  id: string;
  /** A one-line description of what the rule reports. */
  summary: string;
  /** Why it matters. Published in docs/rules.md. */
  reason: string;
  /** The document or observation that the rule is based on. */
  source: string;
  /** One severity for all surfaces, or one per surface. The rule does not apply to an omitted surface. */
  severity: Severity | Partial<Record<Surface, Severity>>;
  /** Its errors block an upload, even if the config or a comment disables the rule. */
  guardsUpload?: true;
  /** The lockfile cannot record a skill that violates the rule, so for an upload it is an error on every surface. */
  guardsLockfile?: true;
  /** A baseline cannot hide its findings. */
  ignoresBaseline?: true;
  /** Its findings are at least warnings in a release, and `publish` shows them in full. */
  warnsAtUpload?: true;
  /** Some of its findings have a fix. */
  fixable?: true;
  examples: { bad: Example; good: Example };
  check(skill: LintedSkill): Iterable<Violation>;
}

/** What a rule yields. The engine adds the position, severity and excerpt. */
export interface Violation {
  message: string;
  help: string;
  /** Default: SKILL.md. */
  file?: SourceFile;
  /** The path within the skill. Used instead of `file` for a non-text file. */
  path?: string;
  /** Offsets into the file's text. If omitted, the violation applies to the whole file. */
  span?: Span;
  /** Used instead of `span` for a file that lint has not read. */
  position?: Position;
  /** The evidence is not conclusive, so the severity is at most `warning`. */
  isUncertain?: boolean;
  /** The violation is rarely harmful, so the severity is `note`. */
  isMinor?: boolean;
  /**
   * A rule's violations with the same `cause` are grouped into one finding, which is located at the most severe
   * violation.
   */
  cause?: string;
  target?: string;
  reason?: string;
  fix?: Edit[];
}

/** Files keyed by their path relative to the directory of a skill named `tea`. */
export type Example = Record<string, ExampleFile>;

export type ExampleFile =
  string | { linkTo: string } | { bytes: number } | { copies: number; of?: string } | { latin1: string };

export function getSurfaceSeverity({ severity }: Rule, surface: Surface): Severity | undefined {
  return typeof severity === "string" ? severity : severity[surface];
}
