import { SKILL_FILE } from "../../project/names.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

export const skillFileName: Rule = {
  id: "skill-file-name",
  summary: "The name of SKILL.md has the wrong case",
  reason:
    "Hosts look for exactly `SKILL.md`. A different case works on macOS and Windows, but the skill is not found on other systems.",
  source: SPECIFICATION,
  severity: "error",
  guardsUpload: true,
  examples: { bad: { "skill.md": createSkillWithFields()["SKILL.md"] }, good: createSkillWithFields() },
  *check({ entryPath }) {
    if (entryPath === SKILL_FILE) return;
    yield {
      message: `the file is called ${entryPath}, not ${SKILL_FILE}`,
      help: `rename it; on a case-insensitive file system, run \`git mv ${entryPath} ${SKILL_FILE}\``,
    };
  },
};
