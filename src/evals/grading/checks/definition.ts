import * as v from "valibot";
import type { SkillkitError } from "../../../base/error.js";
import type { KeyPath } from "../../../base/schema.js";
import { NonBlankString } from "../../../base/schema.js";
import type { RunIdentity } from "../../results/result.js";
import type { CheckResult } from "./evidence.js";
import type { RunEvidence } from "./sources.js";

/** Creates the error for an invalid value at `path`, which is relative to the check's key. */
export type CreateValidationError = (path: KeyPath, message: string, help: string) => SkillkitError;

/** The other keys of the same `expect` that a check may read. */
interface SiblingChecks {
  text?: { contains?: string[]; matches?: string[] };
}

/** Defines one key of a case's `expect`. */
export interface CheckDefinition<Schema extends v.GenericSchema = v.GenericSchema> {
  schema: Schema;
  /** The check's row in the docs and its JSON Schema description. Completes "Holds when …". */
  holdsWhen: string;
  /** Restricts the check to one kind of case. */
  caseKind?: RunIdentity["kind"];
  /** The check concerns the skill's files, so it is omitted when no skill is mounted. */
  needsSkill?: true;
  /** In a turn's `expect`, the check reads the conversation up to that turn instead of that turn alone. */
  includesEarlierTurns?: true;
  /** Throws if `expected` matches the schema but is not a usable check. */
  validate?(expected: v.InferOutput<Schema>, createError: CreateValidationError): void;
  /** Grades the check. It can read the run, and return a pass, only by calling `evidence.assert` with a `Polarity`. */
  grade(
    expected: v.InferOutput<Schema>,
    evidence: RunEvidence,
    siblings: SiblingChecks,
  ): CheckResult[] | Promise<CheckResult[]>;
}

export function defineCheck<Schema extends v.GenericSchema>(check: CheckDefinition<Schema>): CheckDefinition<Schema> {
  return check;
}

export const EMPTY_CHECK_MESSAGE = "is empty, so it checks nothing";

/** A list of paths, statements or names. */
export const NonEmptyStringList = v.pipe(v.array(NonBlankString), v.nonEmpty(EMPTY_CHECK_MESSAGE));

export function assertNotEmpty(checks: object, createError: CreateValidationError): void {
  if (Object.keys(checks).length === 0) throw createError([], EMPTY_CHECK_MESSAGE, "fill it in, or remove it");
}
