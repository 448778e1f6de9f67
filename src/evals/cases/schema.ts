import * as v from "valibot";
import {
  defineDictionary,
  defineFormatVersion,
  defineStrictObject,
  describeOptional,
  NonBlankString,
} from "../../base/schema.js";
import { RUN_SETTINGS, RunSettings } from "../../project/test-config.js";
import { Expectations } from "../grading/checks/catalog.js";

const Turn = defineStrictObject({
  prompt: v.pipe(NonBlankString, v.description("What the user says.")),
  expect: v.optional(Expectations),
});

const Tag = v.pipe(v.string(), v.regex(/^[^\s,]+$/, "should be one word"));

export const CaseDefinition = defineStrictObject({
  name: v.pipe(NonBlankString, v.description("Unique within the skill.")),
  description: describeOptional(v.nullable(v.string()), "A note for readers."),
  tags: describeOptional(v.nullable(v.array(Tag)), "Words to select it by, with --tag."),
  prompt: describeOptional(NonBlankString, "What the user asks. A case has this, turns or run."),
  turns: describeOptional(v.pipe(v.array(Turn), v.nonEmpty("is empty")), "A conversation, in one container."),
  run: describeOptional(NonBlankString, "A shell command for the local container. It needs no model."),
  files: describeOptional(
    v.nullable(v.array(NonBlankString)),
    "Files, directories or globs for $INPUT_DIR, relative to evals/.",
  ),
  expect: v.optional(Expectations),
  ...RUN_SETTINGS,
});

/** A case with an `each` table. Keys other than `name` and `each` are validated later, once a row's values have been substituted. */
export const TableCase = v.looseObject({
  name: CaseDefinition.entries.name,
  each: v.pipe(
    v.array(defineDictionary(v.string(), v.unknown())),
    v.nonEmpty("has no rows"),
    v.description("Rows of values. Each row generates a case, in which {{column}} is replaced with the row's value."),
  ),
});

const FILE_ENTRIES = {
  $schema: v.optional(v.string()),
  casesVersion: v.optional(defineFormatVersion(1)),
  defaults: describeOptional(
    v.nullable(RunSettings),
    "Settings for every case of this skill. They override the config.",
  ),
};

/**
 * A case file whose `cases` items are not validated. The loader validates each item separately, because a union of
 * `CaseDefinition` and `TableCase` would report only that neither matches, and not which key is wrong.
 */
export const CasesOutline = defineStrictObject({ ...FILE_ENTRIES, cases: v.array(v.unknown()) });

/**
 * The schema of `evals/cases.yaml`.
 * @public scripts/schemas.mjs imports it by name to generate the JSON Schema, which knip cannot see.
 */
export const CasesFile = defineStrictObject({ ...FILE_ENTRIES, cases: v.array(v.union([CaseDefinition, TableCase])) });

export type CaseDefinition = v.InferOutput<typeof CaseDefinition>;
