import type { Reference } from "../../skill/references/graph.js";
import type { Span } from "../../syntax/lines.js";
import type { Markdown, TextKind } from "../../syntax/markdown.js";
import type { Block } from "../../syntax/markdown-blocks.js";
import { normalizeText } from "./keyword-search.js";

/** The number of characters before a mention that are searched for keywords. Half as many are searched after it. */
const CONTEXT_LENGTH = 240;
const ONLY_MARKERS = /^[\s>|*+`[\d.)_-]*$/;
const SENTENCE_END = /(?<!\b(?:[a-z]|etc|vs|ex|ej|cf|vgl|bspw)|\d)\. |[!?] /;

/**
 * The position of a mention in a Markdown document, and the text around it. `textBefore`, `textAfter` and `mayStartItem`
 * need no parse, so callers check them first.
 */
export class TextContext {
  private readonly markdown: Markdown;
  private readonly mention: Span;
  private cachedSentenceBefore?: string;
  private cachedPassageAfter?: string;

  constructor(markdown: Markdown, mention: Span) {
    this.markdown = markdown;
    this.mention = mention;
  }

  /** The raw text from the last blank line to the mention. It includes `lineBefore` and the source of `sentenceBefore`. */
  get textBefore(): string {
    const { start } = this.mention;
    const text = this.markdown.text.slice(Math.max(0, start - 2 * CONTEXT_LENGTH), start);
    return text.slice(text.lastIndexOf("\n\n") + 1);
  }

  /** The raw text after the mention, up to the maximum keyword distance. */
  get textAfter(): string {
    return this.markdown.text.slice(this.mention.end, this.mention.end + CONTEXT_LENGTH / 4);
  }

  get textKind(): TextKind {
    return this.markdown.classifyOffset(this.mention.start);
  }

  /** The raw text from the start of the line, or of the enclosing code span, to the mention. */
  get lineBefore(): string {
    const { start } = this.mention;
    return getLastLine(
      this.markdown.text.slice(
        Math.max(this.markdown.findCodeSpanAt(start)?.start ?? 0, start - CONTEXT_LENGTH),
        start,
      ),
    );
  }

  get isInCodeBlock(): boolean {
    return this.textKind === "shell" || this.textKind === "code";
  }

  /** The sentence up to the mention, normalized by `normalizeProse`. */
  get sentenceBefore(): string {
    this.cachedSentenceBefore ??= normalizeProse(this.rawPassageBefore).split(SENTENCE_END).at(-1) ?? "";
    return this.cachedSentenceBefore;
  }

  /** The rest of the sentence, normalized by `normalizeProse`. */
  get sentenceAfter(): string {
    return this.passageAfter.split(SENTENCE_END)[0] ?? "";
  }

  /** Like `sentenceAfter`, but includes the following sentences. */
  get passageAfter(): string {
    const { end } = this.span;
    this.cachedPassageAfter ??= normalizeProse(
      this.markdown.text.slice(end, Math.min(this.passage.end, end + CONTEXT_LENGTH / 2)).replace(/^`+/, ""),
    );
    return this.cachedPassageAfter;
  }

  /** The raw line that introduces the enclosing list, table or code block. Empty in a paragraph. */
  get leadIn(): string {
    const block = this.block?.isItem || this.isInCodeBlock ? this.block?.introBlock : undefined;
    if (block?.kind !== "paragraph" && block?.kind !== "html") return "";
    return getLastLine(this.markdown.text.slice(Math.max(block.start, block.end - CONTEXT_LENGTH), block.end));
  }

  /** The heading of the enclosing section, normalized by `normalizeProse`. */
  get heading(): string {
    return normalizeProse(this.markdown.findHeadingAbove(this.span.start)?.contents[0]?.slice(0, CONTEXT_LENGTH) ?? "");
  }

  /** Whether the mention is the first content of a list item or table row. */
  get startsItem(): boolean {
    return this.mayStartItem && this.block?.isItem === true && ONLY_MARKERS.test(this.rawPassageBefore);
  }

  /** A fast approximation of `startsItem` that inspects only the line. */
  get mayStartItem(): boolean {
    const line = getLastLine(this.textBefore);
    return /[*+|.)-]/.test(line) && ONLY_MARKERS.test(line.split("`")[0] ?? "");
  }

  get block(): Block | undefined {
    return this.markdown.findBlockAt(this.mention.start);
  }

  /** The enclosing code span, or else the mention itself. */
  private get span(): Span {
    return this.markdown.findCodeSpanAt(this.mention.start) ?? this.mention;
  }

  /** The bounds of the sentence: the enclosing paragraph, or the line in any other block. */
  private get passage(): Span {
    return this.block?.kind === "paragraph" ? this.block : this.markdown.lines().getLineSpanAt(this.span.start);
  }

  private get rawPassageBefore(): string {
    return this.markdown.text.slice(Math.max(this.passage.start, this.span.start - CONTEXT_LENGTH), this.span.start);
  }
}

/** For a link, the context is the text around the whole link, because its label only names the file. */
export function createTextContext({ file, mention }: Reference): TextContext {
  const { candidate, start, end } = mention;
  const closingLength = candidate?.syntax === "inline" && file.text[end] === ")" ? 1 : 0;
  return new TextContext(file.markdown, { start: candidate?.linkStart ?? start, end: end + closingLength });
}

/** Applies `normalizeText` and replaces paths and code with `§`, so that `create_report.py` does not match a keyword. */
export function normalizeProse(text: string): string {
  return normalizeText(text)
    .replace(/\s+/g, " ")
    .replace(
      /`[^`]*`|\[[^[\]]*\]\([^()]*\)|(?<![\w./-])(?![a-z]\.[a-z]{1,2}\.|e\.g)[\w.-]*\w[./_]\w[\w./-]*(?<!\.)/g,
      "§",
    )
    .replace(/[*`[]/g, "");
}

function getLastLine(text: string): string {
  return text.slice(text.lastIndexOf("\n") + 1);
}
