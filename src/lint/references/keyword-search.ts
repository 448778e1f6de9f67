import { type KeywordCategory, LANGUAGES } from "./keywords.js";

export type Side = "before" | "after";

const patternCache = new Map<string, RegExp>();

/** Returns a global pattern for the keywords of `category` on `side` of a path, in all languages. It expects `normalizeText` output. */
export function getKeywordPattern(category: KeywordCategory, side: Side): RegExp {
  const key = `${category} ${side}`;
  const pattern = patternCache.get(key) ?? new RegExp(buildPatternSource(category, side), "g");
  patternCache.set(key, pattern);
  return pattern;
}

export function buildPatternSource(category: KeywordCategory, side: Side): string {
  const joinKeywords = (isSpaced: boolean) =>
    Object.values(LANGUAGES)
      .flatMap(({ usesSpaces, keywords }) => (usesSpaces === isSpaced ? (keywords[category] ?? []) : []))
      .map((entry) =>
        entry
          .split("@")
          .at(side === "before" ? 0 : -1)
          ?.trim(),
      )
      .filter(Boolean)
      .join("|") || "(?!)";
  return `\\b(?:${stripAccents(joinKeywords(true))})(?![\\w])|${joinKeywords(false)}`;
}

export function hasKeyword(category: KeywordCategory, side: Side, text: string): boolean {
  return text.search(getKeywordPattern(category, side)) !== -1;
}

/** Returns the text between a path and the nearest keyword of `category`. `text` is the text on `side` of the path. */
export function findKeywordGap(category: KeywordCategory, side: Side, text: string): string | undefined {
  const pattern = getKeywordPattern(category, side);
  if (side === "after") {
    const start = text.search(pattern);
    return start === -1 ? undefined : text.slice(0, start);
  }
  let end: number | undefined;
  while (pattern.test(text)) end = pattern.lastIndex;
  return end === undefined ? undefined : text.slice(end);
}

/** Converts `text` to lower case and ASCII punctuation, and strips accents from Latin letters. */
export function normalizeText(text: string): string {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  const punctuated = text
    .replaceAll("。", ". ")
    .replace(/[、，]/g, ", ")
    .replace(/[「」『』《》【】“”„«»]/g, "");
  return stripAccents(punctuated.replaceAll("’", "'").normalize("NFKC").toLowerCase());
}

function stripAccents(text: string): string {
  return text.replace(/[à-ÿ]/g, (letter) => letter.normalize("NFD").charAt(0));
}
