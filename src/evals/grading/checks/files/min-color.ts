import * as v from "valibot";
import { formatNumber } from "../../../../base/format.js";
import { MAX_PIXELS } from "../../../../documents/limits.js";
import type { Verdict } from "../evidence.js";
import type { FileContent } from "../sources.js";
import { defineContentCheck } from "./content.js";

const RANGE_MESSAGE = "should be a fraction above 0 and at most 1, such as 0.05";

/** Detects a plot with no data: its axes and labels are black or grey, so it has no pixels in colour. */
export const minColor = defineContentCheck({
  schema: v.pipe(v.number(RANGE_MESSAGE), v.gtValue(0, RANGE_MESSAGE), v.maxValue(1, RANGE_MESSAGE)),
  holdsWhen:
    "at least this fraction of the pixels is in colour. White, grey and black do not count, so an empty chart fails",
  formats: ["png"],
  grade: (minFraction, evidence) => evidence.assert("positive", "content", (file) => checkColor(minFraction, file)),
});

function checkColor(minFraction: number, { name, document }: FileContent): Verdict[] {
  const expected = `at least ${formatPercent(minFraction)} of ${name} is in colour`;
  const fraction = document?.colorShare;
  if (fraction === undefined) {
    return [{ status: "error", expected, actual: `cannot tell: it has over ${formatNumber(MAX_PIXELS)} pixels` }];
  }
  const actual = fraction === 0 ? "none of it is, as in an empty chart" : `${formatPercent(fraction)} of it is`;
  return [{ status: fraction >= minFraction ? "passed" : "failed", expected, actual }];
}

function formatPercent(fraction: number): string {
  return `${Number((fraction * 100).toPrecision(3))}%`;
}
