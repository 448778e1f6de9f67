import { assertNotEmpty, defineCheck } from "./definition.js";
import type { RunErrorKind } from "./graded-check.js";
import { gradeTextChecks, TextChecks, validatePatterns } from "./text-checks.js";

export const text = defineCheck({
  schema: TextChecks,
  holdsWhen: "the model's text, or a script's stdout and stderr, passes the [text checks](#text-and-files)",
  validate(checks, createError) {
    assertNotEmpty(checks, createError);
    validatePatterns(checks, createError);
  },
  grade: (checks, evidence) =>
    gradeTextChecks(checks, (polarity, grade) => {
      // An interruption cannot have caused forbidden text, so a negative failure holds despite it. A missing dependency or
      // an outage may have caused that text.
      const unaffectedBy: RunErrorKind[] = polarity === "negative" ? ["interrupted", "post-run"] : ["post-run"];
      return evidence.assert(polarity, "text", grade).map((result) => ({ ...result, unaffectedBy }));
    }),
});
