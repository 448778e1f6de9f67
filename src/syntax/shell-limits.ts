// Limits on the shell parser's input. It scans to the end of the text for each unclosed substitution or here-document,
// which takes quadratic time.

const MAX_CHARACTERS = 200_000;
const MAX_HERE_DOCUMENTS = 1000;
const MAX_OPEN_SUBSTITUTIONS = 20;

/** Returns the offset at which parsing must stop to stay fast, or undefined if `text` is within the limits. */
export function findShellParseLimit(text: string): number | undefined {
  let hereDocumentCount = 0;
  let openSubstitutionCount = 0;
  for (const { 0: token, index } of text.slice(0, MAX_CHARACTERS).matchAll(/<<|[$<>]\(|\)/g)) {
    if (token === "<<") hereDocumentCount += 1;
    else openSubstitutionCount = token === ")" ? Math.max(0, openSubstitutionCount - 1) : openSubstitutionCount + 1;
    if (hereDocumentCount > MAX_HERE_DOCUMENTS || openSubstitutionCount > MAX_OPEN_SUBSTITUTIONS) return index;
  }
  return text.length > MAX_CHARACTERS ? MAX_CHARACTERS : undefined;
}
