import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { BUNDLE_FORMAT } from "../sources.js";

export const fileSymlink: Rule = {
  id: "file-symlink",
  summary: "A symbolic link cannot ship",
  reason:
    "A symbolic link ships as a copy of its target. The target must exist, be inside the project, and be allowed in a bundle.",
  source: BUNDLE_FORMAT,
  severity: "error",
  guardsUpload: true,
  examples: {
    bad: createSkillWithBody("Read `rates.md`.", { "rates.md": { linkTo: "../../shared/rates.md" } }),
    good: createSkillWithBody("Read `rates.md`.", {
      "rates.md": { linkTo: "../../shared/rates.md" },
      "../../shared/rates.md": "Green: 4\n",
    }),
  },
  check: ({ selection }) =>
    selection.errors
      .filter(({ kind }) => kind === "symlink")
      .map(({ path, message }) => ({
        path,
        message,
        help: "change the link's target, replace it with a copy, or list it in .skillignore",
      })),
};
