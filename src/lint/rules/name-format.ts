import { getNameFormatError, suggestName } from "../../skill/name.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { API_DOCS, SPECIFICATION } from "../sources.js";

export const nameFormat: Rule = {
  id: "name-format",
  summary: "The name has invalid characters, or is over 64 characters",
  reason:
    "The API accepts only up to 64 lowercase letters, digits and single hyphens. The name is also used for a directory and a zip file.",
  source: `${SPECIFICATION}; ${API_DOCS}`,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "error" },
  guardsUpload: true,
  guardsLockfile: true,
  examples: { bad: createSkillWithFields("name: Green Tea"), good: createSkillWithFields() },
  *check(skill) {
    const name = skill.findTextField("name");
    // Claude Code does not require `name`. The lockfile then uses the directory name.
    const usesDirectoryName = !name && skill.surface === "claude-code" && skill.run.forUpload;
    const formatError = (name || usesDirectoryName) && getNameFormatError(skill.directory.name);
    if (!formatError) return;
    const suggestion = suggestName(skill.displayName);
    yield {
      span: name?.valueSpan,
      message: `the ${usesDirectoryName ? "directory " : ""}name ${formatError}`,
      help: suggestion ? `use a name such as "${suggestion}"` : "choose another name",
    };
  },
};
