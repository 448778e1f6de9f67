import { toSkillkitError } from "../../base/system-error.js";
import { readTextFile } from "../../base/text.js";
import { getBaseName } from "../../skill/references/paths.js";
import { SourceFile } from "../../skill/source-file.js";
import { createSkillWithFields } from "../examples.js";
import { getFileSecrets } from "../file-secrets.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

const SAMPLE_SETTING = ["TEA_TOKEN=", "q7Zr2LmX9vKd4TbW8nYc"].join("");

export const secretUnshipped: Rule = {
  id: "secret-unshipped",
  summary: "A `.env` file in the skill directory contains a secret",
  reason: "skillkit excludes the file from the bundle, but other tools may zip, copy or commit the whole directory.",
  source: REAL_SKILLS,
  severity: "warning",
  ignoresBaseline: true,
  examples: {
    bad: { ...createSkillWithFields(), ".env": `${SAMPLE_SETTING}\n` },
    good: { ...createSkillWithFields(), "../../.env": `${SAMPLE_SETTING}\n` },
  },
  *check(skill) {
    for (const { path } of skill.selection.excluded) {
      if (!getBaseName(path).startsWith(".env")) continue;
      const file = new SourceFile(path, readTextOrEmpty(skill.toAbsolutePath(path), skill.run.project.cwd));
      const secret = getFileSecrets(file).find(({ certainty }) => certainty !== "placeholder");
      if (!secret) continue;
      yield {
        file,
        span: { start: secret.start, end: secret.end },
        message: `${path} contains ${secret.kind}; it does not ship, but it is in the skill directory`,
        help: "move it out of the skill",
      };
    }
  },
};

function readTextOrEmpty(file: string, cwd: string): string {
  try {
    return readTextFile({ file, code: "env-unreadable", cwd }, 1_000_000);
  } catch (error) {
    // The file does not ship, so a read error is ignored.
    // `toSkillkitError` is called only because it rethrows unexpected errors.
    toSkillkitError(error, cwd);
    return "";
  }
}
