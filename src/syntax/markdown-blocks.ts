import type { Env, Token } from "markdown-it";
import type { LineIndex, Span } from "./lines.js";
import { getMarkdownParser, MAX_NESTING } from "./markdown-parser.js";
import { FenceNestingState, parseFenceLanguage } from "./nested-fences.js";

/** A leaf block of a document. Its span covers entire lines, without the last line ending. */
export interface Block extends Span {
  kind: "frontmatter" | "paragraph" | "heading" | "row" | "fence" | "indented" | "html" | "definition";
  /** The block's text without markers and indentation: one string per cell for a row, and otherwise one string. */
  contents: string[];
  /** The 1-based line on which `contents` starts. */
  contentLine: number;
  /** For a fence: its language in lower case, or "" if it has none. */
  language?: string;
  /** From 1 to 6. */
  headingLevel?: number;
  /** The block is a table row, or the first block of a list item. */
  isItem: boolean;
  /** If `isItem`, the block before the enclosing list or table. Otherwise, the previous block. */
  introBlock: Block | undefined;
}

export interface BlockStructure {
  /** Sorted and disjoint. */
  blocks: Block[];
  /** markdown-it's environment, with the link definitions that inline parsing needs. */
  env: Env;
  /** Lists or quotes are nested deeper than `MAX_NESTING`, so some text is in no block. */
  isTooDeep: boolean;
}

const KINDS = new Map<string, Block["kind"]>([
  ["paragraph_open", "paragraph"],
  ["heading_open", "heading"],
  ["tr_open", "row"],
  ["fence", "fence"],
  ["code_block", "indented"],
  ["html_block", "html"],
  ["reference_definition", "definition"],
]);

/** A `---` line, a YAML key, and everything up to the next `---` line. Without the key, `---` is a thematic break. */
const FRONTMATTER = /^\s*---[ \t]*\r?\n(?=(?:#.*\r?\n|\r?\n){0,50}["']?[\w-]+["']?:)[\s\S]*?\n---[ \t]*(?=\r?\n|$)/;

export function parseBlocks(lines: LineIndex): BlockStructure {
  const frontmatter = FRONTMATTER.exec(lines.text)?.[0] ?? "";
  const { tokens, env } = tokenize(frontmatter.replace(/[^\n]+/g, "") + lines.text.slice(frontmatter.length));
  const blocks: Block[] = [];
  if (frontmatter !== "") {
    const location = { start: 0, end: frontmatter.length, contentLine: 1 };
    blocks.push({ kind: "frontmatter", ...location, contents: [frontmatter], isItem: false, introBlock: undefined });
  }

  // For each open list or table, the block before it.
  const introBlocks: (Block | undefined)[] = [];
  let previous: Block | undefined;
  let opensItem = false;
  let isTooDeep = false;
  for (const { type, tag, map, content, info, level, nesting } of tokens) {
    const kind = KINDS.get(type);
    if (kind && map) {
      const isItem = opensItem || kind === "row";
      const block: Block = {
        kind,
        start: lines.getLineSpan(map[0] + 1).start,
        end: lines.getLineSpan(map[1]).end,
        contents: nesting === 0 ? [content] : [],
        contentLine: map[0] + (kind === "fence" ? 2 : 1),
        language: kind === "fence" ? parseFenceLanguage(info) : undefined,
        headingLevel: kind === "heading" ? Number(tag.slice(1)) : undefined,
        isItem,
        introBlock: isItem ? introBlocks.at(-1) : previous,
      };
      blocks.push(block);
      if (kind !== "row") previous = block;
      opensItem = false;
    } else if (type === "inline") blocks.at(-1)?.contents.push(content);
    else if (type === "list_item_open" || type === "list_item_close") opensItem = nesting === 1;
    else if (type.endsWith("list_open") || type === "table_open") introBlocks.push(previous);
    else if (type.endsWith("list_close") || type === "table_close") introBlocks.pop();
    if (!kind && nesting === 1 && level + 1 >= MAX_NESTING) isTooDeep = true;
  }
  return { blocks, env, isTooDeep };
}

function tokenize(text: string): { tokens: Token[]; env: Env } {
  const env = { nesting: new FenceNestingState() };
  const tokens = getMarkdownParser().parse(text, env);
  if (!env.nesting.isUnbalanced) return { tokens, env };
  const plainEnv = {};
  return { tokens: getMarkdownParser().parse(text, plainEnv), env: plainEnv };
}
