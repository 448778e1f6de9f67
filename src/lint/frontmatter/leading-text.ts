import type { SourceFile } from "../../skill/source-file.js";
import { parseFrontmatter } from "../../syntax/frontmatter.js";
import type { Violation } from "../rule.js";

/** Frontmatter that starts after this offset is assumed to be a sample. */
const MAX_FRONTMATTER_OFFSET = 2000;

/** Returns a violation if a comment, a title or a blank line precedes the frontmatter. */
export function checkLeadingText({ text, lines }: SourceFile): Violation | undefined {
  const start = text.slice(0, MAX_FRONTMATTER_OFFSET).search(/^---[ \t]*\r*$/m);
  const leadingText = text.slice(0, Math.max(start, 0));
  if (leadingText === "" || /^ {0,3}(?:```|~~~)/m.test(leadingText)) return undefined;
  const frontmatter = parseFrontmatter(text.slice(start));
  if (!("fences" in frontmatter)) return undefined;
  const block = text.slice(start, start + frontmatter.fences.bodyStart);
  if (!/^(?:name|description):/m.test(block)) return undefined;

  const isBlank = leadingText.trim() === "";
  const subject = isBlank ? "a blank line" : /^\s*(?:<!--|\/\/)/.test(leadingText) ? "a comment" : "text";
  const lineEnd = block.endsWith("\n") ? "" : block.includes("\r\n") ? "\r\n" : "\n";
  return {
    span: lines.getLineSpanAt(Math.max(leadingText.search(/\S/), 0)),
    message: `${subject} precedes the frontmatter, which must be at the start of the file`,
    help: `${isBlank ? "delete it" : "move it below the frontmatter"}, or run \`skillkit lint --fix\``,
    fix: [{ start: 0, end: start + block.length, text: isBlank ? block : block + lineEnd + leadingText }],
  };
}
