import type { Reference } from "../../skill/references/graph.js";
import { getBaseName } from "../../skill/references/paths.js";
import type { Block } from "../../syntax/markdown-blocks.js";
import type { TextContext } from "./text-context.js";

// Classifies a mention by its position in the document structure. These checks do not depend on the natural language.

const MAX_NEIGHBOURS_PER_SIDE = 6;
const MAX_NEIGHBOUR_LINE_DISTANCE = 3;
/** The number of characters before a list item that are searched for the directory that the list describes. */
const MAX_LIST_LENGTH = 4000;
const DIRECTORY = /(?<![\w/.-])(?:\.\/)?([\w-]{1,60}(?:\/[\w-]{1,60}){0,4})\/(?![\w<{*])/g;

/** Returns the other references in the same list, table or paragraph as `reference`. */
export function findNeighbours(reference: Reference, references: readonly Reference[]): Reference[] {
  const { file, mention, index } = reference;
  const getLine = ({ mention }: Reference) => file.lines.getPosition(mention.start).line;
  return references
    .slice(Math.max(0, index - MAX_NEIGHBOURS_PER_SIDE), index + MAX_NEIGHBOURS_PER_SIDE + 1)
    .filter((other) => {
      if (other.file !== file || [mention.path, "SKILL.md", ""].includes(other.mention.path)) return false;
      if (Math.abs(getLine(other) - getLine(reference)) > MAX_NEIGHBOUR_LINE_DISTANCE) return false;
      const starts = [mention.start, other.mention.start];
      return !/\n\s*\n[^\s*+\d-]|\n#/.test(file.text.slice(Math.min(...starts), Math.max(...starts)).slice(0, 2000));
    });
}

/** Whether the mention starts an item of a list whose lead-in or heading names a directory that satisfies `predicate`. */
export function isListedUnder(
  textContext: TextContext,
  { file, mention }: Reference,
  predicate: (directory: string) => boolean,
): boolean {
  const hasMatchingDirectory = (text: string) =>
    Array.from(text.matchAll(DIRECTORY), ([, directory = ""]) => directory).some(predicate);
  // Search the raw text of the section first, because that needs no parse.
  const precedingText = file.text.slice(Math.max(0, mention.start - MAX_LIST_LENGTH), mention.start);
  if (
    !textContext.mayStartItem ||
    !hasMatchingDirectory(precedingText.slice(precedingText.lastIndexOf("\n#") + 1)) ||
    !textContext.startsItem
  )
    return false;
  const leadInBlock = textContext.block?.introBlock;
  const heading = [leadInBlock, leadInBlock?.introBlock].find((block) => block?.kind === "heading");
  const title = heading ? file.text.slice(heading.start, heading.end).slice(0, 300) : "";
  return !textContext.isInCodeBlock && hasMatchingDirectory(`${textContext.leadIn} ${title}`);
}

/**
 * Whether the mention is the caption of a code block that shows the file's content. A caption is a heading or a separate
 * line above the block, or a comment at the start of the block.
 */
export function isCaption(textContext: TextContext, { file: { markdown }, mention }: Reference): boolean {
  const isNearFence = /```|~~~/.test(markdown.text.slice(Math.max(0, mention.start - 100), mention.end + 200));
  const block = isNearFence ? textContext.block : undefined;
  if (!block) return false;
  if (block.kind === "fence") {
    const line = markdown.lines().getPosition(mention.start).line - block.contentLine;
    const isComment = /^\s*(?:#|\/\/|--|<!--|\/\*) ?(?:\w+: ?)?$/.test(textContext.lineBefore);
    return line < 0 || (line <= 1 && isComment && isFileListing(block, mention.path));
  }
  const isOnlyContent =
    block.kind === "paragraph" &&
    /^[^§]{0,12}:?$/.test(textContext.sentenceBefore) &&
    /^[\s:]*$/.test(textContext.sentenceAfter);
  if (block.kind !== "heading" && (!isOnlyContent || /\w$/.test(textContext.sentenceBefore.trim()))) return false;
  const next = markdown.findBlockAt(block.end + markdown.text.slice(block.end, block.end + 200).search(/\S/));
  return next?.kind === "fence" && isFileListing(next, mention.path);
}

/**
 * Whether the block shows the content of `path`.
 * False if the block runs the file, or is a shell block while `path` is not a shell script.
 */
function isFileListing({ contents: [code = ""], language = "" }: Block, path: string): boolean {
  const isUsage = code
    .split("\n", 200)
    .some(
      (line) =>
        line.includes(getBaseName(path).replace(/\.py$/, "")) &&
        /^\s*(?:\$ )?(?:\.\/|python|node|bash|sh |uv |from |import |scripts\/)/.test(line),
    );
  return !isUsage && (!/^(?:bash|sh|shell|zsh|console)$/.test(language) || /\.(?:sh|bash|zsh)$/.test(path));
}
