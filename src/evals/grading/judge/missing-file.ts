import { posix } from "node:path";
import { getFormatFromName } from "../../../documents/formats.js";
import type { JudgeSource } from "../checks/sources.js";

const FILE_NAME = /[\p{L}\p{N}_./-]+\.[a-z]{2,5}(?![\p{L}\p{N}_-])/giu;
const TEXT_EXTENSION = /\.(csv|tsv|txt|md|html|xml|json|jsonl|ya?ml|ics|eml|py|sh|sql)$/i;

// Each pattern is matched against the text of a statement before or after a file's name.
const IS_SUBJECT = /^\W*(?:(?:the|an?) )?(?:(?:output|generated|final|new|saved) )?(?:\w+ (?:file )?)??\W*$/i;
const IS_LOCATION = /\b(?:in|of|inside|within) (?:the )?(?:file )?\W*$/i;
const IS_CREATED = /\b(?:creat|produc|generat|sav|writ|wrote|return|deliver)\w* (?:\w+ ){0,4}\W*$/i;
const REPORTS_SPEECH =
  /\b(?:answer|response|reply|mention|say|said|tell|told|cite|refer|suggest|recommend|explain|ask|claim|read|run|ran|command)(?:s|ed)?\b/i;
const IS_ONLY_MENTIONED =
  /^\W*(?:is|are|was|were) (?:not |never )?(?:mentioned|named|cited|read|run|recommended|suggested)\b/i;
const NEGATION = /\b(?:no|not|never|none|neither|without|nothing)\b|n['’]t\b/i;
const IS_NOT_CREATED =
  /^\W*\w+ ?(?:not|never|n['’]t) (?:be(?:en)? )?(?:exist|creat|produc|generat|sav|writ|return|deliver|made|left)/i;

/** Whether `statement` contains an English negation, and so may claim that something is absent. */
export function hasNegation(statement: string): boolean {
  return NEGATION.test(statement);
}

/**
 * Returns the name of a file whose existence or content `statement` asserts, but that was not returned. `listedNames`
 * are the files that the statement is about, according to the judge.
 */
export function findMissingFile(
  statement: string,
  listedNames: readonly string[],
  source: JudgeSource,
): string | undefined {
  const mentions = [...statement.matchAll(FILE_NAME)].map(({ 0: name, index }) => ({
    name,
    before: statement.slice(0, index),
    after: statement.slice(index + name.length),
  }));
  const assertedFiles = mentions.filter(({ name, before, after }) => {
    if (REPORTS_SPEECH.test(before) || IS_ONLY_MENTIONED.test(after) || IS_NOT_CREATED.test(after)) return false;
    if (IS_LOCATION.test(before)) return true;
    return !hasNegation(before) && (IS_SUBJECT.test(before) || IS_CREATED.test(before) || listedNames.includes(name));
  });
  const usesListedNames = mentions.length === 0 && !REPORTS_SPEECH.test(statement) && !hasNegation(statement);
  return (usesListedNames ? listedNames : assertedFiles.map(({ name }) => name)).find((name) =>
    isMissing(name, source),
  );
}

function isMissing(path: string, { fileNames, otherPaths, answer }: JudgeSource): boolean {
  const name = posix.basename(path).normalize("NFC").toLowerCase();
  // A name with spaces is matched by its last word.
  const hasName = (candidate: string) => {
    const normalized = posix.basename(candidate).normalize("NFC").toLowerCase();
    return normalized === name || normalized.endsWith(` ${name}`);
  };
  if (fileNames.some(hasName)) return false;
  if (getFormatFromName(name)) return true;
  // A text file is not missing if the judge may have seen it in a command's output, or in a code block of the answer.
  return TEXT_EXTENSION.test(name) && name !== "skill.md" && !otherPaths.some(hasName) && !answer.includes("```");
}
