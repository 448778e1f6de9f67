import { basename } from "node:path";
import { getNameFormatError } from "../../skill/name.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

export const nameDirectory: Rule = {
  id: "name-folder",
  summary: "The name differs from the directory name",
  reason:
    "The specification requires the two to match. Claude Code names the command after the directory, whereas an upload uses `name`. The finding is a note if the directory only adds a numeric prefix, or is the project root. `--fix` never changes the name, because a new name creates a new skill.",
  source: SPECIFICATION,
  severity: { api: "warning", "claude-ai": "warning", "claude-code": "warning", spec: "error" },
  examples: { bad: createSkillWithFields("name: brew-tea"), good: createSkillWithFields() },
  *check(skill) {
    const name = skill.findTextField("name");
    const directory = basename(skill.directory.dir);
    if (!name || name.value === directory || getNameFormatError(name.value)) return;
    // The name of a checkout's root directory is chosen by whoever clones it.
    const isDeliberate =
      directory.replace(/^[\d._-]+/, "") === name.value || skill.directory.dir === skill.run.project.root;
    yield {
      isMinor: isDeliberate && skill.surface !== "spec",
      span: name.valueSpan,
      message: `the name is ${name.value}, but the directory is ${directory}`,
      help: `rename the directory to ${name.value}, the name that is uploaded`,
    };
  },
};
