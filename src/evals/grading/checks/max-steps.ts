import * as v from "valibot";
import { formatCount } from "../../../base/format.js";
import { defineCheck } from "./definition.js";

const RANGE_MESSAGE = "should be an integer >= 0";

export const maxSteps = defineCheck({
  schema: v.pipe(v.number(), v.integer(RANGE_MESSAGE), v.minValue(0, RANGE_MESSAGE)),
  holdsWhen: "the model made at most this many tool calls, of any kind",
  caseKind: "prompt",
  grade: (maxCallCount, evidence) =>
    evidence.assert("negative", "calls", ({ length }) => ({
      status: length > maxCallCount ? "failed" : "passed",
      expected: `at most ${formatCount(maxCallCount, "tool call")}`,
      actual: `it made ${length}`,
      unaffectedBy: ["interrupted", "post-run"],
    })),
});
