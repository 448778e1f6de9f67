import { findReservedWord } from "../../platform/api-limits.js";
import { suggestName } from "../../skill/name.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { API_DOCS } from "../sources.js";

export const nameReserved: Rule = {
  id: "name-reserved",
  summary: 'The name contains "claude" or "anthropic"',
  reason: "The API and claude.ai reject a name that contains either word at any position.",
  source: API_DOCS,
  severity: { api: "error", "claude-ai": "error" },
  guardsUpload: true,
  examples: { bad: createSkillWithFields("name: claude-tea"), good: createSkillWithFields() },
  *check(skill) {
    const name = skill.findTextField("name");
    const word = name && findReservedWord(name.value);
    if (!word) return;
    const suggestion = suggestName(skill.displayName);
    yield {
      span: name.valueSpan,
      message: `the name contains the reserved word "${word}"`,
      help: `rename the skill and its directory${suggestion ? `, for example to "${suggestion}"` : ""}`,
    };
  },
};
