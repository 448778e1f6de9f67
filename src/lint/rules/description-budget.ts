import { formatCount, formatNumber } from "../../base/format.js";
import { toDisplayPath } from "../../base/paths.js";
import { LISTING_BUDGET } from "../../platform/claude-code.js";
import { createSkillWithFields } from "../examples.js";
import { getListings } from "../listings.js";
import type { Rule } from "../rule.js";
import { CLAUDE_CODE_CLIENT } from "../sources.js";

const LONG_DESCRIPTION_SKILL = createSkillWithFields(`description: Use for ${"tea, ".repeat(198)}cake`);
const SIBLING_SKILLS = { "../tea-#/SKILL.md": { copies: 24, of: LONG_DESCRIPTION_SKILL["SKILL.md"] } };

export const descriptionBudget: Rule = {
  id: "description-budget",
  summary: "The descriptions of a plugin or project exceed Claude Code's listing budget",
  reason: `Skills that exceed the budget are listed by name only, so the model cannot tell when to use them. The budget is about ${formatNumber(LISTING_BUDGET)} characters for a model with a context window of a million tokens, and 1,600 for one with 200,000. A Chinese, Japanese or Korean character counts twice, and the user's other skills share the budget. The finding is reported at the longest description.`,
  source: CLAUDE_CODE_CLIENT,
  severity: { "claude-code": "warning" },
  examples: {
    bad: { ...createSkillWithFields(`description: Use for ${"tea, ".repeat(202)}cake`), ...SIBLING_SKILLS },
    good: createSkillWithFields(),
  },
  *check(skill) {
    const listing = getListings(skill.run).get(skill.directory.dir);
    if (!listing || listing.columns <= LISTING_BUDGET) return;
    const listingPath = `${toDisplayPath(listing.dir, skill.run.project.cwd)}/`;
    yield {
      span: skill.findField("description")?.keySpan,
      message: `the descriptions of ${formatCount(listing.skillCount, "skill")} in ${listingPath} take ${formatCount(listing.columns, "character")}, over the ${formatNumber(LISTING_BUDGET)} that Claude Code lists; this is the longest`,
      help: "shorten them, split the plugin, or set `disable-model-invocation: true` on skills that only the user invokes",
    };
  },
};
