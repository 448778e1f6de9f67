import { isScalar } from "yaml";
import { quoteYaml } from "../../syntax/fields.js";
import { createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";

export const frontmatterCutShort: Rule = {
  id: "frontmatter-cut-short",
  summary: "YAML parses the end of a value as a comment",
  reason: "In unquoted text a `#` after a space starts a comment, so the model never sees the rest of the line.",
  source: "The YAML specification",
  severity: "warning",
  fixable: true,
  examples: {
    bad: createSkillWithFields("description: Use when tea is ordered in #kitchen"),
    good: createSkillWithFields('description: "Use when tea is ordered in #kitchen"'),
  },
  *check({ entry, fields }) {
    for (const { key, node, value, valueSpan } of fields) {
      if (!entry || !isScalar(node) || node.type !== "PLAIN" || typeof value !== "string" || key === "name") continue;
      const rest = entry.text.slice(valueSpan.end, entry.lines.getLineSpanAt(valueSpan.end).end).trimEnd();
      // A `#` followed by a space is probably an intentional comment.
      if (!/^ #(?!skillkit-)\w/.test(rest)) continue;
      const end = valueSpan.end + rest.length;
      yield {
        span: { start: valueSpan.end + 1, end },
        message: `the ${key} ends before this "#", which YAML reads as the start of a comment`,
        help: "put the value in quotes, or run `skillkit lint --fix`",
        fix: [{ start: valueSpan.start, end, text: quoteYaml(entry.text.slice(valueSpan.start, end)) }],
      };
    }
  },
};
