import { posix } from "node:path";
import { escapeRegExp } from "../../base/escape.js";
import { matchesWildcard } from "../../base/wildcard.js";

// A transcript does not contain every value. Unknown text is represented by Unicode noncharacters, so that a partly
// known path or command is still an ordinary string.

/** A placeholder for any text. */
export const UNKNOWN = "\uFDD0";

// Placeholders for three directories that exist, but whose paths the API does not document.
export const START_DIRECTORY = "/\uFDD1";
export const INPUT_DIRECTORY = "/\uFDD2";
export const OUTPUT_DIRECTORY = "/\uFDD3";

const DERIVED = "\uFDD4";
const NOT_ZERO = "\uFDD5";
const ANY_UNKNOWN = /[\uFDD0-\uFDD5]+/;

/** `$?` after a failure: unknown, except that it is not 0. */
export const FAILURE_CODE = UNKNOWN + NOT_ZERO;

export function isKnown(text: string): boolean {
  return !ANY_UNKNOWN.test(text);
}

/**
 * Returns a placeholder for unknown text that was derived from `sources`. The placeholder contains `sources`, so that the
 * scripts named in them can be found if the text is later run as code.
 */
export function createDerivedText(...sources: string[]): string {
  return [DERIVED, ...sources].join(" ");
}

export function isDerived(text: string): boolean {
  return text.includes(DERIVED);
}

/** Converts a program's `output` to the value of a command substitution. */
export function toSubstitutionValue(output: string): string {
  return isDerived(output) ? UNKNOWN : output.replace(/\n+$/, "");
}

function splitKnownParts(text: string): string[] {
  return text.split(ANY_UNKNOWN);
}

/** Whether some value of its unknown parts would make `text` equal to `actual`. */
export function canEqual(text: string, actual: string): boolean {
  return matchesWildcard(text.replaceAll(NOT_ZERO, ""), actual, UNKNOWN);
}

/** Whether `output` can contain `text`, which a command printed and which may have unknown parts. */
export function canAppearInOutput(output: string, text: string): boolean {
  const codePrefixes = text.split(FAILURE_CODE).slice(0, -1);
  return (
    splitKnownParts(text).every((part) => output.includes(part.trim())) &&
    codePrefixes.every((before) => new RegExp(`${toMessagePattern(before.trim())}\\s*[1-9]`).test(output))
  );
}

/** Returns the source of a regular expression that matches the last known part of `word`. */
export function toMessagePattern(word: string): string {
  return escapeRegExp(splitKnownParts(word).at(-1) ?? "");
}

export function resolvePath(cwd: string, path: string): string {
  const absolutePath = path.startsWith("/") || path.startsWith(UNKNOWN) ? path : `${cwd}/${path}`;
  // If `..` removes an unknown segment, the result must stay unknown, because the parent of an unknown directory is unknown.
  const parentIndex = absolutePath.lastIndexOf("/..");
  const resolved = posix.normalize(absolutePath).replace(/(?<=.)\/$/, "");
  const hasLostUnknownPart = parentIndex !== -1 && !isKnown(absolutePath.slice(0, parentIndex)) && isKnown(resolved);
  return hasLostUnknownPart ? UNKNOWN + absolutePath.slice(parentIndex + 3) : resolved;
}
