import { formatCount } from "../../base/format.js";
import { estimateTokens } from "../../skill/tokens.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { SPECIFICATION } from "../sources.js";

const RECOMMENDED_MAX_TOKENS = 5000;
/** Up to this token count the finding is only a note, because the excess may be an estimation error. */
const WARNING_THRESHOLD_TOKENS = 6000;

export const bodySize: Rule = {
  id: "body-size",
  summary: "The instructions are over about 5,000 tokens",
  reason:
    "All of SKILL.md is loaded whenever the skill triggers, whereas other files are read only when needed. The token count is an estimate, so up to 6,000 tokens the finding is a note.",
  source: SPECIFICATION,
  severity: "warning",
  examples: {
    bad: createSkillWithBody("Steep it, taste it, and steep it again. ".repeat(600)),
    good: createSkillWithBody("Steep it."),
  },
  *check({ entry, bodyStart }) {
    const body = entry?.text.slice(bodyStart) ?? "";
    // Text rarely has fewer than 2.5 bytes per token, so a shorter body is not tokenized.
    const tokenCount =
      Buffer.byteLength(body) > 2.5 * RECOMMENDED_MAX_TOKENS ? estimateTokens(body.replaceAll("\r\n", "\n")) : 0;
    if (tokenCount <= RECOMMENDED_MAX_TOKENS) return;
    yield {
      isMinor: tokenCount <= WARNING_THRESHOLD_TOKENS,
      message: `the instructions are about ${formatCount(Math.ceil(tokenCount / 100) * 100, "token")}, over the recommended 5,000`,
      help: "move rarely needed content into separate files, and say when to read each",
    };
  },
};
