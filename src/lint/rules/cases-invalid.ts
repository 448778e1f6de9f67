import { relative } from "node:path";
import { toPosix } from "../../base/paths.js";
import { createSkillWithFields } from "../examples.js";
import { maskSecrets } from "../mask.js";
import type { Rule } from "../rule.js";

const createExample = (key: string) => ({
  ...createSkillWithFields(),
  "evals/cases.yaml": `cases:\n  - name: green\n    ${key}: Brew a green tea.\n`,
});

export const casesInvalid: Rule = {
  id: "cases-invalid",
  summary: "The skill's test cases cannot be loaded",
  reason:
    "`skillkit test` would reject the cases, as would a release that requires tests. Only `lint` and `watch` run this check. An `evals.json` with no other case file only has to be valid JSON, because other tools use the same file name.",
  source: "skillkit's test case format",
  severity: "warning",
  examples: { bad: createExample("promt"), good: createExample("prompt") },
  *check({ run, directory }) {
    const error = run.checkCases?.(directory);
    if (!error) return;
    const { file = directory.file, line = 1, column = 1 } = error.location ?? {};
    yield {
      path: toPosix(relative(directory.dir, file)),
      position: { line, column },
      message: maskSecrets(error.message),
      help: maskSecrets(error.help ?? "correct the case file at this location"),
    };
  },
};
