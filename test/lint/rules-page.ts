import { formatExample, listRuleNotes } from "../../src/lint/manual.js";
import { type Example, getSurfaceSeverity, type Rule } from "../../src/lint/rule.js";
import { SURFACES } from "../../src/platform/surfaces.js";

/** Returns the content of docs/rules.md. */
export function renderRulesPage(rules: readonly Rule[]): string {
  const rows = rules.map((rule) => [
    `[\`${rule.id}\`](#${rule.id})`,
    rule.summary,
    ...SURFACES.map((surface) => getSurfaceSeverity(rule, surface) ?? ""),
  ]);
  return [
    "# Lint rules",
    "<!-- Generated from the rule definitions. To update it: npx vitest run test/lint/manual.test.ts --update -->",
    "The table gives each rule's severity on each surface; an empty cell means that the rule does not apply. A finding that is " +
      "uncertain is at most a warning. [Linting](linting.md) explains how to configure or disable a rule.",
    formatTable(["Rule", "Finds", ...SURFACES], rows),
    ...rules.flatMap(formatSection),
  ]
    .join("\n\n")
    .concat("\n");
}

/** Pads the cells as the Markdown formatter does. */
function formatTable(header: string[], rows: string[][]): string {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]?.length ?? 0)));
  const formatRow = (cells: string[]) =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [header, widths.map((width) => "-".repeat(width)), ...rows].map(formatRow).join("\n");
}

function formatSection(rule: Rule): string[] {
  const formatExampleBlock = (example: Example) => {
    const lines = formatExample(example).join("\n");
    const fence = lines.includes("```") ? "````" : "```";
    return `${fence}text\n${lines}\n${fence}`;
  };
  return [
    `## ${rule.id}`,
    [`${rule.summary}.`, rule.reason, ...listRuleNotes(rule)].join(" "),
    `Source: ${rule.source}.`,
    "Bad:",
    formatExampleBlock(rule.examples.bad),
    "Good:",
    formatExampleBlock(rule.examples.good),
  ];
}
