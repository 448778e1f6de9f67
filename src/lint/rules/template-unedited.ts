import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { memoize } from "../../base/memoize.js";
import { resolvePackagePath } from "../../base/package.js";
import { TEMPLATE_FILE } from "../../project/names.js";
import { parseFrontmatter } from "../../syntax/frontmatter.js";
import { createSkillWithBody, createSkillWithFields } from "../examples.js";
import type { Rule } from "../rule.js";

const MARKER = /\{\{.*?\}\}/;
/** A shorter fragment can match unrelated text. */
const MIN_FRAGMENT_LENGTH = 20;
/** The fraction of a template's fragments that can be missing while the text still counts as unedited. */
const MAX_MISSING_FRACTION = 0.2;

/** Loads each built-in template as the literal fragments between its `{{…}}` markers. */
const loadTemplates = memoize(() => {
  const directory = resolvePackagePath("templates");
  return readdirSync(directory).flatMap((name) => {
    const file = join(directory, name, TEMPLATE_FILE);
    const text = existsSync(file) ? readFileSync(file, "utf8") : "";
    const frontmatter = parseFrontmatter(text);
    if (frontmatter.kind !== "parsed") return [];
    const description = splitFragments(String(frontmatter.data.description));
    return { name, description, body: splitFragments(text.slice(frontmatter.fences.bodyStart)) };
  });
});

export const templateUnedited: Rule = {
  id: "template-unedited",
  summary: "The description or the instructions are still those of a built-in template",
  reason:
    "Each template is a working example with its own subject, so an unedited skill does not do what its name says.",
  source: "skillkit's own templates",
  severity: "note",
  warnsAtUpload: true,
  examples: {
    bad: createSkillWithFields(
      'description: "Tea reviews a draft for readability, with exact counts of its words and overlong sentences. Use when the user asks to review, tighten or measure a piece of writing."',
    ),
    good: createSkillWithBody("Steep it for three minutes."),
  },
  *check(skill) {
    const field = skill.findTextField("description");
    for (const { name, description, body } of loadTemplates()) {
      const hasDescription = matchesTemplate(field?.value ?? "", description);
      const hasBody = matchesTemplate(skill.entry?.text ?? "", body);
      if (!hasDescription && !hasBody) continue;
      const subject = hasBody ? (hasDescription ? "the text is" : "the instructions are") : "the description is";
      yield {
        span: hasDescription ? field?.valueSpan : undefined,
        cause: "template",
        message: `${subject} still the ${name} template's`,
        help: "replace it with text that describes this skill",
      };
    }
  },
};

function splitFragments(text: string): string[] {
  const fragments = text.split("\n").flatMap((line) => line.split(MARKER));
  return fragments.map((fragment) => fragment.trim()).filter((fragment) => fragment.length >= MIN_FRAGMENT_LENGTH);
}

function matchesTemplate(text: string, fragments: readonly string[]): boolean {
  let allowedMissing = Math.floor(fragments.length * MAX_MISSING_FRACTION);
  return fragments.length > 0 && fragments.every((fragment) => text.includes(fragment) || allowedMissing-- > 0);
}
