import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";
import { CLAUDE_CODE_DOCS } from "../sources.js";

/**
 * The effect of removing each key.
 * Removing a key that restricts the model is a warning; removing any other key is a note.
 */
const EFFECTS = new Map([
  ["disable-model-invocation", { effect: "the model may invoke the skill on its own", isMinor: false }],
  ["disallowed-tools", { effect: "no tool is disallowed", isMinor: false }],
  ["hooks", { effect: "the hooks do not run", isMinor: false }],
  ["when_to_use", { effect: "the description alone decides when the skill is used", isMinor: true }],
  ["paths", { effect: "the skill is offered regardless of file paths", isMinor: true }],
  ["context", { effect: "the skill runs in the main conversation", isMinor: true }],
  ["model", { effect: "the conversation's own model is used", isMinor: true }],
  ["effort", { effect: "the conversation's own effort is used", isMinor: true }],
]);

const SHIP_TO_BOTH_CONFIG = { "../../skillkit.config.json": '{ "ship": { "tea": ["api", "claude-code"] } }\n' };

export const frontmatterDroppedKey: Rule = {
  id: "frontmatter-dropped-key",
  summary: "A key that changes the skill's behaviour applies only in Claude Code",
  reason:
    "If a skill ships to Claude Code and to other surfaces, skillkit removes Claude Code's keys for the API and claude.ai. The restrictions that those keys set do not apply there.",
  source: CLAUDE_CODE_DOCS,
  severity: { api: "warning", "claude-ai": "warning" },
  warnsAtUpload: true,
  examples: {
    bad: { ...createSkillWithFields("disable-model-invocation: true"), ...SHIP_TO_BOTH_CONFIG },
    good: { ...createSkillWithFields("argument-hint: kind"), ...SHIP_TO_BOTH_CONFIG },
  },
  *check(skill) {
    for (const { key, value, keySpan } of skill.droppedFields) {
      const { effect, isMinor } = EFFECTS.get(key) ?? {};
      if (effect === undefined || value === false || value === null) continue;
      yield {
        span: keySpan,
        isMinor,
        message: `"${key}" is removed for surfaces other than Claude Code, so on those surfaces ${effect}`,
        help: "if the skill depends on it, ship it only to claude-code",
      };
    }
  },
};
