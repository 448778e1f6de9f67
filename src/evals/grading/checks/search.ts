import type { Span } from "../../../syntax/lines.js";
import { findMatch, PATTERN_TIMEOUT_MS } from "../../cases/pattern.js";
import type { Verdict } from "./evidence.js";
import { createExcerpt, quoteSpan } from "./excerpt.js";
import { escapeInvisible, foldLookalikes, foldOutput, listLookalikes } from "./fold.js";
import type { SearchableText } from "./sources.js";

/** Chinese and Japanese text wraps between any two characters, without a space. */
const BREAK_IN_CJK = /(?<=[\u3001-\u30ff\p{sc=Han}\uff00-\uffef])\n(?=[\u3001-\u30ff\p{sc=Han}\uff00-\uffef])/gu;
/** Captures the flags and the body of a pattern that starts with a negative lookahead. */
const LEADING_LOOKAHEAD = /^(\(\?[ims]+\))?(\^?(?:\((?:\?:)?)?\(\?!.*)$/s;

type SearchResult = Omit<Verdict, "expected">;

export function gradeContains(source: SearchableText, fragments: readonly string[]): Verdict[] {
  return searchFragments(source, "contains", fragments, (text, fragment) => {
    const span = findSpan(text, fragment);
    if (span) return { status: "passed", actual: "it is there", evidence: quoteSpan(text, span) };
    return { status: "failed", ...describeMiss(text, fragment) };
  });
}

export function gradeExcludes(source: SearchableText, fragments: readonly string[]): Verdict[] {
  let folded: string | undefined;
  return searchFragments(source, "does not contain", fragments, (text, fragment) => {
    const exactSpan = findSpan(text, fragment);
    if (exactSpan) return { status: "failed", actual: "it is there", evidence: quoteSpan(text, exactSpan) };
    if (text.includes("\0") && text.replaceAll("\0", "").includes(fragment))
      return { status: "error", actual: "it is there between NUL bytes, as in UTF-16" };
    folded ??= foldOutput(text);
    // A single character or pure punctuation is not folded: excluding `’` does not exclude `'`.
    const isLiteral = [...fragment].length === 1 || !/[\p{L}\p{N}]/u.test(fragment);
    const span = isLiteral ? undefined : findFoldedSpan(text, folded, fragment);
    if (!span && !(isLiteral && /[^\0-\x7f]/.test(fragment) && folded.includes(fragment)))
      return { status: "passed", actual: "it is not there" };
    const evidence = span && escapeInvisible(quoteSpan(text, span));
    return { status: "failed", actual: "it is there, with look-alike, invisible or escaped characters", evidence };
  });
}

/** Whether `pattern` only forbids text, as `^(?!.*TODO)` does. `(?![\s\S])` does not count: it only matches the end of the text. */
export function isNegativePattern(pattern: string): boolean {
  return /\(\?!(?!\[\\s\\S\]\))/.test(pattern) && findMatch(pattern, "") === "";
}

export function gradeMatch(source: SearchableText, pattern: string): Verdict {
  const text = normalizeText(source.text);
  const match = findMatch(normalizeText(pattern), text);
  if (typeof match === "string")
    return toVerdict(source, pattern, { status: "passed", actual: "it does", evidence: createExcerpt(match) });
  return toVerdict(source, pattern, match === null ? describeNoMatch(text) : describeTimeout());
}

/**
 * Grades a pattern that forbids text. `^` matches at every line, so `^(?!.*TODO)` would pass if any one line had no TODO.
 * A pattern that starts with a negative lookahead must therefore match on every line.
 */
export function gradeNegativeMatch(source: SearchableText, pattern: string): Verdict {
  const [, flags = "", body] = LEADING_LOOKAHEAD.exec(normalizeText(pattern)) ?? [];
  const text = normalizeText(source.text);
  for (const variant of new Set([text, foldOutput(text)])) {
    // With a leading lookahead, the search is inverted: it looks for a line that the pattern does not match.
    const match = findMatch(body === undefined ? normalizeText(pattern) : `${flags}^(?!${body}).*`, variant);
    if (match === undefined) return toVerdict(source, pattern, describeTimeout());
    const hasFailed = body === undefined ? match === null : match !== null;
    if (hasFailed) return toVerdict(source, pattern, describeNoMatch(match ?? text));
  }
  return toVerdict(source, pattern, { status: "passed", actual: "it does" });
}

function toVerdict({ subject, getQueryGap }: SearchableText, pattern: string, result: SearchResult): Verdict {
  return { ...result, expected: `${subject} matches /${pattern}/`, gap: getQueryGap?.(pattern) };
}

function describeNoMatch(text: string): SearchResult {
  return { status: "failed", actual: "no match", evidence: escapeInvisible(createExcerpt(text)) };
}

function describeTimeout(): SearchResult {
  const actual = `the search took over ${PATTERN_TIMEOUT_MS / 1000} s; avoid nested quantifiers such as (a+)+`;
  return { status: "error", actual };
}

function searchFragments(
  { subject, text, isWrapped, getQueryGap }: SearchableText,
  verb: string,
  fragments: readonly string[],
  search: (text: string, fragment: string) => SearchResult,
): Verdict[] {
  const unwrap = (value: string) => (isWrapped ? value.replace(BREAK_IN_CJK, "").replace(/[ \t\r\n]+/g, " ") : value);
  const normalized = normalizeText(unwrap(text));
  return fragments.map((fragment) => ({
    ...search(normalized, normalizeText(unwrap(fragment))),
    expected: `${subject} ${verb} ${escapeInvisible(JSON.stringify(fragment))}`,
    gap: getQueryGap?.(fragment),
  }));
}

function normalizeText(text: string): string {
  return text.replaceAll("\r\n", "\n").normalize("NFC");
}

function findSpan(text: string, fragment: string): Span | undefined {
  const start = text.indexOf(fragment);
  return start === -1 ? undefined : { start, end: start + fragment.length };
}

function describeMiss(text: string, fragment: string): Pick<Verdict, "actual" | "evidence"> {
  if (text.trim() === "") return { actual: "it is empty" };
  const lookalike = findFoldedSpan(text, foldLookalikes(text), fragment, foldLookalikes);
  if (lookalike) {
    const names = listLookalikes(text.slice(lookalike.start, lookalike.end), fragment);
    const cause = names.length > 0 ? `a look-alike character: ${names.join(", ")}` : "an invisible character";
    return { actual: `it differs by ${cause}`, evidence: escapeInvisible(quoteSpan(text, lookalike)) };
  }
  const span = findSpan(text.toLowerCase(), fragment.toLowerCase());
  if (!span) return { actual: "it is not there", evidence: escapeInvisible(createExcerpt(text)) };
  return { actual: "it is there only with different letter case", evidence: quoteSpan(text, span) };
}

/** Returns the span of `text` that folds to `fragment`. `folded` is `fold(text)`. */
function findFoldedSpan(text: string, folded: string, fragment: string, fold = foldOutput): Span | undefined {
  const foldedFragment = foldLookalikes(fragment);
  const span = foldedFragment === "" ? undefined : findSpan(folded, foldedFragment);
  if (!span) return undefined;
  // Binary search for the shortest prefix of `text` that folds to `length` characters.
  const toOffset = (length: number) => {
    let [low, high] = [0, text.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (fold(text.slice(0, middle)).length < length) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return { start: toOffset(span.start), end: toOffset(span.end) };
}
