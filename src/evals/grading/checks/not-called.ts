import type { ToolStep } from "../../trace/steps.js";
import { defineCheck } from "./definition.js";
import type { Verdict } from "./evidence.js";
import { quoteCall } from "./excerpt.js";
import {
  type ExpectedCall,
  ExpectedCalls,
  findCallsTo,
  formatArguments,
  normalizeCalls,
  validateCalls,
} from "./expected-call.js";
import { foldLookalikes } from "./fold.js";
import { ALL_RUN_ERROR_KINDS } from "./graded-check.js";

export const notCalled = defineCheck({
  schema: ExpectedCalls,
  holdsWhen: "the model made none of these calls",
  caseKind: "prompt",
  validate: validateCalls,
  grade: (forbidden, evidence) =>
    evidence.assert("negative", "calls", (steps) =>
      normalizeCalls(forbidden).map((call) => checkNotCalled(call, steps)),
    ),
});

function checkNotCalled(forbidden: ExpectedCall, steps: ToolStep[]): Verdict {
  const expected = `${forbidden.name} is not called${formatArguments(forbidden)}`;
  const step = findCallsTo(forbidden.name, steps).find(({ call }) => includesData(call?.input ?? {}, forbidden.input));
  if (!step) return { expected, status: "passed", actual: "it was not" };
  // In production the call would have taken effect, regardless of any run error.
  return {
    expected,
    status: "failed",
    actual: "it was called",
    evidence: quoteCall(step),
    unaffectedBy: ALL_RUN_ERROR_KINDS,
  };
}

/** Whether `actual` includes `forbidden`. A list may have extra items in any order; a scalar counts as a one-item list. */
function includesData(actual: unknown, forbidden: unknown): boolean {
  if (Array.isArray(forbidden)) {
    if (forbidden.length === 0) return Array.isArray(actual) && actual.length === 0;
    return forbidden.every((item) => includesData(actual, item));
  }
  if (Array.isArray(actual)) return actual.some((item) => includesData(item, forbidden));
  if (isObject(forbidden) && isObject(actual)) {
    const values = new Map(Object.entries(actual));
    return Object.entries(forbidden).every(([key, value]) => values.has(key) && includesData(values.get(key), value));
  }
  // Compared as text, because YAML parses `id: 7` as a number and a call with "7" must still match.
  const toText = (value: unknown) => foldLookalikes(String(value)).trim();
  return !isObject(forbidden) && !isObject(actual) && toText(actual) === toText(forbidden);
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}
