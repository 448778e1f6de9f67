import { Argument } from "commander";
import { listRules, type RuleReport, type RulesResult } from "../../operations/rules.js";
import { SURFACES } from "../../platform/surfaces.js";
import type { CommandDefinition } from "../command.js";
import type { Terminal } from "../terminal.js";
import { applyStyle, formatTable } from "../text.js";
import { SEVERITY_STYLE } from "../views/findings.js";

export const command: CommandDefinition<[string | undefined], unknown, RulesResult> = {
  examples: [
    ["skillkit rules", "list the rules, with their severity on the API"],
    ["skillkit rules reference-case", "explain one rule, with examples"],
  ],
  arguments: [new Argument("[id]", "The rule to explain")],
  run: ({ args: [id], context }) => listRules(context, { id }),
  show(result, { terminal }) {
    const [firstRule] = result.rules;
    if (firstRule?.explanation) printRuleExplanation(terminal, firstRule, firstRule.explanation);
    else printRuleList(terminal, result.rules);
  },
};

function printRuleList(terminal: Terminal, ruleReports: RuleReport[]): void {
  const rows = ruleReports.map(({ id, severity: { api }, summary }) => [
    applyStyle("bold", id),
    api === "off" ? api : applyStyle(SEVERITY_STYLE[api], api),
    summary,
  ]);
  for (const line of formatTable(rows)) terminal.print(line);
  terminal.print("\n`skillkit rules <id>` explains a rule.");
}

function printRuleExplanation(
  terminal: Terminal,
  rule: RuleReport,
  { remarks, bad, good }: NonNullable<RuleReport["explanation"]>,
): void {
  const severities = SURFACES.map((surface) => `${surface}: ${rule.severity[surface]}`);
  terminal.print([applyStyle("bold", rule.id), `: ${rule.summary}\n`]);
  terminal.print(`${[rule.reason, ...remarks].join(" ")}\n`);
  terminal.print([applyStyle("bold", "Severity"), `  ${severities.join(", ")}`]);
  terminal.print([applyStyle("bold", "Source"), `    ${rule.source}`]);
  terminal.print(["\n", applyStyle(["bold", "red"], "Bad"), bad.map((line) => `\n  ${line}`)]);
  terminal.print(["\n", applyStyle(["bold", "green"], "Good"), good.map((line) => `\n  ${line}`)]);
}
