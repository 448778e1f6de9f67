import { basename } from "node:path";
import { toDisplayPath } from "../../base/paths.js";
import { SKILL_FILE } from "../../project/names.js";
import { createSkillWithBody } from "../examples.js";
import { listReferenceViolations } from "../references/violations.js";
import type { Rule } from "../rule.js";
import { BUNDLE_FORMAT, SPECIFICATION } from "../sources.js";

export const referenceOutside: Rule = {
  id: "reference-outside",
  summary: "A reference names a file outside the skill",
  reason:
    "Only the skill's own directory is uploaded, so a reference that works in the repository breaks after the upload. In Claude Code it works as long as the skill and the file are installed together.",
  source: `${SPECIFICATION}; ${BUNDLE_FORMAT}`,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "error" },
  examples: {
    bad: createSkillWithBody("Charge [the rates](../../shared/rates.md).", { "../../shared/rates.md": "Green: 4\n" }),
    good: createSkillWithBody("Charge [the rates](rates.md).", {
      "rates.md": { linkTo: "../../shared/rates.md" },
      "../../shared/rates.md": "Green: 4\n",
    }),
  },
  check: (skill) =>
    listReferenceViolations(skill, "outside", ({ rawPath, location }) => ({
      message: `${rawPath} will not be in the bundle: it is outside the skill, at ${toDisplayPath(location, skill.run.project.cwd)}`,
      help:
        basename(location) === SKILL_FILE || skill.run.disk.isSkill(location)
          ? "refer to the other skill by its name, not by a path"
          : "add a symbolic link to it inside the skill, and refer to the link; it ships as a copy",
    })),
};
