import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { findClosestMatch } from "../base/suggest.js";
import type { Severity } from "../lint/finding.js";
import { formatExample, listRuleNotes } from "../lint/manual.js";
import { getSurfaceSeverity, type Rule } from "../lint/rule.js";
import { RULE_IDS, RULES } from "../lint/rules/index.js";
import { SURFACES, type Surface } from "../platform/surfaces.js";
import type { CallerContext } from "./context.js";
import { runOperation } from "./operation-context.js";
import type { Result } from "./result.js";

export interface RulesOptions {
  /** The id of a single rule to explain. */
  id?: string;
}

export interface RuleReport {
  id: string;
  summary: string;
  reason: string;
  source: string;
  severity: Record<Surface, Severity | "off">;
  fixable: boolean;
  guardsUpload: boolean;
  /** Set only if the rule was requested by `id`. `bad` and `good` are the lines of the examples. */
  explanation?: { remarks: string[]; bad: string[]; good: string[] };
}

export type RulesResult = Result<{ rules: RuleReport[] }>;

export function listRules(context: CallerContext, { id }: RulesOptions): Promise<RulesResult> {
  return runOperation(context, async () => ({
    rules: id === undefined ? RULES.map(toRuleReport) : [toExplainedRuleReport(getRule(id))],
  }));
}

function getRule(id: string): Rule {
  const rule = RULES.find((candidate) => candidate.id === id);
  if (rule) return rule;
  const closestMatch = findClosestMatch(id, RULE_IDS);
  throw new SkillkitError("rule-not-found", `unknown rule "${id}"`, {
    help: closestMatch ? `did you mean "${closestMatch}"?` : hint`${suggestCommand("rules")} lists them`,
  });
}

function toRuleReport(rule: Rule): RuleReport {
  const { id, summary, reason, source, fixable = false, guardsUpload = false } = rule;
  const severities = SURFACES.map((surface) => [surface, getSurfaceSeverity(rule, surface) ?? "off"]);
  return { id, summary, reason, source, severity: Object.fromEntries(severities), fixable, guardsUpload };
}

function toExplainedRuleReport(rule: Rule): RuleReport {
  const { bad, good } = rule.examples;
  return {
    ...toRuleReport(rule),
    explanation: { remarks: listRuleNotes(rule), bad: formatExample(bad), good: formatExample(good) },
  };
}
