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
import { findMismatch } from "./subset.js";

export const called = defineCheck({
  schema: ExpectedCalls,
  holdsWhen: "the model called each of these [tools](cases.md#tools), with at least these arguments",
  caseKind: "prompt",
  validate: validateCalls,
  grade: (expected, evidence) =>
    evidence.assert("positive", "calls", (steps) => normalizeCalls(expected).map((call) => checkCalled(call, steps))),
});

function checkCalled(expectedCall: ExpectedCall, steps: ToolStep[]): Verdict {
  const verdict = {
    expected: `${expectedCall.name} is called${formatArguments(expectedCall)}`,
    unaffectedBy: ["post-run"],
  } as const;
  const calls = findCallsTo(expectedCall.name, steps).map((step) => ({
    step,
    mismatch: findMismatch(expectedCall.input, step.call?.input),
  }));
  const closestCall = calls.find(({ mismatch }) => !mismatch) ?? calls.at(-1);
  if (!closestCall) {
    const otherToolNames = [...new Set(steps.flatMap(({ call }) => call?.name ?? []))];
    return {
      ...verdict,
      status: "failed",
      actual: `it was not called${otherToolNames.length > 0 ? `; the model called ${otherToolNames.join(", ")}` : ""}`,
    };
  }
  const { step, mismatch } = closestCall;
  if (!mismatch) return { ...verdict, status: "passed", actual: "it was", evidence: quoteCall(step) };
  const actual = `it was called, but ${mismatch.path || "its input"} ${mismatch.message}`;
  return { ...verdict, status: "failed", actual, evidence: quoteCall(step) };
}
