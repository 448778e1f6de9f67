import type { Case } from "../../cases/case.js";
import type { Check } from "../../results/result.js";

/** Returns an `error` for each assertion that cannot be graded, so that its case does not pass. */
export function createUngradedErrors({ ungraded = [] }: Case): Check[] {
  return ungraded.map(({ assertion, reason }) => ({
    kind: "judge",
    status: "error",
    expected: assertion,
    actual: `not graded, because ${reason}; write it as a sentence, or as a check in cases.yaml`,
  }));
}
