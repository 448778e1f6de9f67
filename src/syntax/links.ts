import type { Span } from "./lines.js";
import { getMarkdownParser } from "./markdown-parser.js";

/** Text that looks like a link; `Markdown.confirmLink` decides whether it is one. The span covers the destination. */
export interface LinkCandidate extends Span {
  syntax: "inline" | "definition" | "html";
  /** With escapes and entities decoded. */
  destination: string;
  /** The offset that identifies the link: the `]` of an inline link, the `[` of a definition, or the `<` of a tag. */
  markerOffset: number;
  /** The offset at which the link appears to start. Undefined if the preceding brackets are unbalanced. */
  linkStart: number | undefined;
}

const MAX_DESTINATION_LENGTH = 1000;
const MAX_LABEL_LENGTH = 400;

/** Spaces, and at most one line ending with the indentation or `>` markers after it. */
const GAP = String.raw`[ \t]*(?:(?:\r\n?|\n)[ \t>]*)?`;
const INLINE = new RegExp(String.raw`\]\(${GAP}`, "g");
// `[^1]:` starts a footnote, not a link definition.
const DEFINITION = new RegExp(String.raw`^([ \t>*+\d.)-]*)\[(?!\^)(?:[^[\]\\]|\\[\s\S]){1,999}\]:${GAP}`, "gm");
const AFTER_DEFINITION = /^[ \t]*(?:[\r\n]|$)|^[ \t]+["'(]/;
const HTML =
  /<(?:a|img|source|video|audio)(?=\s)(?:"[^"]*"|'[^']*'|[^<"']){0,300}?[\s>](?:href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'=<>`]+))/dgi;
/** Matches the rest of a destination that has unescaped spaces. A renderer shows such a link as text, but a model follows it. */
const AFTER_SPACE = /^(?: +(?!["'(])[^()\s"]+)+(?= *(?:"[^"\n]*")?\))/;

/** A fast search that returns every link and image in source order, including false matches in code and comments. */
export function findLinkCandidates(text: string): LinkCandidate[] {
  return [...findInlineLinks(text), ...findDefinitions(text), ...findHtmlLinks(text)].sort((a, b) => a.start - b.start);
}

function* findInlineLinks(text: string): Generator<LinkCandidate> {
  for (const { 0: matchText, index } of text.matchAll(INLINE)) {
    const target = parseDestination(text, index + matchText.length);
    if (!target) continue;
    const { start, end, destination, rest } = target;
    const spacedSuffix = AFTER_SPACE.exec(rest)?.[0] ?? "";
    if (spacedSuffix === "" && !/^(?:\s*\)|\s+["'(>])/.test(rest)) continue;
    const linkStart = findLabelStart(text, index);
    yield {
      syntax: "inline",
      start,
      end: end + spacedSuffix.length,
      destination: destination + spacedSuffix,
      markerOffset: index,
      linkStart,
    };
  }
}

function* findDefinitions(text: string): Generator<LinkCandidate> {
  for (const { 0: matchText, 1: prefix = "", index } of text.includes("]:") ? text.matchAll(DEFINITION) : []) {
    const target = parseDestination(text, index + matchText.length);
    if (!target || !AFTER_DEFINITION.test(target.rest)) continue;
    const { start, end, destination } = target;
    const markerOffset = index + prefix.length;
    yield { syntax: "definition", start, end, destination, markerOffset, linkStart: markerOffset };
  }
}

function* findHtmlLinks(text: string): Generator<LinkCandidate> {
  for (const { index, indices } of text.matchAll(HTML)) {
    const [start, end] = indices?.[1] ?? indices?.[2] ?? indices?.[3] ?? [0, 0];
    if (end - start > MAX_DESTINATION_LENGTH) continue;
    // A backslash escapes nothing in HTML.
    const destination = getMarkdownParser().utils.unescapeAll(text.slice(start, end).replaceAll("\\", "\\\\")).trim();
    yield { syntax: "html", start, end, destination, markerOffset: index, linkStart: index };
  }
}

/** Parses the destination at `offset` with markdown-it's helper. `rest` is the text that follows it. */
function parseDestination(text: string, offset: number): (Span & { destination: string; rest: string }) | undefined {
  const limit = Math.min(text.length, offset + MAX_DESTINATION_LENGTH);
  const { ok, pos, str } = getMarkdownParser().helpers.parseLinkDestination(text, offset, limit);
  if (!ok) return undefined;
  const bracketLength = text[offset] === "<" ? 1 : 0;
  return {
    start: offset + bracketLength,
    end: pos - bracketLength,
    destination: str,
    rest: text.slice(pos, pos + MAX_LABEL_LENGTH),
  };
}

function findLabelStart(text: string, closingOffset: number): number | undefined {
  let depth = 0;
  for (let offset = closingOffset; offset >= Math.max(0, closingOffset - MAX_LABEL_LENGTH); offset--) {
    if (text[offset] === "]") depth += 1;
    else if (text[offset] === "[" && --depth === 0) return text[offset - 1] === "\\" ? undefined : offset;
  }
  return undefined;
}
