import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { scanSkill } from "../secret-scan.js";
import { REAL_SKILLS } from "../sources.js";

const LOGIN = "machine tea.example login brewer password oolong-at-noon\n";

export const secretFile: Rule = {
  id: "secret-file",
  summary: "A credential file would ship",
  reason:
    "A script that runs in the skill directory can leave a `.netrc`, saved authentication tokens, a key store or a browser session there. The rule also reports a `prod.env` or `.mcp.json` that contains a credential, and an archive that contains such a file or a `.env`. A file with only placeholders is not reported, and a file in a sample or test directory is a warning.",
  source: REAL_SKILLS,
  severity: "error",
  ignoresBaseline: true,
  examples: {
    bad: { ...createSkillWithFields(), ".netrc": LOGIN },
    good: { ...createSkillWithFields(), ".netrc": LOGIN, ".skillignore": ".netrc\n" },
  },
  check: (skill) => scanSkill(skill).filter(({ rule }) => rule === "secret-file"),
};
