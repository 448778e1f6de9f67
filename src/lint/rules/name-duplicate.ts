import { formatCount } from "../../base/format.js";
import { toDisplayPath } from "../../base/paths.js";
import { isInSearchScope } from "../../project/discover.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { createSkillWithFields } from "../examples.js";
import type { LintedSkill } from "../linted-skill.js";
import { findSkillScope } from "../listings.js";
import type { Rule } from "../rule.js";
import { BUNDLE_FORMAT } from "../sources.js";

export const nameDuplicate: Rule = {
  id: "name-duplicate",
  summary: "Two skills have the same name",
  reason:
    "The lockfile and the container identify a skill by its name, so one skill would replace the other. In Claude Code each plugin has its own namespace. The rule ignores a copy outside the project's skills, such as one in an agent's hidden directory, unless both are published together.",
  source: BUNDLE_FORMAT,
  severity: { api: "error", "claude-ai": "error", "claude-code": "warning", spec: "warning" },
  guardsUpload: true,
  guardsLockfile: true,
  examples: {
    bad: { ...createSkillWithFields(), "../drafts/tea/SKILL.md": createSkillWithFields()["SKILL.md"] },
    good: {
      ...createSkillWithFields(),
      "../coffee/SKILL.md": createSkillWithFields("name: coffee", "description: Use for coffee.")["SKILL.md"],
    },
  },
  *check(skill) {
    const duplicates = skill.run.peers.findByName(skill.directory.name).filter((other) => isNameConflict(skill, other));
    const [firstDuplicate] = duplicates;
    if (!firstDuplicate) return;
    const suffix = duplicates.length > 1 ? ` and ${formatCount(duplicates.length - 1, "more skill")}` : "";
    yield {
      span: skill.findField("name")?.valueSpan,
      message: `the name is also used by ${toDisplayPath(firstDuplicate.dir, skill.run.project.cwd)}${suffix}`,
      help: "rename one of them, or exclude one with `skills` in the config",
    };
  },
};

function isNameConflict({ directory, run, surface }: LintedSkill, other: SkillDirectory): boolean {
  if (other.dir === directory.dir) return false;
  if (surface === "claude-code" && !run.forUpload) {
    const [scope, otherScope] = [findSkillScope(directory, run), findSkillScope(other, run)];
    if (scope.dir !== otherScope.dir && (scope.isPlugin || otherScope.isPlugin)) return false;
  }
  return run.forUpload || !(isCopy(directory, other, run.project) || isCopy(other, directory, run.project));
}

/** Whether `copy` is not a project skill, and is either in an agent's directory or identical to the project skill `original`. */
function isCopy(copy: SkillDirectory, original: SkillDirectory, project: Project): boolean {
  if (isInSearchScope(project, copy.file)) return false;
  if (/(?:^|\/)\.[\w-]+\/skills\//.test(toDisplayPath(copy.dir, project.root))) return true;
  const getText = ({ source }: SkillDirectory) => ("text" in source ? source.text : source);
  return getText(copy) === getText(original) && isInSearchScope(project, original.file);
}
