import { compareText } from "../base/paths.js";
import type { SourceFile } from "../skill/source-file.js";
import type { Baseline } from "./baseline/baseline.js";
import { createDisableMatcher } from "./directives.js";
import type { Finding, Severity } from "./finding.js";
import { groupFindings } from "./group-findings.js";
import type { LintedSkill } from "./linted-skill.js";
import { mergeSurfaceOccurrences } from "./merge-surfaces.js";
import type { Occurrence } from "./occurrence.js";
import { getSurfaceSeverity, type Rule, type Violation } from "./rule.js";
import { fileUnreadable } from "./rules/file-unreadable.js";
import { RULES } from "./rules/index.js";
import type { LintSettings } from "./settings.js";

export interface RuleSettings {
  levels: LintSettings["levels"];
  baseline: Baseline | undefined;
}

/**
 * Applies every rule to one skill, and returns the sorted findings.
 * `views` has one `LintedSkill` for each of the skill's surfaces.
 */
export function applyRules(views: readonly LintedSkill[], settings: RuleSettings): Finding[] {
  const [skill] = views;
  if (!skill) return [];
  // If the skill directory cannot be listed, run only `file-unreadable`.
  // Otherwise every reference would be reported as broken.
  const rules = skill.readErrors.has(".") ? [fileUnreadable] : RULES;
  const occurrences = rules.flatMap((rule) =>
    mergeSurfaceOccurrences(views.map((view) => applyRule(view, rule, settings))),
  );
  const findings = groupFindings(skill, settings.baseline?.filter(skill, occurrences) ?? occurrences);
  const getSortKey = ({ file }: Finding) => (file === skill.directory.file ? "" : file);
  return findings.sort((a, b) => compareText(getSortKey(a), getSortKey(b)) || a.line - b.line || a.column - b.column);
}

function applyRule(skill: LintedSkill, rule: Rule, { levels }: RuleSettings): Occurrence[] {
  const isForUpload = skill.run.forUpload;
  const defaultSeverity = isForUpload && rule.guardsLockfile ? "error" : getSurfaceSeverity(rule, skill.surface);
  const configuredLevel = levels[rule.id];
  if (defaultSeverity === undefined || (configuredLevel === "off" && !(isForUpload && rule.guardsUpload))) return [];
  const occurrences: Occurrence[] = [];
  let matcherByFile: Map<SourceFile, (offset: number) => boolean> | undefined;
  const isDisabledByComment = (file: SourceFile, offset: number) => {
    matcherByFile ??= new Map();
    const matcher = matcherByFile.get(file) ?? createDisableMatcher(file, rule.id);
    matcherByFile.set(file, matcher);
    return matcher(offset);
  };
  for (const violation of rule.check(skill)) {
    const violationSeverity = resolveSeverity(
      violation,
      rule.warnsAtUpload && skill.run.isRelease && defaultSeverity === "note" ? "warning" : defaultSeverity,
    );
    const blocksUpload = rule.guardsUpload === true && violationSeverity === "error";
    const isEnforced = isForUpload && blocksUpload;
    const severity = isEnforced ? violationSeverity : (configuredLevel ?? violationSeverity);
    const file = violation.file ?? skill.texts.get(violation.path ?? skill.entryPath);
    if (severity === "off" || (!isEnforced && file && isDisabledByComment(file, violation.span?.start ?? 0))) continue;
    occurrences.push({ rule, severity, file, violation, isRecordable: !blocksUpload && !rule.ignoresBaseline });
  }
  return occurrences;
}

function resolveSeverity({ isMinor, isUncertain }: Violation, defaultSeverity: Severity): Severity {
  if (isMinor) return "note";
  return isUncertain && defaultSeverity === "error" ? "warning" : defaultSeverity;
}
