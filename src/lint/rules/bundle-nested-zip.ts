import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { UPLOAD_REPORTS } from "../sources.js";

export const bundleNestedZip: Rule = {
  id: "bundle-nested-zip",
  summary: "A zip file ships inside the bundle",
  reason: "claude.ai rejects a zip that contains another zip. The nested zip is often an old copy of the skill.",
  source: UPLOAD_REPORTS,
  severity: { api: "warning", "claude-ai": "error" },
  examples: {
    bad: createSkillWithBody("Unpack `menus.zip`.", { "menus.zip": { bytes: 2000 } }),
    good: createSkillWithBody("Read `menus/`.", { "menus/spring.txt": "Sencha\n" }),
  },
  check: ({ selection }) =>
    selection.files
      .filter(({ path }) => /\.(?:zip|skill)$/i.test(path))
      .map(({ path }) => ({
        path,
        message: `${path} is a zip inside the bundle`,
        help: "unpack it, or list it in .skillignore",
      })),
};
