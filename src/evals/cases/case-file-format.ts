import { findClosestMatch } from "../../base/suggest.js";
import { Expectations } from "../grading/checks/catalog.js";
import { CaseDefinition } from "./schema.js";
import { parseSingleDocument } from "./yaml-document.js";

// Distinguishes case files from other YAML and JSON files under evals/, by their content. An invalid case file must be
// detected too, so that its error is reported instead of its cases being skipped.

/** `cases` is the format of cases.yaml; `evals` and `triggers` are those of evals.json and triggers.json. */
export type CaseFileFormat = "cases" | "evals" | "triggers";

const INPUT_KEYS = ["prompt", "run", "turns"];
const CASE_KEYS = [...Object.keys(CaseDefinition.entries), "each"];
const CHECK_KEYS = Object.keys(Expectations.entries);

/** Returns undefined if `text` is not a case file, such as a fixture, a report or another tool's tests. */
export function detectFormat(text: string): CaseFileFormat | undefined {
  if (/\bcasesVersion\b|\bcases\.schema\.json/.test(text)) return "cases";
  if (!/\b(?:cases|prompt|run|turns|query|expect)\b/.test(text)) return undefined;
  const data = tryParseYaml(text.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " "));
  if (data === undefined) return detectFormatOfInvalidFile(text);
  if (hasCases(data)) return "cases";
  const entries = Array.isArray(data) ? data : Object(data).evals;
  if (!Array.isArray(entries) || entries.length === 0) return undefined;
  if (entries.every(isTriggerEntry)) return "triggers";
  return "skill_name" in Object(data) && entries.some((entry) => "prompt" in Object(entry)) ? "evals" : undefined;
}

function tryParseYaml(text: string): unknown {
  try {
    const document = parseSingleDocument(text, (message) => new Error(message));
    return document.errors.length > 0 ? undefined : document.toJS();
  } catch {
    return undefined;
  }
}

function detectFormatOfInvalidFile(text: string): CaseFileFormat | undefined {
  const hasKey = (key: string) => new RegExp(`(?:^|[\\s{,])["']?(?:${key})["']?[ \u00a0]?:`).test(text);
  if (hasKey("skill_name") && hasKey("evals")) return "evals";
  if (hasKey("query") && hasKey("should_trigger")) return "triggers";
  return hasKey("cases") && hasKey("name") && hasKey("run|prompt|expect|turns") ? "cases" : undefined;
}

function hasCases(data: unknown): boolean {
  if (Array.isArray(data)) return data.some(hasSkillkitChecks);
  if (hasSkillkitChecks(data)) return true;
  return Object.entries(Object(data)).some(([key, value]) => {
    const isCaseList = findClosestMatch(key, ["cases"], 1) !== undefined;
    // If the author omitted the `-` before a case, `value` is the case itself instead of a list of cases.
    return [value, ...Object.values(typeof value === "object" ? Object(value) : {})].some(
      (entry) => hasSkillkitChecks(entry) || (isCaseList && hasCaseKeys(entry)),
    );
  });
}

/** Whether `entry` has a skillkit check under `expect` or a misspelling of it. An `id` without a `name` indicates another tool's case. */
function hasSkillkitChecks(entry: unknown): boolean {
  const fields: Record<string, unknown> = Object(entry);
  if (!hasInput(fields) || ("id" in fields && !("name" in fields))) return false;
  return Object.entries(fields).some(
    ([key, value]) =>
      findClosestMatch(key, ["expect"], 2) && Object.keys(Object(value)).some((check) => CHECK_KEYS.includes(check)),
  );
}

/** Whether `entry` has `name` and `run`, or else has one of `INPUT_KEYS` and no key outside `CASE_KEYS`. Keys with small typos match too. */
function hasCaseKeys(entry: unknown): boolean {
  const fields: Record<string, unknown> = Object(entry);
  if (typeof fields.run === "string" && "name" in fields) return true;
  const isCaseKey = (key: string) => key !== "expected" && findClosestMatch(key, CASE_KEYS, key.length > 5 ? 2 : 1);
  return hasInput(fields) && Object.keys(fields).every(isCaseKey);
}

function hasInput(fields: object): boolean {
  return Object.keys(fields).some((key) => findClosestMatch(key, INPUT_KEYS, key.length > 4 ? 2 : 1));
}

/** Whether `entry` has `query` and `should_trigger`. An entry that also has a key such as `pass` or `trigger_rate` belongs to a result report, and does not count. */
function isTriggerEntry(entry: unknown): boolean {
  const keys = Object.keys(Object(entry));
  return (
    keys.includes("query") && keys.includes("should_trigger") && !keys.some((key) => /pass|rate|result|runs/.test(key))
  );
}
