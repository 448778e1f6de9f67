import * as v from "valibot";
import type { ErrorCode } from "../../../base/error-codes.js";
import { computeSpending } from "../../cost/usage.js";
import type { Step } from "../../trace/steps.js";
import type { TestResult } from "../result.js";

const OptionalString = v.optional(v.string());
const StringList = v.array(v.string());

export const StoredStep: v.GenericSchema<unknown, Step> = v.variant("kind", [
  v.object({ kind: v.picklist(["text", "user"]), text: v.string() }),
  v.looseObject({
    kind: v.picklist(["bash", "view", "create", "edit", "code", "tool"]),
    input: v.string(),
    output: v.string(),
    exitCode: v.optional(v.number()),
    error: OptionalString,
    fileIds: StringList,
    change: v.optional(v.object({ before: OptionalString, after: v.string() })),
  }),
]);

const Usage = v.object({
  input_tokens: v.number(),
  cache_creation_input_tokens: v.number(),
  cache_read_input_tokens: v.number(),
  output_tokens: v.number(),
});

/** Accepts any string: a later release may add check kinds, error codes and sandboxes, and these are only displayed. */
const createOpenEnum = <Name extends string>() => v.custom<Name>((input) => typeof input === "string");

export const StoredReason = v.object({ code: createOpenEnum<ErrorCode>(), message: v.string(), help: OptionalString });

/** A result in `results.json`. Fields that 0.1.0 did not store have defaults. */
export const StoredResult: v.GenericSchema<unknown, TestResult> = v.object({
  skill: v.string(),
  case: v.string(),
  kind: v.picklist(["prompt", "script"]),
  input: v.string(),
  version: v.string(),
  digest: v.nullable(v.string()),
  baseline: v.boolean(),
  setup: v.string(),
  model: v.nullable(v.string()),
  toolVersion: v.nullable(v.string()),
  trial: v.pipe(v.number(), v.integer()),
  status: v.picklist(["passed", "failed", "error", "skipped"]),
  reason: v.optional(StoredReason),
  triggered: v.nullable(v.boolean()),
  skillsTriggered: StringList,
  filesRead: StringList,
  checks: v.array(
    v.object({
      kind: createOpenEnum<TestResult["checks"][number]["kind"]>(),
      status: v.picklist(["passed", "failed", "error"]),
      expected: v.string(),
      actual: v.string(),
      evidence: OptionalString,
      turn: v.optional(v.number()),
    }),
  ),
  steps: v.array(StoredStep),
  answer: v.string(),
  files: v.array(v.object({ name: v.string(), bytes: v.number(), path: v.string() })),
  usage: Usage,
  costUsd: v.nullable(v.number()),
  // Reading a stored result costs nothing.
  spent: v.pipe(
    v.optional(v.unknown(), null),
    v.transform(() => computeSpending([], undefined)),
  ),
  costEstimated: v.optional(v.boolean(), false),
  usageIncomplete: v.optional(v.boolean(), false),
  replayed: v.boolean(),
  reused: v.optional(v.nullable(v.string()), null),
  tolerated: v.optional(v.boolean(), false),
  caseDigest: v.optional(v.nullable(v.string()), null),
  sandbox: v.optional(
    v.nullable(
      v.object({ name: createOpenEnum<NonNullable<TestResult["sandbox"]>["name"]>(), python: v.nullable(v.string()) }),
    ),
    null,
  ),
  scriptModel: v.optional(v.nullable(v.string()), null),
  durationMs: v.number(),
});
