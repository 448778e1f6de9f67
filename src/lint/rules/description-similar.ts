import { toDisplayPath } from "../../base/paths.js";
import { createSkillWithFields, DESCRIPTION } from "../examples.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

export const descriptionSimilar: Rule = {
  id: "description-similar",
  summary: "The description is nearly identical to another skill's",
  reason:
    "The model cannot choose between two skills whose descriptions share 80% of their words. The rule ignores descriptions that follow one template but each name their own subject.",
  source: REAL_SKILLS,
  severity: "warning",
  examples: {
    bad: { ...createSkillWithFields(), "../brew/SKILL.md": createSkillWithFields("name: brew")["SKILL.md"] },
    good: {
      ...createSkillWithFields(),
      "../coffee/SKILL.md": createSkillWithFields(
        "name: coffee",
        `description: ${DESCRIPTION.replace("tea", "coffee")}`,
      )["SKILL.md"],
    },
  },
  *check(skill) {
    const description = skill.findTextField("description");
    const similarSkill = description && skill.run.peers.findSimilarSkill(skill.directory);
    if (!similarSkill) return;
    yield {
      span: description.valueSpan,
      message: `the description is nearly identical to that of ${toDisplayPath(similarSkill.dir, skill.run.project.cwd)}`,
      help: "describe how this skill differs, or merge the two",
    };
  },
};
