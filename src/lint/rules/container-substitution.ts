import { getMatchSpan } from "../../syntax/lines.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule } from "../rule.js";
import { CLAUDE_CODE_DOCS } from "../sources.js";

const SUBSTITUTION =
  /\$ARGUMENTS\b|\$\{CLAUDE_[A-Z_]{1,40}\}|(?<!\S)!`[^`\n]{1,200}`|\$\d(?![\w,.%/+–-]| ?(?:[mb]illion|per\b))/g;

export const containerSubstitution: Rule = {
  id: "container-substitution",
  summary: "SKILL.md uses a substitution that only Claude Code makes",
  reason:
    "On other surfaces the model sees `$ARGUMENTS`, a `CLAUDE_` variable, or a command after `!` as literal text.",
  source: CLAUDE_CODE_DOCS,
  severity: { api: "warning", "claude-ai": "warning" },
  examples: {
    bad: createSkillWithBody("Brew $ARGUMENTS."),
    good: createSkillWithBody("Brew the tea that the user names."),
  },
  *check(skill) {
    const { entry, bodyStart } = skill;
    if (entry?.kind !== "markdown") return;
    // `$1` can also be a price or a shell parameter, so it is reported only if the skill declares arguments.
    const takesArguments = Boolean(skill.findField("argument-hint") ?? skill.findField("arguments"));
    for (const match of entry.text.matchAll(SUBSTITUTION)) {
      const [token] = match;
      const isNumbered = /^\$\d/.test(token);
      if (match.index < bodyStart || (isNumbered && (!takesArguments || entry.markdown.findFenceAt(match.index))))
        continue;
      const isQuoted = token.startsWith("!") && entry.markdown.findCodeSpanAt(match.index);
      if (isQuoted || entry.markdown.classifyOffset(match.index) === "code") continue;
      yield {
        span: getMatchSpan(match),
        cause: isNumbered ? "$ARGUMENTS" : token.startsWith("!") ? "!" : token,
        message: `only Claude Code replaces ${token}`,
        help:
          token.includes("_DIR") || token.includes("_ROOT")
            ? "use a path relative to the skill directory"
            : "replace it with plain instructions, or lint with `--surface claude-code`",
      };
    }
  },
};
