import { join } from "node:path";
import * as v from "valibot";
import { formatCount } from "../../base/format.js";
import { toDisplayPath } from "../../base/paths.js";
import { type DataSource, defineDictionary, NonBlankString } from "../../base/schema.js";
import { EVALS_DIRECTORY } from "../../project/names.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { parseAssertion } from "./assertions.js";
import type { ParsedCase } from "./case.js";
import { selectBaseDirectory } from "./fixtures.js";
import { type EntrySchema, parseEntry } from "./json-keys.js";

// Reads the evals.json and triggers.json formats of skill-creator and the Agent Skills guide.

export const JSON_FILES = ["evals.json", "triggers.json"];
/** Alternative names for triggers.json, used if that file does not exist. */
export const ALTERNATE_TRIGGER_FILES = [
  "trigger-evals.json",
  "trigger_evals.json",
  "trigger-eval.json",
  "trigger_eval.json",
];

const MAX_WARNINGS_PER_KIND = 5;

const Assertions = v.nullish(
  v.array(v.union([NonBlankString, defineDictionary(v.string(), v.unknown())], "should be a sentence or an object")),
  [],
);
const Id = v.nullish(v.union([v.number(), NonBlankString]));
const Path = v.pipe(v.string("should be a path: save the file under evals/, and give its path here"), NonBlankString);

const EvalsFile = v.object({ skill_name: v.nullish(v.string()), evals: v.array(v.unknown()) });

const EvalEntry = v.object({
  id: Id,
  name: v.nullish(NonBlankString),
  prompt: NonBlankString,
  expected_output: v.nullish(v.string(), ""),
  expected_behavior: v.nullish(
    v.union([v.string(), v.array(NonBlankString)], "should be a sentence or a list of them"),
    [],
  ),
  files: v.nullish(v.array(Path), []),
  assertions: Assertions,
  expectations: Assertions,
  should_trigger: v.nullish(v.boolean()),
});

const TriggerEntry = v.object({ id: Id, query: NonBlankString, should_trigger: v.boolean() });

interface JsonCaseFile {
  data: unknown;
  source: DataSource;
  skill: SkillDirectory;
  warn(message: string): void;
}

export const JSON_READERS = {
  evals: (file: JsonCaseFile) => readCases(file, EvalEntry, convertEvalEntry),
  triggers: (file: JsonCaseFile) => readCases(file, TriggerEntry, convertTriggerEntry),
};

type ConvertedCase = Omit<ParsedCase, "source" | "keyPath">;

function readCases<Schema extends EntrySchema>(
  { data, source, skill, warn }: JsonCaseFile,
  schema: Schema,
  convert: (entry: v.InferOutput<Schema>, position: number, skill: SkillDirectory) => ConvertedCase,
): ParsedCase[] {
  const path = toDisplayPath(source.file, source.cwd);
  const ignoredKeys = new Set<string>();
  const isBareList = Array.isArray(data);
  const { skill_name, evals } = isBareList
    ? { skill_name: undefined, evals: data }
    : parseEntry(EvalsFile, data, { source, keyPath: [], ignoredKeys });
  if (typeof skill_name === "string" && skill_name !== skill.name) {
    warn(`${path} has skill_name "${skill_name}", but runs on ${skill.name}, the skill whose directory contains it`);
  }
  const cases = evals.map((rawEntry, index) => {
    const keyPath = isBareList ? [index] : ["evals", index];
    return {
      ...convert(parseEntry(schema, rawEntry, { source, keyPath, ignoredKeys }), index + 1, skill),
      source,
      keyPath,
    };
  });
  const ignoredKeyWarnings = [...ignoredKeys].map((key) => `"${key}" is treated as a note and is not checked`);
  const ungradedWarnings = cases.flatMap(({ definition, ungraded = [] }) =>
    ungraded.map(
      ({ assertion, reason }) => `${definition.name} cannot pass: "${assertion}" is not graded, because ${reason}`,
    ),
  );
  for (const [messages, noun] of [
    [ignoredKeyWarnings, "note"],
    [ungradedWarnings, "ungraded assertion"],
  ] as const) {
    for (const message of messages.slice(0, MAX_WARNINGS_PER_KIND)) warn(`${path}: ${message}`);
    if (messages.length > MAX_WARNINGS_PER_KIND)
      warn(`${path} has ${formatCount(messages.length - MAX_WARNINGS_PER_KIND, `more ${noun}`)}`);
  }
  return cases;
}

function convertEvalEntry(
  entry: v.InferOutput<typeof EvalEntry>,
  position: number,
  skill: SkillDirectory,
): ConvertedCase {
  const { id, name, prompt, files, should_trigger, expected_output, expected_behavior } = entry;
  const parsedAssertions = [...entry.assertions, ...entry.expectations].map(parseAssertion);
  const ungraded = parsedAssertions.filter((assertion) => typeof assertion !== "string");
  const behaviors = typeof expected_behavior === "string" ? toJudgeStatements(expected_behavior) : expected_behavior;
  const statements = [...parsedAssertions.filter((assertion) => typeof assertion === "string"), ...behaviors];
  // The documentation of this format tells authors to add assertions only after a first run, so a case with none is judged against `expected_output`.
  const judge = statements.length > 0 ? statements : toJudgeStatements(expected_output);
  const expect = { triggered: should_trigger ?? undefined, judge: judge.length > 0 ? judge : undefined };
  return {
    definition: { name: name ?? `eval-${id ?? position}`, prompt, files, expect },
    // The format specifies paths relative to the skill directory, but some authors make them relative to evals/.
    base: selectBaseDirectory(files, skill.dir, join(skill.dir, EVALS_DIRECTORY)),
    ungraded: ungraded.length > 0 ? ungraded : undefined,
  };
}

function convertTriggerEntry(
  { id, query, should_trigger }: v.InferOutput<typeof TriggerEntry>,
  position: number,
  { dir }: SkillDirectory,
): ConvertedCase {
  return {
    definition: { name: `trigger-${id ?? position}`, prompt: query, expect: { triggered: should_trigger } },
    base: dir,
  };
}

function toJudgeStatements(description: string): string[] {
  return description.trim() === "" ? [] : [`The result fits this description: ${description}`];
}
