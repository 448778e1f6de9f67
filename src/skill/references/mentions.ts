import { unescape as decodePercents } from "node:querystring";
import { findEnclosingSpan, getMatchSpan, type Span } from "../../syntax/lines.js";
import { findLinkCandidates, type LinkCandidate } from "../../syntax/links.js";
import { findVariableStart, type PathRoot, splitVariable } from "./variables.js";

/** A path-like substring of a text. Lint decides later whether it refers to a file of the skill. */
export interface Mention extends Span {
  form: "link" | "word" | "module";
  rawText: string;
  /** In NFC, with `/` separators, and without the `root` variable, the anchor or escapes. Empty for an anchor-only link. */
  path: string;
  /** The directory that a leading variable refers to; for example, `{baseDir}/` is the skill directory. */
  root: PathRoot | undefined;
  anchor?: string;
  /** Set if `form` is `link`. A Markdown parse confirms the candidate only if the link appears to be broken. */
  candidate?: LinkCandidate;
}

const EXTENSIONS = [
  "md|mdx|markdown|txt|rst|adoc|tex|bib|pdf|docx|xlsx|pptx|ipynb",
  "py|sh|bash|zsh|ps1|js|mjs|cjs|jsx|ts|mts|tsx|rb|pl|php|lua|r|go|rs|java|kt|swift|cs|cpp|sql|tf|bat|vue",
  "json|jsonl|yaml|yml|toml|ini|cfg|conf|xml|xsd|csv|tsv|html|css|template|tmpl|tpl|j2|jinja2?|example",
  "png|jpg|jpeg|gif|svg|drawio|mmd|puml|webp|ico|ttf|otf|woff2?|mp3|mp4|wav|zip|gz",
].join("|");

