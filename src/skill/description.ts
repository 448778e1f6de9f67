import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { listFields } from "../syntax/fields.js";
import { parseFrontmatter } from "../syntax/frontmatter.js";

/** Replaces the description in the SKILL.md `text`, changing no other byte. Returns undefined if its YAML prevents that. */
export function replaceDescription(text: string, description: string): string | undefined {
  const before = parseFrontmatter(text);
  if (before.kind !== "parsed") return undefined;
  const span = listFields(before).find(({ key }) => key === "description")?.valueSpan;
  if (!span) return undefined;
  // The span of a block scalar includes its last line ending.
  const end = span.start + text.slice(span.start, span.end).trimEnd().length;
  // Quote by the rules of YAML 1.1, which needs quotes in more cases than 1.2, so that parsers of both versions read a
  // string.
  const yamlScalar = stringify(description, { lineWidth: 0, version: "1.1", blockQuote: false }).trimEnd();
  return [...(yamlScalar.includes("\n") ? [] : [yamlScalar]), JSON.stringify(description)]
    .map((value) => text.slice(0, span.start) + value + text.slice(end))
    .find((editedText) => {
      const after = parseFrontmatter(editedText);
      return after.kind === "parsed" && isDeepStrictEqual(after.data, { ...before.data, description });
    });
}
