import type * as v from "valibot";
import { defineStrictObject, describeOptional } from "../../../base/schema.js";
import type { Check } from "../../results/result.js";
import { called } from "./called.js";
import type { CheckDefinition } from "./definition.js";
import { exitCode } from "./exit-code.js";
import { files } from "./files.js";
import { grader } from "./grader.js";
import { judge } from "./judge.js";
import { maxCost } from "./max-cost.js";
import { maxSteps } from "./max-steps.js";
import { notCalled } from "./not-called.js";
import { notRan } from "./not-ran.js";
import { ran } from "./ran.js";
import { read } from "./read.js";
import { succeeded } from "./succeeded.js";
import { text } from "./text.js";
import { triggered } from "./triggered.js";

/** Every key of `expect`, in the order used by results and the docs. */
const CHECKS = {
  triggered,
  exitCode,
  ran,
  notRan,
  succeeded,
  read,
  called,
  notCalled,
  text,
  files,
  maxCost,
  maxSteps,
  check: grader,
  judge,
} satisfies Record<Check["kind"], CheckDefinition>;

type Entries = { [Kind in keyof typeof CHECKS]: v.OptionalSchema<(typeof CHECKS)[Kind]["schema"], undefined> };

export const ALL_CHECKS = Object.entries(CHECKS) as [Check["kind"], CheckDefinition][];

const ENTRIES: v.ObjectEntries = Object.fromEntries(
  ALL_CHECKS.map(([kind, check]) => [kind, describeOptional(check.schema, describeCheck(check))]),
);

export const Expectations = defineStrictObject(ENTRIES as Entries);
export type Expectations = v.InferOutput<typeof Expectations>;

/** Returns the checks that are set in `expect`, each with its expected value. */
export function listChecks(expect: Expectations): { kind: Check["kind"]; check: CheckDefinition; expected: unknown }[] {
  return ALL_CHECKS.flatMap(([kind, check]) =>
    expect[kind] === undefined ? [] : { kind, check, expected: expect[kind] },
  );
}

function describeCheck({ holdsWhen, caseKind }: CheckDefinition): string {
  return `Holds when ${holdsWhen}.${caseKind ? ` For ${caseKind} cases only.` : ""}`;
}
