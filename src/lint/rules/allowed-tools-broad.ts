import { parseAllowedTools } from "../../skill/allowed-tools.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { CLAUDE_CODE_DOCS } from "../sources.js";

const ANY_COMMAND = /^(?:\*|Bash(?:\((?:\*?|(?:sudo|(?:ba|z)?sh(?: -c)?|eval|env|xargs))[: ]?\*\))?)$/;

export const allowedToolsBroad: Rule = {
  id: "allowed-tools-broad",
  summary: "`allowed-tools` approves any command",
  reason:
    "While the skill is active, these tools run without a permission prompt, so any text that the model reads can cause any command to run.",
  source: CLAUDE_CODE_DOCS,
  severity: "warning",
  examples: {
    bad: createSkillWithFields("allowed-tools: Read Bash"),
    good: createSkillWithFields("allowed-tools: Read Bash(git status:*)"),
  },
  *check(skill) {
    const field = skill.findField("allowed-tools");
    const entry = parseAllowedTools(field?.value)?.find((tool) => ANY_COMMAND.test(tool));
    if (!field || !entry) return;
    yield {
      span: skill.findSpanInField(field, entry),
      message: `${entry} lets the skill run any command without asking`,
      help: "list only the commands that the skill needs, such as `Bash(git status:*)`",
    };
  },
};
