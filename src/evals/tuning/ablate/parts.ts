import { computePosition, decodeText } from "../../../base/text.js";
import { SKILL_FILE } from "../../../project/names.js";
import type { Bundle, BundleFile } from "../../../skill/bundle/bundle.js";
import { computeDigest } from "../../../skill/bundle/digest.js";
import { estimateTokens } from "../../../skill/tokens.js";
import { parseFrontmatter } from "../../../syntax/frontmatter.js";
import type { Span } from "../../../syntax/lines.js";
import { Markdown } from "../../../syntax/markdown.js";

const PREAMBLE_TITLE = "(before the first heading)";

/** A section or a file that ablation can remove from a skill. */
export interface SkillPart {
  /** The section's heading, or the file's path. */
  part: string;
  kind: "section" | "file";
  /** The estimated token count. Null for a binary file. */
  tokens: number | null;
  /** Set for a section: its location in the bundled SKILL.md, and its text. */
  section?: Span & { line: number; text: string };
}

/** A section extends from its heading to the next heading of any level, so removing it keeps its subsections. */
export function listSkillParts(files: readonly BundleFile[]): SkillPart[] {
  const fileParts = files
    .filter(({ path }) => path !== SKILL_FILE)
    .map(({ path, content }): SkillPart => {
      const text = decodeText(content);
      return { part: path, kind: "file", tokens: text === undefined ? null : estimateTokens(text) };
    });
  return [...listSections(files.find(({ path }) => path === SKILL_FILE)?.content.toString() ?? ""), ...fileParts];
}

export function createBundleWithout(
  name: string,
  files: readonly BundleFile[],
  removedParts: readonly SkillPart[],
): Bundle {
  const spans = removedParts.flatMap(({ section }) => section ?? []).sort((a, b) => b.start - a.start);
  const remainingFiles = files
    .filter(({ path }) => !removedParts.some(({ kind, part }) => kind === "file" && part === path))
    .map((file) => {
      if (file.path !== SKILL_FILE) return file;
      const text = spans.reduce(
        (rest, { start, end }) => rest.slice(0, start) + rest.slice(end),
        file.content.toString(),
      );
      return { ...file, content: Buffer.from(text) };
    });
  return { name, digest: computeDigest(remainingFiles), files: remainingFiles };
}

function listSections(text: string): SkillPart[] {
  const frontmatter = parseFrontmatter(text);
  const bodyStart = frontmatter.kind === "parsed" ? frontmatter.fences.bodyStart : 0;
  const markdown = new Markdown(text);
  const headings = markdown.headings().filter(({ start }) => start >= bodyStart);
  const sectionStarts = [
    { title: PREAMBLE_TITLE, start: bodyStart, end: bodyStart },
    ...headings.map((heading) => ({
      title: markdown.getPlainText(heading).trim(),
      start: heading.start,
      end: heading.end,
    })),
  ];
  return sectionStarts.flatMap(({ title, start, end: headingEnd }, index): SkillPart[] => {
    const end = sectionStarts[index + 1]?.start ?? text.length;
    // Skip a heading with no body text, which no case can depend on.
    if (text.slice(headingEnd, end).trim() === "") return [];
    const sectionText = text.slice(start, end);
    const section = { start, end, line: computePosition(text, start).line, text: sectionText };
    return [{ part: title, kind: "section", tokens: estimateTokens(sectionText), section }];
  });
}
