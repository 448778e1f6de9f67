import { createSkillWithBody } from "../examples.js";
import { listReferenceViolations } from "../references/violations.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

export const referenceMissing: Rule = {
  id: "reference-missing",
  summary: "A reference names a file that the skill does not have",
  reason:
    "The upload succeeds, but at run time the model cannot find the file and continues without it. The finding is an error if the path is certainly a reference, and a warning if it probably is.",
  source: REAL_SKILLS,
  severity: "error",
  examples: {
    bad: createSkillWithBody("Follow [the guide](references/guide.md)."),
    good: createSkillWithBody("Follow [the guide](references/guide.md).", {
      "references/guide.md": "Boil the water.\n",
    }),
  },
  check: (skill) =>
    listReferenceViolations(skill, "missing", ({ rawPath, expectedPath, suggestion }) => ({
      message: expectedPath.startsWith("..")
        ? `${rawPath} is outside the skill, and does not exist`
        : `${rawPath} is not in the bundle`,
      help: suggestion ? `did you mean ${suggestion}?` : "add the file to the skill, or remove the reference",
    })),
};
