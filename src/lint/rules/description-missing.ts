import { createSkillWithFields } from "../examples.js";
import { checkLeadingText } from "../frontmatter/leading-text.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

export const descriptionMissing: Rule = {
  id: "description-missing",
  summary: "The frontmatter has no description",
  reason: "The model decides whether to use a skill from its description alone.",
  source: SPECIFICATION,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "error" },
  guardsUpload: true,
  examples: { bad: createSkillWithFields("description:"), good: createSkillWithFields() },
  *check(skill) {
    const hasNoFrontmatter = skill.surface === "claude-code" && skill.frontmatter?.kind === "missing";
    // The description may be in misplaced frontmatter, which `frontmatter-invalid` reports.
    if (hasNoFrontmatter && skill.entry && checkLeadingText(skill.entry)) return;
    if (!skill.isFieldMissing("description") && !hasNoFrontmatter) return;
    yield {
      span: skill.findField("description")?.keySpan,
      message: "the frontmatter has no description",
      help: "add `description:`, and say what the skill does and when to use it",
    };
  },
};
