import { formatCount } from "../../base/format.js";
import { countCodePoints, MAX_DESCRIPTION_LENGTH } from "../../platform/api-limits.js";
import { MAX_LISTED_CHARACTERS } from "../../platform/claude-code.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { API_DOCS, CLAUDE_CODE_DOCS, SPECIFICATION } from "../sources.js";

const CLAUDE_AI_DOCUMENTED_LIMIT = 200;

export const descriptionLength: Rule = {
  id: "description-length",
  summary: "The description is too long",
  reason:
    "The limit is 1,024 characters. claude.ai's help page gives a limit of 200, so a longer description is a warning on that surface. Claude Code truncates the description and `when_to_use` at a combined 1,536 characters.",
  source: `${SPECIFICATION}; ${API_DOCS}; ${CLAUDE_CODE_DOCS}`,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "error" },
  guardsUpload: true,
  examples: {
    bad: createSkillWithFields(`description: Use for ${"tea, ".repeat(210)}`),
    good: createSkillWithFields(),
  },
  *check(skill) {
    const description = skill.findTextField("description");
    if (!description) return;
    const length = countCodePoints(description.value);
    const createViolation = (subject: string, actualLength: number, limit: string) => ({
      span: description.valueSpan,
      message: `${subject} ${formatCount(actualLength, "character")}, over ${limit}`,
      help: "keep what the skill does and when to use it, and move the rest into the body",
    });
    if (skill.surface === "claude-code") {
      const combinedLength = length + countCodePoints(skill.findTextField("when_to_use")?.value ?? "");
      if (combinedLength > MAX_LISTED_CHARACTERS)
        yield createViolation(
          "the description and when_to_use have",
          combinedLength,
          "the 1,536 that Claude Code shows",
        );
    } else if (length > MAX_DESCRIPTION_LENGTH)
      yield createViolation("the description has", length, "the limit of 1,024");
    else if (skill.surface === "claude-ai" && length > CLAUDE_AI_DOCUMENTED_LIMIT) {
      yield {
        ...createViolation("the description has", length, "the 200 that claude.ai's help page allows"),
        isUncertain: true,
      };
    }
  },
};
