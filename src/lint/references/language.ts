import { memoizeByKey } from "../../base/memoize.js";
import type { SourceFile } from "../../skill/source-file.js";
import { getKeywordPattern } from "./keyword-search.js";
import { normalizeProse, type TextContext } from "./text-context.js";

/** Letters of the alphabets that have no keywords, from Greek and Cyrillic to Thai and Vietnamese. */
const OTHER_ALPHABET = /[\u0370-\u10ff\u1200-\u1fff]{2}|[\u0100-\u0151\u0154-\u024f\u1e00-\u1eff]/;
const CJK = /[\u3040-\ud7af]/g;
const WORD = /[a-z]{2,}/g;

/** The number of characters of a file's prose that are used to detect its language. */
const SAMPLE_LENGTH = 4000;
/** In a supported language, at least one in this many words is a `common` keyword. */
const MAX_WORDS_PER_COMMON_WORD = 16;

/** Whether the text around a mention is in a language without keywords, in which "for example" would go undetected. */
export function hasUnsupportedLanguage(file: SourceFile, textContext: TextContext): boolean {
  const words = `${normalizeProse(textContext.leadIn)} ${textContext.sentenceBefore} ${textContext.sentenceAfter}`;
  if (OTHER_ALPHABET.test(words)) return true;
  return countMatches(words, WORD) > 1 && !isSupportedLanguage(words) && !detectFileLanguage(file).isSupported;
}

const detectFileLanguage = memoizeByKey(({ markdown }: SourceFile) => {
  const paragraphs = markdown.blocks.filter(({ kind }) => kind === "paragraph").slice(0, 100);
  const prose = paragraphs.map(({ contents }) => contents[0]?.slice(0, SAMPLE_LENGTH)).join(" ");
  return { isSupported: isSupportedLanguage(normalizeProse(prose.slice(0, SAMPLE_LENGTH))) };
});

function isSupportedLanguage(words: string): boolean {
  const latinWordCount = countMatches(words, WORD);
  return (
    countMatches(words, CJK) > latinWordCount / 2 ||
    countMatches(words, getKeywordPattern("common", "before")) * MAX_WORDS_PER_COMMON_WORD >= latinWordCount
  );
}

function countMatches(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}
