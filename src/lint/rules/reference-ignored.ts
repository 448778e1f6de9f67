import { createSkillWithBody } from "../examples.js";
import { listReferenceViolations } from "../references/violations.js";
import type { Rule } from "../rule.js";
import { BUNDLE_FORMAT } from "../sources.js";

export const referenceIgnored: Rule = {
  id: "reference-ignored",
  summary: "A reference names a file that is on disk but does not ship",
  reason:
    "The reference works in the local directory, but fails in the uploaded skill. A file that git ignores, such as a build output, ships only if a `!` line of `.skillignore` names it. `skillkit pack --list` shows which files are excluded, and why.",
  source: BUNDLE_FORMAT,
  severity: "error",
  warnsAtUpload: true,
  examples: {
    bad: createSkillWithBody("Charge [the rates](rates.csv).", { "rates.csv": "green,4\n", ".skillignore": "*.csv\n" }),
    good: createSkillWithBody("Charge [the rates](rates.csv).", { "rates.csv": "green,4\n" }),
  },
  check: (skill) =>
    listReferenceViolations(skill, "ignored", ({ rawPath, exclusionReason, includeLines }) => ({
      message: `${rawPath} is on disk, but is excluded from the bundle (${exclusionReason})`,
      help: includeLines
        ? `add ${includeLines.map((line) => `\`${line}\``).join(", ")} to the skill's .skillignore to ship it, or remove the reference`
        : "rename or move the file so that it is bundled, or remove the reference",
    })),
};
