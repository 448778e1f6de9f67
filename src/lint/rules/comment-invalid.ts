import { findClosestMatch } from "../../base/suggest.js";
import { DIRECTIVES, getDirectives } from "../directives.js";
import { createSkillWithBody } from "../examples.js";
import { REMOVED_RULE_IDS } from "../removed-rules.js";
import type { Rule } from "../rule.js";

/** Takes the other rules' `ids` as a parameter, because importing the rule list would be circular. */
export const createCommentInvalidRule = (ids: string[]): Rule => ({
  id: "comment-invalid",
  summary: "A `skillkit-disable` comment is misspelt, or names no valid rule",
  reason: "The comment has no effect, although it appears to disable a rule.",
  source: "skillkit's comment syntax",
  severity: "warning",
  examples: {
    bad: createSkillWithBody("Read [the log](log.md). <!-- skillkit-disable-line reference-mising -->"),
    good: createSkillWithBody("Read [the log](log.md). <!-- skillkit-disable-line reference-missing -->"),
  },
  *check({ texts }) {
    const validIds = [...ids, ...REMOVED_RULE_IDS, "comment-invalid"];
    const listHint = "`skillkit rules` lists the ids";
    for (const file of texts.values()) {
      for (const { start, end, name: directiveName, ids: directiveIds, coveredSpan } of getDirectives(file)) {
        const location = { file, span: { start, end } };
        if (!coveredSpan)
          yield {
            ...location,
            cause: directiveName,
            message: `${directiveName} is not a directive`,
            help: `write one of ${DIRECTIVES.join(", ")}`,
          };
        else if (directiveIds.length === 0)
          yield { ...location, message: `${directiveName} names no rule`, help: `add a rule id; ${listHint}` };
        for (const id of coveredSpan ? directiveIds.filter((name) => !validIds.includes(name)) : []) {
          const suggestion = findClosestMatch(id, validIds);
          yield {
            ...location,
            cause: id,
            message: `"${id}" is not a rule`,
            help: suggestion ? `did you mean "${suggestion}"?` : `${listHint}; put an explanation after \`--\``,
          };
        }
      }
    }
  },
});
