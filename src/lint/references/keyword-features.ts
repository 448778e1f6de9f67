import { memoize } from "../../base/memoize.js";
import { isInterpreterArgument } from "./command-line.js";
import { buildPatternSource, findKeywordGap, hasKeyword, normalizeText, type Side } from "./keyword-search.js";
import type { KeywordCategory } from "./keywords.js";
import { normalizeProse, type TextContext } from "./text-context.js";

// Classifies a path by the keywords near it. The keywords are in `keywords.ts`; this file defines the allowed distances.

/** Whether a keyword applies to a path, given the text `gap` between them. */
type GapPredicate = (gap: string) => boolean;

/**
 * Matches the other paths of a list, as in "see §, § or …". `§` is the placeholder that `normalizeProse` substitutes
 * for a path.
 */
const getPathListPattern = memoize(() => {
  const separator = `(?:[,/]|${buildPatternSource("joins", "before")})`;
  return new RegExp(`^(?:(?:§[^§.;]{0,60}?${separator} ?){1,4}|(?:${separator} ?§ ?){1,4})$`);
});
const getFillerPattern = memoize(() => new RegExp(`${buildPatternSource("filler", "before")}|[:"()]`, "g"));
const getLabelPattern = memoize(
  () => new RegExp(`^[\\s>|\\d.)+-]*(?:(?:${buildPatternSource("exampleLabel", "before")})(?: \\w+)? ?:|[❌✅✗✓])`),
);

const isAdjacent: GapPredicate = (gap) => {
  const rest = gap.replace(getFillerPattern(), "").trim();
  return rest === "" || getPathListPattern().test(rest);
};
/** In languages without spaces, two characters count as one word. */
const isWithinThreeWords: GapPredicate = (gap) =>
  gap.length < 60 && /^[,:]? ?"?(?:(?:[\w'-]+(?![\w'-])|[\u3040-\ud7af]{1,2}) ?){0,3}[:(]? ?$/.test(gap);
const isDirectObject: GapPredicate = (gap) =>
  isWithinThreeWords(gap) && !gap.startsWith(",") && !hasKeyword("towards", "before", gap);
