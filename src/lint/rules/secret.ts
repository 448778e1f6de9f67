import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { scanSkill } from "../secret-scan.js";
import { API_DOCS } from "../sources.js";

// Split in two so that secret scanners do not flag this file.
const SAMPLE_KEY = ["sk-ant-", "api03-q7Zr2LmX9vKd4TbW8nYc3HsJ"].join("");

export const secret: Rule = {
  id: "secret",
  summary: "A bundled file contains a key, a token or a password",
  reason:
    "Anyone with an API key for the workspace can download a skill, and the model may repeat what it reads. A known key format, or a realistic password in a URL, is an error. A random value assigned to a name such as `token` is a warning. UTF-16 files and archives are also searched. Placeholders are ignored, and the value is never printed.",
  source: API_DOCS,
  severity: "error",
  ignoresBaseline: true,
  examples: {
    bad: createSkillWithBody(`Sign in with \`${SAMPLE_KEY}\`.`),
    good: createSkillWithBody("Sign in with `sk-ant-your-key-goes-here-xxxx`."),
  },
  check: (skill) => scanSkill(skill).filter(({ rule }) => rule === "secret"),
};
