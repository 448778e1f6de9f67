import { parse } from "node:path";
import { escapeRegExp } from "../../../base/escape.js";

/** How much of one file was sent to the judge. */
export interface FileCoverage {
  name: string;
  sentText: string;
  /** What was not sent, as a clause that follows `name`. Undefined if the entire file was sent. */
  withheld: string | undefined;
  /** The end of the file's text was omitted. */
  isTruncated: boolean;
}

/**
 * Returns the partly or fully withheld `files` that `statement` is about. `listedNames` are the files that it is about
 * according to the judge.
 */
export function findWithheldFiles(
  statement: string,
  listedNames: readonly string[],
  files: readonly FileCoverage[],
): FileCoverage[] {
  const namedFiles = files.filter(({ name }) => listedNames.includes(name) || containsPhrase(statement, name));
  const getStem = ({ name }: FileCoverage) => parse(name).name.toLowerCase();
  // "The chart" refers to chart.png, unless another file with that stem is named or was sent in full.
  const excludedStems = new Set([...namedFiles, ...files.filter(({ withheld }) => !withheld)].map(getStem));
  const impliedFiles = files.filter(
    (file) => !excludedStems.has(getStem(file)) && containsPhrase(statement, `the ${getStem(file)}`),
  );
  return [...namedFiles, ...impliedFiles].filter(({ withheld }) => withheld);
}

export function describeWithheld(files: readonly FileCoverage[]): string {
  return files.flatMap(({ name, withheld }) => (withheld ? `${name} ${withheld}` : [])).join("; ");
}

function containsPhrase(statement: string, phrase: string): boolean {
  const [text, normalizedPhrase] = [statement, phrase].map((value) => value.normalize("NFC").toLowerCase());
  const escaped = escapeRegExp(normalizedPhrase ?? "");
  return new RegExp(`(?<![\\w.-])${escaped}(?![\\w-]|\\.\\w)`).test(text ?? "");
}
