import { formatCount } from "../../base/format.js";
import { countCodePoints, MAX_COMPATIBILITY_LENGTH } from "../../platform/api-limits.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

export const compatibilityLength: Rule = {
  id: "compatibility-length",
  summary: "`compatibility` is over 500 characters",
  reason: "The specification limits the field to 500 characters.",
  source: SPECIFICATION,
  severity: { api: "error", "claude-ai": "error", spec: "error" },
  guardsUpload: true,
  examples: {
    bad: createSkillWithFields(`compatibility: Needs ${"a kettle, ".repeat(51)}`),
    good: createSkillWithFields("compatibility: Needs a kettle"),
  },
  *check(skill) {
    const field = skill.findTextField("compatibility");
    const length = countCodePoints(field?.value ?? "");
    if (length <= MAX_COMPATIBILITY_LENGTH) return;
    yield {
      span: field?.valueSpan,
      message: `compatibility has ${formatCount(length, "character")}, over the limit of ${MAX_COMPATIBILITY_LENGTH}`,
      help: "move the details into the body",
    };
  },
};
