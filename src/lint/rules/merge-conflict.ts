import { findConflicts } from "../conflicts.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

const CONFLICT_KEYWORD = /confli[ct]|konflikt|конфликт|冲突|衝突|競合|コンフリクト|충돌/i;
const CONFLICT = [`${"<".repeat(7)} HEAD`, "Steep it twice.", "=".repeat(7), "Steep it once.", `${">".repeat(7)} main`];

export const mergeConflict: Rule = {
  id: "merge-conflict",
  summary: "A file has git's conflict markers",
  reason:
    "A script with conflict markers does not run, and instructions with them give the model both versions. The rule ignores a code block or sample in a text about conflicts. A single leftover marker, or a conflict in a script about conflicts, is a warning.",
  source: REAL_SKILLS,
  severity: "error",
  ignoresBaseline: true,
  examples: { bad: createSkillWithBody(CONFLICT.join("\n")), good: createSkillWithBody("Steep it twice.") },
  *check(skill) {
    for (const file of skill.texts.values()) {
      const conflicts = findConflicts(file.text);
      if (conflicts.length === 0) continue;
      const isAboutConflicts = CONFLICT_KEYWORD.test(`${file.path} ${file.text}`);
      if (file.isSample && (isAboutConflicts || CONFLICT_KEYWORD.test(skill.findTextField("description")?.value ?? "")))
        continue;
      for (const { start, end, lastMarkerOffset, isComplete } of conflicts) {
        // In the frontmatter, `frontmatter-invalid` reports this.
        if (file === skill.entry && start < skill.bodyStart) continue;
        const fence = file.kind === "markdown" ? file.markdown.findFenceAt(start) : undefined;
        if (fence && lastMarkerOffset < fence.end && (isAboutConflicts || !isComplete)) continue;
        yield {
          file,
          span: { start, end },
          cause: file.path,
          isUncertain: !isComplete || (isAboutConflicts && file.kind !== "markdown"),
          message: `${file.path} has ${isComplete ? "a merge conflict" : "a marker left from a merge conflict"}`,
          help: "keep the text that you want, and delete the markers",
        };
      }
    }
  },
};
