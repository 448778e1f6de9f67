import * as v from "valibot";
import { formatCost } from "../../cost/usage.js";
import { defineCheck } from "./definition.js";
import type { Verdict } from "./evidence.js";

const RANGE_MESSAGE = "should be a number of US dollars above 0, such as 0.25";

export const maxCost = defineCheck({
  schema: v.pipe(v.number(RANGE_MESSAGE), v.gtValue(0, RANGE_MESSAGE)),
  holdsWhen: "the run cost at most this many US dollars, excluding the judge and any batch discount",
  caseKind: "prompt",
  grade: (maxCostUsd, evidence) => evidence.assert("negative", "costUsd", (costUsd) => checkCost(maxCostUsd, costUsd)),
});

function checkCost(maxCostUsd: number, costUsd: number | null): Verdict {
  const expected = `it costs at most ${formatCost(maxCostUsd)}`;
  if (costUsd === null)
    return { expected, status: "error", actual: "the model has no known price; add it to test.prices in the config" };
  const actual = `it cost ${formatCost(costUsd)}`;
  return {
    expected,
    status: costUsd > maxCostUsd ? "failed" : "passed",
    actual,
    unaffectedBy: ["interrupted", "post-run"],
  };
}
