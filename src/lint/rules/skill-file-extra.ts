import { SKILL_FILE } from "../../project/names.js";
import { getBaseName } from "../../skill/references/paths.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { UPLOAD_REPORTS } from "../sources.js";

export const skillFileExtra: Rule = {
  id: "skill-file-extra",
  summary: "A second SKILL.md ships inside the skill",
  reason: "claude.ai rejects a zip with more than one SKILL.md, at any depth.",
  source: UPLOAD_REPORTS,
  severity: { api: "warning", "claude-ai": "error" },
  examples: {
    bad: createSkillWithBody("Copy `assets/demo/`.", { "assets/demo/SKILL.md": "A sample.\n" }),
    good: createSkillWithBody("Copy `assets/demo/`.", { "assets/demo/sample-skill.md": "A sample.\n" }),
  },
  check: ({ selection, entryPath }) =>
    selection.files
      .filter(({ path }) => path !== entryPath && getBaseName(path) === SKILL_FILE)
      .map(({ path }) => ({
        path,
        cause: SKILL_FILE,
        message: `${path} is a second ${SKILL_FILE} in the bundle`,
        help: "rename it, list it in .skillignore, or move it to a separate skill",
      })),
};
