import { memoize } from "../base/memoize.js";
import { findEnclosingSpan, findSpanBefore, LineIndex, type Span } from "./lines.js";
import type { LinkCandidate } from "./links.js";
import { createLocatedText, ExtractedText, type LocatedText } from "./located-text.js";
import { type Block, parseBlocks } from "./markdown-blocks.js";
import { type InlineParts, parseInline, toPlainText } from "./markdown-inline.js";

/** `shell` is a code block of shell commands, `code` any other code block, and `inline` a code span. */
export type TextKind = "prose" | "inline" | "shell" | "code" | "comment";

/** A link that the parser has confirmed. */
export interface Link {
  /** The offset at which the link starts, including its label. */
  linkStart: number;
  /** False inside an HTML block, where a renderer shows a Markdown link as text but a model still follows it. */
  isRendered: boolean;
}

const SHELL_LANGUAGE = /^(?:bash|sh|shell|zsh|console|shell-session|shellscript|terminal|)$/;

/** A Markdown document. Blocks are parsed on first access, and a block's inline content when that block is queried. */
export class Markdown {
  readonly text: string;
  /** A lone carriage return also ends a line. */
  readonly lines = memoize(() => new LineIndex(this.text.replace(/\r(?!\n)/g, "\n")));
  private readonly getStructure = memoize(() => parseBlocks(this.lines()));
  private readonly inlineParts = new Map<Block, InlineParts>();
  readonly headings = memoize(() => this.blocks.filter(({ kind }) => kind === "heading"));

  constructor(text: string) {
    this.text = text;
  }

  get blocks(): readonly Block[] {
    return this.getStructure().blocks;
  }

  get isTooDeep(): boolean {
    return this.getStructure().isTooDeep;
  }

  findBlockAt(offset: number): Block | undefined {
    return findEnclosingSpan(this.blocks, offset);
  }

  findFenceAt(offset: number): Block | undefined {
    const block = this.findBlockAt(offset);
    return block?.kind === "fence" ? block : undefined;
  }

  findHeadingAbove(offset: number): Block | undefined {
    return findSpanBefore(this.headings(), offset);
  }

  /** Returns the content of the code span that contains `offset`. */
  findCodeSpanAt(offset: number): Span | undefined {
    return findEnclosingSpan(this.getInlinePartsAt(offset)?.code ?? [], offset);
  }

  /** Returns the HTML tag that contains `offset`, unless it is inside code or a comment. */
  findTagAt(offset: number): Span | undefined {
    return this.classifyOffset(offset) === "prose"
      ? findEnclosingSpan(this.getInlinePartsAt(offset)?.tags ?? [], offset)
      : undefined;
  }

  classifyOffset(offset: number): TextKind {
    const block = this.findBlockAt(offset);
    if (block && isCode(block)) return SHELL_LANGUAGE.test(block.language ?? "") ? "shell" : "code";
    const parts = this.getInlinePartsAt(offset);
    if (!parts) return "prose";
    if (findEnclosingSpan(parts.comments, offset)) return "comment";
    const preformatted = findEnclosingSpan(parts.preformatted, offset);
    if (preformatted) return /^<code/i.test(this.text.slice(preformatted.start, offset)) ? "inline" : "code";
    return findEnclosingSpan(parts.code, offset) ? "inline" : "prose";
  }

  /** Returns the link for a candidate, or undefined if the parser does not treat it as one. */
  confirmLink({ syntax, start, markerOffset }: LinkCandidate): Link | undefined {
    const block = this.findBlockAt(start);
    if (!block || this.classifyOffset(start) !== "prose") return undefined;
    if (syntax === "html")
      return this.findTagAt(start)?.start === markerOffset ? { linkStart: markerOffset, isRendered: true } : undefined;
    if (syntax === "definition") {
      const isDefined = block.kind === "definition" && this.text.indexOf("[", block.start) === markerOffset;
      return isDefined ? { linkStart: markerOffset, isRendered: true } : undefined;
    }
    const label = this.getInlinePartsAt(start)?.labels.get(markerOffset);
    return label && { linkStart: label.start, isRendered: block.kind !== "html" };
  }

  /** Returns a block's text without markup. */
  getPlainText({ contents }: Block): string {
    return toPlainText(contents.join(" "), this.getStructure().env);
  }

  /** Returns a block's `contents`, each with its mapping to file offsets. */
  locateContents({ kind, contents, contentLine, start, end }: Block): LocatedText[] {
    if (kind === "frontmatter") return contents.map((content) => createLocatedText(content, start));
    if (kind !== "row") return contents.map((content) => new ExtractedText(content, this.lines(), contentLine));
    const row = this.text.slice(start, end);
    let rowOffset = 0;
    return contents.map((content) => {
      // The table parser has unescaped each `\|`.
      const cell = content.replaceAll("|", "\\|");
      rowOffset = Math.max(rowOffset, row.indexOf(cell, rowOffset)) + cell.length;
      return createLocatedText(cell, start + rowOffset - cell.length);
    });
  }

  private getInlinePartsAt(offset: number): InlineParts | undefined {
    const block = this.findBlockAt(offset);
    if (!block || isCode(block) || block.kind === "definition") return undefined;
    const parts =
      this.inlineParts.get(block) ??
      parseInline(this.locateContents(block), this.getStructure().env, block.kind === "html");
    this.inlineParts.set(block, parts);
    return parts;
  }
}

export function isMarkdownPath(path: string): boolean {
  return /\.(?:md|mdx|markdown)$/i.test(path);
}

function isCode({ kind }: Block): boolean {
  return kind === "fence" || kind === "indented";
}
