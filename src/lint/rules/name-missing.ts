import { basename } from "node:path";
import { suggestName } from "../../skill/name.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

export const nameMissing: Rule = {
  id: "name-missing",
  summary: "The frontmatter has no name",
  reason: "The name identifies the skill and the directory at which it is mounted. It is optional only in Claude Code.",
  source: SPECIFICATION,
  severity: { api: "error", "claude-ai": "error", spec: "error" },
  guardsUpload: true,
  examples: { bad: createSkillWithFields("name:"), good: createSkillWithFields() },
  *check(skill) {
    if (!skill.isFieldMissing("name")) return;
    const name = suggestName(basename(skill.directory.dir)) ?? "my-skill";
    yield {
      span: skill.findField("name")?.keySpan,
      message: "the frontmatter has no name",
      help: `add \`name: ${name}\``,
    };
  },
};
