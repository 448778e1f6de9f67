import { findXmlTag } from "../../platform/api-limits.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { API_DOCS } from "../sources.js";

export const descriptionXml: Rule = {
  id: "description-xml",
  summary: "The description contains an XML tag",
  reason:
    "The description is inserted into the system prompt, so the API rejects XML tags in it. Comparison operators and arrows do not count as tags.",
  source: API_DOCS,
  severity: { api: "error", "claude-ai": "error" },
  guardsUpload: true,
  examples: {
    bad: createSkillWithFields("description: Use when styling the <Card> part"),
    good: createSkillWithFields("description: Use when the water is < 80 degrees"),
  },
  *check(skill) {
    const description = skill.findTextField("description");
    const tag = description && findXmlTag(description.value);
    if (!tag) return;
    yield {
      span: skill.findSpanInField(description, tag),
      message: "the description contains an XML tag",
      help: "remove the angle brackets",
    };
  },
};
