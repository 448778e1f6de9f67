import { parseAllowedTools } from "../../skill/allowed-tools.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { CLAUDE_CODE_DOCS, SPECIFICATION } from "../sources.js";

const BUILT_IN_TOOLS = ["Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "WebSearch"];

export const allowedToolsFormat: Rule = {
  id: "allowed-tools-format",
  summary: "`allowed-tools` is malformed",
  reason:
    "Each entry is a case-sensitive tool name with an optional pattern in parentheses. A malformed entry silently grants nothing. The specification separates entries with spaces; Claude Code also accepts commas or a list.",
  source: `${SPECIFICATION}; ${CLAUDE_CODE_DOCS}`,
  severity: "warning",
  examples: {
    bad: createSkillWithFields("allowed-tools: Read Bash(git status"),
    good: createSkillWithFields("allowed-tools: Read Bash(git status:*)"),
  },
  *check(skill) {
    const field = skill.findField("allowed-tools");
    if (!field || field.value === null) return;
    const help = "write it like `allowed-tools: Read Bash(git status:*)`";
    const entries = parseAllowedTools(field.value);
    const hasCommas = String(entries && field.value)
      .replace(/\([^()]*\)/g, "")
      .includes(",");
    if (!entries || (skill.surface === "spec" && (Array.isArray(field.value) || hasCommas))) {
      yield { span: field.valueSpan, message: "allowed-tools should be a space-separated list of tool names", help };
    }
    for (const entry of entries ?? []) {
      const entryError = getEntryError(entry);
      if (entryError)
        yield {
          span: skill.findSpanInField(field, entry),
          cause: entryError,
          message: `this entry of allowed-tools ${entryError}`,
          help,
        };
    }
  },
};

function getEntryError(entry: string): string | undefined {
  const [name = ""] = entry.split("(");
  if (entry.split("(").length !== entry.split(")").length) return "has unbalanced parentheses";
  if (name === "") return "is a pattern that does not directly follow a tool name";
  if (entry.endsWith("()")) return "has an empty pattern";
  if (!/^[\w*./-]+$/.test(name) || (entry.includes("(") && !entry.endsWith(")")))
    return "is not a tool name with an optional pattern in parentheses";
  const expectedName = BUILT_IN_TOOLS.find((tool) => tool !== name && tool.toLowerCase() === name.toLowerCase());
  return expectedName && `should be spelt ${expectedName}`;
}