const isSameClause: GapPredicate = (gap) => gap.length < 60 && !/[|:;—(].*[a-z\u3040-\ud7af]/.test(gap);
const isSameCell: GapPredicate = (gap) => gap.length < 60 && !gap.includes("|");
const isSameSentence: GapPredicate = (gap) => gap.length < 80;

function matchesKeyword(category: KeywordCategory, side: Side, text: string, acceptsGap: GapPredicate): boolean {
  const gap = findKeywordGap(category, side, text);
  return gap !== undefined && acceptsGap(gap);
}

/** Whether the text tells the reader to read the file: "see", "read", "as described in". */
export function hasReadInstruction(textContext: TextContext): boolean {
  const result = readInstructionCache.get(textContext) ?? detectReadInstruction(textContext);
  readInstructionCache.set(textContext, result);
  return result;
}

// Cached because most other checks call `hasReadInstruction`.
const readInstructionCache = new WeakMap<TextContext, boolean>();

function detectReadInstruction(textContext: TextContext): boolean {
  const hasKeywordBefore = hasKeyword(
    "points",
    "before",
    normalizeText(textContext.textBefore.slice(-300).replace(/[\s*]+/g, " ")),
  );
  if (hasKeywordBefore && matchesKeyword("points", "before", textContext.sentenceBefore, isAdjacent)) return true;
  return (
    hasKeyword("points", "after", normalizeText(textContext.textAfter)) &&
    matchesKeyword("points", "after", textContext.sentenceAfter, isAdjacent)
  );
}

/** Whether the text says to read, run or use the file, even if it also creates something: "write the report with §". */
export function isUsed(textContext: TextContext): boolean {
  return (
    hasReadInstruction(textContext) ||
    matchesKeyword("uses", "before", textContext.sentenceBefore, isDirectObject) ||
    matchesKeyword("uses", "after", textContext.sentenceAfter, isAdjacent) ||
    isInterpreterArgument(textContext)
  );
}

/** Whether the path is only an example, either explicitly or in a hypothetical sentence. */
export function isExample(textContext: TextContext): boolean {
  return isExplicitExample(textContext) || (isHypothetical(textContext) && !isUsed(textContext));
}

/** Whether a keyword or label marks the path as an example. */
export function isExplicitExample(textContext: TextContext): boolean {
  const { sentenceBefore, sentenceAfter, textKind } = textContext;
  // Remove parentheses, because in "For images (e.g. PNG), see §" the keyword does not apply to the path.
  const clause = sentenceBefore.replace(/\([^()]*\)/g, "");
  if (matchesKeyword("example", "before", clause, isWithinThreeWords)) return true;
  if (getLabelPattern().test(sentenceBefore))
    return !hasReadInstruction(textContext) && !isInterpreterArgument(textContext);
  const leadInWords = normalizeProse(textContext.leadIn);
  const isNearKeyword =
    matchesKeyword("example", "before", clause, isSameSentence) ||
    matchesKeyword("example", "after", sentenceAfter, isAdjacent) ||
    matchesKeyword("example", "before", leadInWords, (gap) => gap.length < 20) ||
    (textKind !== "shell" && getLabelPattern().test(leadInWords));
  return isNearKeyword && !isUsed(textContext);
}

function isHypothetical({ sentenceBefore, sentenceAfter }: TextContext): boolean {
  return (
    matchesKeyword("supposes", "before", sentenceBefore, isSameSentence) ||
    matchesKeyword("supposes", "after", sentenceAfter, isSameSentence)
  );
}

/** Whether the text says to create or modify the file, which makes it an output or a user's file. */
export function isCreated(textContext: TextContext): boolean {
  if (textContext.isInCodeBlock) return false;
  const isNearKeyword =
    matchesKeyword("makes", "before", textContext.sentenceBefore, isSameClause) ||
    matchesKeyword(
      "makes",
      "after",
      textContext.sentenceAfter,
      (gap) => gap.length < 25 && !gap.includes("|") && !/[,:—-] /.test(gap),
    ) ||
    hasCreateInstruction(textContext.leadIn);
  return isNearKeyword && !isUsed(textContext);
}

/**
 * Whether `leadIn` says to create files.
 * It applies to every item of its list, so both "before" and "after" keywords are matched.
 */
function hasCreateInstruction(leadIn: string): boolean {
  const words = normalizeProse(leadIn);
  const instruction = words.includes(":")
    ? (words.split(/[.!?] /).at(-1) ?? "").replace(/^[^,]{0,40},(?=.*\w)/, "")
    : "";
  const hasCategory = (category: KeywordCategory) =>
    hasKeyword(category, "before", instruction) || hasKeyword(category, "after", instruction);
  return hasCategory("makes") && !hasCategory("points") && !hasCategory("when");
}

/** Whether the text allows the file to be absent, possibly in the next sentence: "If it is absent, go on". */
export function isOptional({ sentenceBefore, sentenceAfter, passageAfter }: TextContext): boolean {
  return (
    matchesKeyword("optional", "before", sentenceBefore, isAdjacent) ||
    matchesKeyword("optional", "after", sentenceAfter, (gap) => isSameCell(gap) && gap.length < 40) ||
    matchesKeyword("optional", "after", passageAfter, (gap) => /^[^§|]{0,40}\. [^§|.,]{0,24}$/.test(gap)) ||
    matchesKeyword("negated", "before", sentenceBefore, (gap) =>
      /^(?: ?[\w§\u3040-\ud7af]{1,12}(?![\w])){0,2} ?$/.test(gap),
    ) ||
    matchesKeyword("negated", "after", sentenceAfter, isAdjacent)
  );
}

/** Whether the text locates the file in the user's project. */
export function isInUserProject(textContext: TextContext): boolean {
  if (
    hasKeyword("project", "before", textContext.sentenceBefore) ||
    matchesKeyword("project", "after", textContext.sentenceAfter, isSameCell)
  )
    return true;
  return !hasReadInstruction(textContext) && hasKeyword("project", "before", normalizeProse(textContext.leadIn));
}

/** Whether `annotation`, the comment beside a file in a directory tree diagram, marks it as generated or optional. */
export function isGeneratedOrOptional(annotation: string): boolean {
  const words = normalizeProse(annotation).replace(/^[\s#(<-]+/, "");
  return (
    hasKeyword("makes", "before", words) ||
    hasKeyword("makes", "after", words) ||
    hasKeyword("optional", "after", words)
  );
}
