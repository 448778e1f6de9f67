import type { Env, Token } from "markdown-it";
import type { Span } from "./lines.js";
import { type LocatedText, toFileSpan } from "./located-text.js";
import { getMarkdownParser, inlineCursors } from "./markdown-parser.js";

/** The inline markup of a block. Each list is sorted, and uses file offsets. */
export interface InlineParts {
  /** The content of each code span, without its backticks. */
  code: Span[];
  /** Elements such as `<pre>` and `<code>`. */
  preformatted: Span[];
  comments: Span[];
  tags: Span[];
  /** The span from `[` to `]` of each inline link and image, keyed by the offset of the `]`. */
  labels: Map<number, Span>;
}

/** All inline markup starts with one of these. */
const MARKUP = /[\\`*_~[<&\n]/;
const PREFORMATTED_TAG = /^<(\/?)(pre|code|script|style|textarea)[\s>]/i;

export function parseInline(contents: readonly LocatedText[], env: Env, isHtmlBlock: boolean): InlineParts {
  const parts: InlineParts = { code: [], preformatted: [], comments: [], tags: [], labels: new Map() };
  for (const content of contents) {
    const { text } = content;
    const toSpan = (start: number, end: number) => toFileSpan(content, start, end);
    const addLabel = (label: Span) => parts.labels.set(label.end, label);
    // An unclosed tag or comment extends to the end of the block only if it starts an HTML block. Otherwise it is text.
    const blockStart = isHtmlBlock ? text.search(/\S/) : -1;
    const getBlockSpan = () => toSpan(blockStart, text.trimEnd().length);
    if (isHtmlBlock && text.startsWith("<!--", blockStart) && !text.includes("-->"))
      parts.comments.push(getBlockSpan());

    let openTag: { name: string; pos: number } | undefined;
    for (const token of tokenizeInline(text, env)) {
      const cursor = inlineCursors.get(token);
      if (!cursor || token.meta?.label || token.markup === "autolink") continue;
      const { pos, posMax } = cursor;
      if (token.type === "link_open") addLabel(toSpan(pos - "[".length, posMax));
      else if (token.type === "image") addLabel(toSpan(pos + "!".length, pos + "![".length + token.content.length));
      else if (token.type === "code_inline") parts.code.push(toSpan(...getCodeContentRange(text, pos, token)));
      else {
        const end = pos + token.content.length;
        (token.content.startsWith("<!--") ? parts.comments : parts.tags).push(toSpan(pos, end));
        const [, slash, name] = PREFORMATTED_TAG.exec(token.content.toLowerCase()) ?? [];
        if (name && !slash) openTag ??= { name, pos };
        else if (openTag && name === openTag.name) {
          parts.preformatted.push(toSpan(openTag.pos, end));
          openTag = undefined;
        }
      }
    }
    if (openTag?.pos === blockStart) parts.preformatted.push(getBlockSpan());
  }
  return parts;
}

/** Returns inline `content` without markup, and with entities decoded. */
export function toPlainText(content: string, env: Env): string {
  if (!MARKUP.test(content)) return content;
  const getVisibleText = ({ type, content }: Token) => {
    if (type === "softbreak" || type === "hardbreak") return "\n";
    return type === "text" || type === "text_special" || type === "code_inline" ? content : "";
  };
  return tokenizeInline(content, env).map(getVisibleText).join("");
}

function tokenizeInline(content: string, env: Env): Token[] {
  const parser = getMarkdownParser();
  const tokens: Token[] = [];
  parser.inline.parse(content, parser, env, tokens);
  return tokens;
}

function getCodeContentRange(text: string, pos: number, { markup, content }: Token): [start: number, end: number] {
  const start = pos + markup.length;
  // markdown-it strips one space from each end of `content` if both ends have one.
  const wasPadded = text.slice(start, start + content.length).replaceAll("\n", " ") !== content;
  return [start, start + content.length + (wasPadded ? 2 : 0)];
}
