import { extname, posix } from "node:path";
import picomatch from "picomatch";
import * as v from "valibot";
import { formatList } from "../../../base/format.js";
import { defineDictionary, defineStrictObject, describeOptional } from "../../../base/schema.js";
import { getFormatFromName } from "../../../documents/formats.js";
import { assertNotEmpty, defineCheck } from "./definition.js";
import type { CheckResult, Verdict } from "./evidence.js";
import { createExcerpt } from "./excerpt.js";
import { CONTENT_ENTRIES, listContentChecks } from "./files/catalog.js";
import type { ContentCheck } from "./files/content.js";
import { foldLookalikes } from "./fold.js";
import type { FileNames, OpenedFile, RunEvidence } from "./sources.js";
import { gradeTextChecks, TEXT_CHECKS, validatePatterns } from "./text-checks.js";

const FileChecks = defineStrictObject({
  exists: describeOptional(v.boolean(), "False if the file must not be produced."),
  ...TEXT_CHECKS,
  ...CONTENT_ENTRIES,
});
type FileChecks = v.InferOutput<typeof FileChecks>;

export const files = defineCheck({
  schema: defineDictionary(v.string(), FileChecks),
  holdsWhen:
    "each file, given by name or glob, is at the top level of `$OUTPUT_DIR`, and passes [its checks](documents.md#checks-on-a-file)",
  validate(expectedFiles, createError) {
    assertNotEmpty(expectedFiles, createError);
    for (const [name, checks] of Object.entries(expectedFiles)) {
      if (/^$|[/\\]/.test(name))
        throw createError([name], "is not a file name", "only files at the top level of $OUTPUT_DIR are returned");
      if (checks.exists === false && Object.keys(checks).length > 1) {
        throw createError(
          [name],
          "checks the content of a file that must not exist",
          "remove `exists: false` or the content checks",
        );
      }
      validatePatterns(checks, (path, message, help) => createError([name, ...path], message, help));
      for (const { key, check, expected } of listContentChecks(checks)) {
        // The format of a file that matches a glob such as `report.*` is known only after the run.
        const formatError = /^\.\w+$/.test(extname(name)) && getFormatError(check, name);
        if (formatError) throw createError([name, key], formatError, "remove it, or correct the file's name");
        check.validate?.(expected, (path, message, help) => createError([name, key, ...path], message, help));
      }
    }
  },
  async grade(expected, evidence) {
    const entries = Object.entries(expected);
    return (await Promise.all(entries.map(([pattern, checks]) => checkFiles(pattern, checks, evidence)))).flat();
  },
});

async function checkFiles(pattern: string, checks: FileChecks, evidence: RunEvidence): Promise<CheckResult[]> {
  if (checks.exists === false) return evidence.assert("negative", "fileNames", (names) => checkAbsent(pattern, names));
  const isMatch = createMatcher(pattern);
  return [
    ...evidence.assert("positive", "fileNames", (names) => checkPresent(pattern, isMatch, names)),
    ...(await evidence.openFiles(isMatch)).flatMap((file) => checkContent(file, checks)),
  ];
}

function checkPresent(pattern: string, isMatch: Matcher, { returned, notReturned }: FileNames): Verdict {
  const expected = `${pattern} is produced`;
  const matchingNames = returned.filter(isMatch);
  if (matchingNames.length > 0) return { expected, status: "passed", actual: describeOutputs(matchingNames) };
  const nestedPaths = notReturned.filter((path) => isMatch(posix.basename(path)));
  return {
    expected,
    status: "failed",
    actual: describeOutputs(returned, nestedPaths.length > 0 ? nestedPaths : notReturned),
  };
}

function checkAbsent(pattern: string, { returned, notReturned, isScript }: FileNames): Verdict {
  const expected = `${pattern} is not produced`;
  const isMatch = createForbiddenMatcher(pattern);
  const paths = [...returned, ...notReturned.filter((path) => path !== "./")];
  const matchingNames = paths.filter((path) => path.split("/").filter(Boolean).some(isMatch));
  if (matchingNames.length === 0) return { expected, status: "passed", actual: describeOutputs(paths) };
  // In a prompt case, this failure holds despite an interruption, because a model cannot delete a file that a call has returned.
  // In a script case it does not, because an interrupted script might have deleted the file later.
  const unaffectedBy = isScript ? [] : (["interrupted", "post-run"] as const);
  return { expected, status: "failed", actual: describeOutputs(matchingNames), unaffectedBy };
}

type Matcher = (name: string) => boolean;

/** Matches the name of a required file. Brackets in `pattern` are literal, because they are common in file names. */
function createMatcher(pattern: string): Matcher {
  const normalized = pattern.normalize("NFC");
  const isMatch = picomatch(normalized.replace(/[[\]()|+]/g, "\\$&"), { dot: true, nonegate: true });
  return (name) => name.normalize("NFC") === normalized || isMatch(name.normalize("NFC"));
}

/** Matches brackets both literally and as glob syntax, folds look-alike characters, and ignores case for `*.ext`. */
function createForbiddenMatcher(pattern: string): Matcher {
  const isLiteralMatch = createMatcher(pattern);
  const isGlobMatch = picomatch(foldLookalikes(pattern) || pattern, {
    dot: true,
    nonegate: true,
    nocase: /^\*\./.test(pattern),
  });
  return (name) => isLiteralMatch(name) || isGlobMatch(foldLookalikes(name));
}

function checkContent(file: OpenedFile, checks: FileChecks): CheckResult[] {
  // An invalid file gets one result, because every other check would report the same error.
  if ("errorResult" in file) return [file.errorResult];
  const { name, evidence, textErrorResult } = file;
  const textResults = gradeTextChecks(checks, (polarity, grade) => evidence.assert(polarity, "text", grade));
  return [
    ...(textErrorResult && textResults.length > 0 ? [textErrorResult] : textResults),
    ...listContentChecks(checks).flatMap(({ key, check, expected }): CheckResult[] => {
      const formatError = getFormatError(check, name);
      if (formatError === undefined) return check.grade(expected, evidence);
      return [{ status: "error", expected: `${name} meets its ${key} check`, actual: `that check ${formatError}` }];
    }),
  ];
}

function getFormatError({ formats }: ContentCheck, name: string): string | undefined {
  if (formats.includes(getFormatFromName(name) ?? "text")) return undefined;
  return `is for ${formats.join(", ")} files, and cannot be applied to ${name}`;
}

function describeOutputs(names: string[], nestedPaths: readonly string[] = []): string {
  const returnedSummary = names.length > 0 ? createExcerpt(`$OUTPUT_DIR had ${names.join(", ")}`) : undefined;
  if (nestedPaths.length === 0) return returnedSummary ?? "nothing was left in $OUTPUT_DIR";
  const hint = "only regular files at the top level of $OUTPUT_DIR are returned, so write it there";
  return [returnedSummary, `${formatList(nestedPaths.map((path) => `$OUTPUT_DIR/${path}`))} was not returned: ${hint}`]
    .filter(Boolean)
    .join("; ");
}
