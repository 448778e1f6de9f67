import type { SourceFile } from "../skill/source-file.js";
import type { Span } from "../syntax/lines.js";
import { getFileSecrets } from "./file-secrets.js";
import type { Finding, FindingLocation, Severity } from "./finding.js";
import type { LintedSkill } from "./linted-skill.js";
import { createMessageMasker, sliceAndMask } from "./mask.js";
import type { Rule, Violation } from "./rule.js";

/**
 * The number of characters that an excerpt shows on each side of the marked text.
 * The marked text can be twice as long.
 */
const EXCERPT_CONTEXT_LENGTH = 60;

/** A violation that neither the config nor a comment disables. */
export interface Occurrence {
  rule: Rule;
  severity: Severity;
  /** Undefined for a non-text file. */
  file: SourceFile | undefined;
  violation: Violation;
  /** Whether a baseline may hide it. */
  isRecordable: boolean;
}

export function toFindingLocation(skill: LintedSkill, { file: source, violation }: Occurrence): FindingLocation {
  const { path = skill.entryPath, span, position = { line: 1, column: 1 }, fix } = violation;
  const file = skill.toAbsolutePath(source?.path ?? path);
  if (!source || !span) return { file, ...position, endColumn: position.column, fix };
  const { line, column } = source.lines.getPosition(span.start);
  return {
    file,
    line,
    column,
    endColumn: column + clampEndToLine(span, source.lines.getLineSpan(line)) - span.start,
    fix,
  };
}

export function toFinding(skill: LintedSkill, occurrence: Occurrence): Finding {
  const { rule, severity, file, violation } = occurrence;
  const { span, message, help, target, reason } = violation;
  const baseFinding = {
    rule: rule.id,
    severity,
    skill: skill.displayName,
    reason,
    ...toFindingLocation(skill, occurrence),
  };
  if (!file || !span) return { ...baseFinding, message, help, target };

  const secrets = getFileSecrets(file);
  const lineSpan = file.lines.getLineSpan(baseFinding.line);
  const end = clampEndToLine(span, lineSpan);
  const excerptStart = Math.max(lineSpan.start, span.start - EXCERPT_CONTEXT_LENGTH);
  const markedEnd = Math.min(end, span.start + 2 * EXCERPT_CONTEXT_LENGTH);
  const excerptEnd = markedEnd < end ? markedEnd : Math.max(end, Math.min(lineSpan.end, end + EXCERPT_CONTEXT_LENGTH));
  const sliceText = (start: number, end: number) => sliceAndMask(file.text, secrets, { start, end });
  const mask = createMessageMasker(file.text, secrets, { start: excerptStart, end: Math.max(excerptEnd, span.end) });
  return {
    ...baseFinding,
    message: mask(message),
    help: mask(help),
    target: target && mask(target),
    excerpt: {
      before: (excerptStart > lineSpan.start ? "…" : "") + sliceText(excerptStart, span.start),
      marked: sliceText(span.start, markedEnd),
      after: sliceText(markedEnd, excerptEnd) + (excerptEnd < lineSpan.end ? "…" : ""),
    },
  };
}

function clampEndToLine(span: Span, line: Span): number {
  return Math.max(span.start, Math.min(span.end, line.end));
}
