/** Accented letters, and the alphabets and scripts from Greek to Hangul. */
const NON_ENGLISH_LETTER = /[\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3040-\ud7af]/;
const ENGLISH_WORD = /\b(?:the|and|for|with|of|from|that|into|to|your)\b/gi;
const NON_ENGLISH_WORD =
  /\b(?:der|die|das|und|wenn|mit|eine?|les?|des|une?|pour|avec|quand|et|para|con|cuando|quando|el|los|las|que|uma|em|de|y|het|voor|di|dan|untuk|yang)\b/g;

/**
 * Whether a short `text`, such as a description, is English.
 * A text of up to 40 characters needs no `ENGLISH_WORD` to count as English.
 */
export function isEnglish(text: string): boolean {
  if (NON_ENGLISH_LETTER.test(text)) return false;
  const [englishCount, nonEnglishCount] = [
    text.match(ENGLISH_WORD)?.length ?? 0,
    text.match(NON_ENGLISH_WORD)?.length ?? 0,
  ];
  return englishCount > nonEnglishCount || (nonEnglishCount === 0 && text.length <= 40);
}
