import { isEnglish } from "../english.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

const TRIGGER_PHRASE =
  /\b(?:when(?:ever)?|if|trigger\w*|invoked?|activates?|before|after|during|while|use (?:this|it|for|to|on|in|as|at|with|only|proactively)|(?:used|useful|ideal|perfect|best|designed|intended|suitable|applies|apply) (?:for|to)|use cases?|for (?:any|tasks|requests|questions|\w+ing)|asks?|asked|mentions?)\b/i;

/** A longer description usually has enough detail for the model to match a request to it. */
const MAX_WORDS_FOR_WARNING = 20;

export const descriptionTrigger: Rule = {
  id: "description-trigger",
  summary: "The description does not say when to use the skill",
  reason:
    "The model selects a skill by its description alone, and tends to skip one that only says what the skill is. Only English descriptions are checked. Over 20 words the finding is a note. The rule ignores a skill that only the user can invoke.",
  source: SPECIFICATION,
  severity: "warning",
  examples: {
    bad: createSkillWithFields("description: A tea brewing guide with tables."),
    good: createSkillWithFields(),
  },
  *check(skill) {
    const description = skill.findTextField("description");
    if (!description || TRIGGER_PHRASE.test(description.value)) return;
    const hasOtherTrigger =
      skill.findTextField("when_to_use") || skill.findField("disable-model-invocation")?.value === true;
    if (hasOtherTrigger || !isEnglish(description.value)) return;
    yield {
      span: description.valueSpan,
      isMinor: description.value.trim().split(/\s+/).length > MAX_WORDS_FOR_WARNING,
      message: "the description does not say when to use the skill",
      help: 'add a sentence such as "Use when the user asks for …", in the words that a user would say',
    };
  },
};
