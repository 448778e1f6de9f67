import { distance } from "fastest-levenshtein";

/** Returns the candidate with the smallest edit distance to `input`, ignoring case; undefined if it exceeds `maxDistance`. */
export function findClosestMatch(
  input: string,
  candidates: Iterable<string>,
  maxDistance = Math.max(2, Math.floor(input.length / 3)),
): string | undefined {
  let bestMatch: string | undefined;
  let bestDistance = maxDistance + 1;
  for (const candidate of candidates) {
    const editDistance = distance(input.toLowerCase(), candidate.toLowerCase());
    if (editDistance < bestDistance && editDistance < input.length)
      [bestMatch, bestDistance] = [candidate, editDistance];
  }
  return bestMatch;
}

/** Returns help text for the unknown name `input`: the closest match, or else a list of `candidates`. */
export function suggestAlternatives(input: string, candidates: readonly string[]): string | undefined {
  const closestMatch = findClosestMatch(input, candidates);
  if (closestMatch !== undefined) return `did you mean "${closestMatch}"?`;
  if (candidates.length === 0) return undefined;
  return `the choices are ${candidates.slice(0, 20).join(", ")}${candidates.length > 20 ? ", …" : ""}`;
}
