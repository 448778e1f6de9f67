import { getMatchSpan } from "../../syntax/lines.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { REAL_SKILLS } from "../sources.js";

const FIELD_PLACEHOLDER =
  /\{\{ ?[\w.-]+ ?\}\}|^\W*(?:TODO|TBD|FIXME)(?=\s*(?:$|[:：.!(\]]|[-–—] ))|\[(?:TODO|TBD)\b[^\]]{0,200}\]?|^replace (?:this )?with\b|\blorem ipsum\b|^(?:your|a brief|short) description\b|\bdescription (?:goes )?here\b/i;
const BODY_PLACEHOLDER =
  /(?<!["'“「])\[(?:TODO|FIXME):[^\]\n]{0,200}\]?|(?<=^[#>* -]{0,8})(?:(?:TODO|FIXME):|\{\{ ?(?:name|title|description) ?\}\}(?=\s*$)|(?:Insert|Add|Write) (?:your )?(?:\w+ )?instructions (?:here|below)|Lorem ipsum dolor)/gm;

export const templatePlaceholder: Rule = {
  id: "template-placeholder",
  summary: "A template placeholder was never filled in",
  reason:
    "The model reads the placeholder as the skill's description or instructions. Code, and the skill's own template files, are not checked.",
  source: REAL_SKILLS,
  severity: "warning",
  examples: {
    bad: createSkillWithBody("[TODO: say how long to steep]"),
    good: createSkillWithBody("Steep for three minutes."),
  },
  *check(skill) {
    const cause = "template";
    const help = "write the real text, or delete it";
    for (const key of ["description", "license", "compatibility"]) {
      const field = skill.findTextField(key);
      const marker = field && FIELD_PLACEHOLDER.exec(field.value)?.[0];
      if (marker)
        yield {
          span: skill.findSpanInField(field, marker),
          cause,
          message: `the ${key} still has a placeholder`,
          help,
        };
    }
    const { entry, bodyStart } = skill;
    if (entry?.kind !== "markdown" || !/TODO|FIXME|\{\{|instructions (?:here|below)|Lorem/.test(entry.text)) return;
    for (const match of entry.text.matchAll(BODY_PLACEHOLDER)) {
      if (match.index < bodyStart || entry.markdown.classifyOffset(match.index) !== "prose") continue;
      yield { span: getMatchSpan(match), cause, message: "the instructions still have a placeholder", help };
    }
  },
};
