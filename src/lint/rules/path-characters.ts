import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { UPLOAD_REPORTS } from "../sources.js";

export const pathCharacters: Rule = {
  id: "path-characters",
  summary: "A path has a space, an accent or a symbol",
  reason:
    "claude.ai has rejected such paths. The exact set of allowed characters is not known, so only `A-Z a-z 0-9 . _ -` are safe.",
  source: UPLOAD_REPORTS,
  severity: { api: "warning", "claude-ai": "warning" },
  examples: {
    bad: createSkillWithBody("Read `green tea.md`.", { "green tea.md": "Sencha\n" }),
    good: createSkillWithBody("Read `green-tea.md`.", { "green-tea.md": "Sencha\n" }),
  },
  *check({ selection }) {
    for (const { path } of selection.files) {
      // `path-unsafe` reports the characters that a zip would change.
      const match = /[^\w./\\:\p{Cc}-]/u.exec(path);
      if (!match) continue;
      const offendingPath = path.slice(0, `${path}/`.indexOf("/", match.index));
      yield {
        path,
        cause: "characters",
        message: `${offendingPath} has "${match[0]}" in its name, which may cause an upload to be rejected`,
        help: "rename it with only letters a-z, digits, and . _ -",
      };
    }
  },
};
