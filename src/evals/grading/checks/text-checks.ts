import * as v from "valibot";
import { defineStrictObject, describeOptional } from "../../../base/schema.js";
import { getPatternError } from "../../cases/pattern.js";
import { type CreateValidationError, EMPTY_CHECK_MESSAGE } from "./definition.js";
import type { CheckResult, Polarity, Verdict } from "./evidence.js";
import { gradeContains, gradeExcludes, gradeMatch, gradeNegativeMatch, isNegativePattern } from "./search.js";
import type { SearchableText } from "./sources.js";

const Fragment = v.string(
  ({ received }) => `should be text, not ${received}: text that contains ": " or starts with a symbol needs quotes`,
);
const Fragments = v.pipe(v.array(v.pipe(Fragment, v.nonEmpty(EMPTY_CHECK_MESSAGE))), v.nonEmpty(EMPTY_CHECK_MESSAGE));

export const TEXT_CHECKS = {
  contains: describeOptional(Fragments, "Each must appear. Case-sensitive."),
  excludes: describeOptional(Fragments, "None may appear."),
  matches: describeOptional(
    Fragments,
    "JavaScript regular expressions that must each match. ^ and $ match at every line.",
  ),
};

export const TextChecks = defineStrictObject(TEXT_CHECKS);
export type TextChecks = v.InferOutput<typeof TextChecks>;

export function validatePatterns({ matches = [] }: TextChecks, createError: CreateValidationError): void {
  for (const [index, pattern] of matches.entries()) {
    const message = getPatternError(pattern);
    if (message) throw createError(["matches", index], message, "correct it, or use `contains`");
  }
}

/** `Evidence.assert` for the text of a run or of a file. */
type AssertText = (polarity: Polarity, grade: (text: SearchableText) => Verdict | Verdict[]) => CheckResult[];

export function gradeTextChecks(
  { contains, excludes, matches = [] }: TextChecks,
  assertText: AssertText,
): CheckResult[] {
  return [
    ...(contains ? assertText("positive", (text) => gradeContains(text, contains)) : []),
    ...(excludes ? assertText("negative", (text) => gradeExcludes(text, excludes)) : []),
    ...matches.flatMap((pattern) =>
      isNegativePattern(pattern)
        ? assertText("negative", (text) => gradeNegativeMatch(text, pattern))
        : assertText("positive", (text) => gradeMatch(text, pattern)),
    ),
  ];
}