// Matches an extension, or a slash that ends a directory or follows dots or a variable. Does not match `and/or`.
const PATH_INDICATOR = new RegExp(
  String.raw`\.(?:${EXTENSIONS})(?![a-z\d]|\((?![\u3040-\ud7af])|_[a-z\d])|/(?:(?<=[\w*\u00c0-\uffff]/)(?![\w/>])|(?<=(?:[.}>]|dir|path|root)/))`,
  "gi",
);
const HAS_EXTENSION = new RegExp(String.raw`[^/]\.(?:${EXTENSIONS})$`, "i");
const MAX_PATH_LENGTH = 300;
const CJK = /[\u3040-\ud7af]/;
// U+30FB, the middle dot, is punctuation.
const PATH_CHARACTER = /[\w./\\$~@{}<>*%+\u00c0-\u1fff\u3040-\u30fa\u30fc-\ud7af-]/;
const PATH_CHARACTERS = new RegExp(`${PATH_CHARACTER.source}*`, "y");
// Emphasis, tags, and Chinese, Japanese or Korean text, which can adjoin a path without a space.
const LEADING_MARKUP =
  /^(?:\*+(?![./*])|_{1,2}(?=.*\.\w+_\W*$)|<\w+>(?![/._-])|<(?![^<>]*>.)|[>@]|\.{3}(?!\/)|[\u3040-\ud7af]+(?=[a-z]\w*[/.-]|\.{1,2}\/|\$|\{[a-z]|\*\*\w))+/i;
const TRAILING_MARKUP =
  /<\/.*|<br.*|(?<=\.[a-z\d]{1,8})\**[\u3040-\ud7af].*|(?<=^[\w./-]+\/)[\u3040-\ud7af]+$|(?:(?<!\/\*?)\*|(?<![./])\.|\\|(?<=\.\w{1,8})[>_]){1,6}$/i;

const MODULE_RUN = /python[\d.]{0,4} -m ([a-z_]\w{0,80}(?:\.\w{1,80}){1,8})(?![\w/-])/g;
const MODULE_IMPORT = /from ([a-z_]\w{0,80}(?:\.\w{1,80}){1,8})(?= import )/g;

/** Finds all links and path-like words in `text`, in order, in both code and prose. Excludes URLs. */
export function findMentions(text: string): Mention[] {
  const links = findLinkCandidates(text);
  const linkSpans = links.map(({ linkStart, start, end }) => ({ start: linkStart ?? start, end }));
  const words = findWords(text).filter(({ start }) => !findEnclosingSpan(linkSpans, start));
  const mentions = links.flatMap((link) => parseLinkMention(link, text.slice(link.start, link.end)));
  return [...mentions, ...words, ...findModules(text)].sort((a, b) => a.start - b.start);
}

/** Whether a backslash in `rawText` is a path separator, as opposed to a Markdown escape. */
export function hasWindowsSeparator(rawText: string): boolean {
  return /\\[^\s!-/:-@[-`{-~]|^\.{1,2}\\/.test(rawText);
}

/** Whether `path` ends in one of `EXTENSIONS`. False for `request.body` and `and/or`. */
export function hasFileExtension(path: string): boolean {
  return HAS_EXTENSION.test(path);
}

function parseLinkMention(candidate: LinkCandidate, rawText: string): Mention[] {
  // Markdown parses the `\.` in `..\..\a.md` as an escape, but the author intended a separator.
  const destination = hasWindowsSeparator(rawText) ? rawText : candidate.destination;
  if (/^(?:[a-z][a-z\d+.-]*:|\/\/|www\.)/i.test(destination)) return [];
  const [, target = "", anchor] = /^([^#?]*)[^#]*(?:#(.*))?/.exec(destination) ?? [];
  const location = { ...parsePath(decodePercents(target)), anchor: anchor && decodePercents(anchor) };
  return [{ form: "link", start: candidate.start, end: candidate.end, rawText, candidate, ...location }];
}

function findWords(text: string): Mention[] {
  const mentions: Mention[] = [];
  let minOffset = 0;
  PATH_INDICATOR.lastIndex = 0;
  for (let match = PATH_INDICATOR.exec(text); match; match = PATH_INDICATOR.exec(text)) {
    const span = findWordSpan(text, match.index, minOffset);
    const mention = parseWordMention(text, span);
    if (mention) mentions.push(mention);
    // CJK text has no spaces between words, so the suffix that was trimmed from the span can contain another path.
    minOffset = mention && mention.end > match.index && CJK.test(text[mention.end] ?? "") ? mention.end : span.end;
    PATH_INDICATOR.lastIndex = minOffset;
  }
  return mentions;
}

function parseWordMention(text: string, span: Span): Mention | undefined {
  const spanText = text.slice(span.start, span.end);
  if (spanText.length >= MAX_PATH_LENGTH || spanText.startsWith("//")) return undefined;
  const isPlain = /^\w[\w./-]*[a-z\d/]$/i.test(spanText);
  const word = isPlain ? spanText : spanText.replace(LEADING_MARKUP, "");
  const rawText = isPlain ? word : word.replace(TRAILING_MARKUP, "");
  const start = span.end - word.length;
  const end = start + rawText.length;
  const isCall = text[end] === "(" && !CJK.test(text[end + 1] ?? "");
  if (rawText === "" || isCall) return undefined;
  const anchor =
    text[end] === "#" ? /^[\w\u00c0-\u1fff\u3040-\ud7af-]+/.exec(text.slice(end + 1, end + 200))?.[0] : undefined;
  const location = isPlain ? { path: rawText, root: undefined } : parsePath(rawText);
  return { form: "word", start, end, rawText, anchor, path: location.path, root: location.root };
}

/** Returns the span of the word at `offset`. The search for its start stops at `minOffset`. */
function findWordSpan(text: string, offset: number, minOffset: number): Span {
  let start = offset;
  while (start > Math.max(minOffset, offset - MAX_PATH_LENGTH) && PATH_CHARACTER.test(text[start - 1] ?? ""))
    start -= 1;
  PATH_CHARACTERS.lastIndex = offset;
  const end = offset + (PATH_CHARACTERS.exec(text)?.[0].length ?? 0);
  return {
    start: /[:"]/.test(text[start - 1] ?? "") ? (findVariableStart(text, { start, end }) ?? start) : start,
    end,
  };
}

function findModules(text: string): Mention[] {
  const runMatches = text.includes(" -m ") ? text.matchAll(MODULE_RUN) : [];
  return [...runMatches, ...(text.includes(" import ") ? text.matchAll(MODULE_IMPORT) : [])].map((match): Mention => {
    const [, rawText = ""] = match;
    const { end } = getMatchSpan(match);
    const path = `${rawText.replaceAll(".", "/")}.py`;
    return { form: "module", start: end - rawText.length, end, rawText, path, root: undefined };
  });
}

function parsePath(rawText: string): Pick<Mention, "path" | "root"> {
  const posixPath = rawText.includes("\\") ? rawText.replace(/\\([_*() ])/g, "$1").replaceAll("\\", "/") : rawText;
  const { root, rest } = splitVariable(posixPath);
  return { path: rest.normalize("NFC"), root };
}
