import { SkillkitError } from "../../base/error.js";
import { formatList } from "../../base/format.js";
import { groupBy } from "../../base/groups.js";
import type { Project } from "../../project/project.js";
import { computeCaseDigest } from "../cases/digest.js";
import type { PlanOptions } from "../options.js";
import { parseStoredBaseline } from "../options.js";
import { getCaseKey, type RunIdentity, type TestResult } from "../results/result.js";
import { findStoredRun, iterateStoredRuns } from "../results/storage/history.js";
import type { RunRequest } from "./plan.js";

/**
 * Loads the stored results that `--against run:…` names. `run:last` takes each case from the last run that graded it.
 * A result is used only if its case is unchanged, so that both sides were graded by the same checks.
 */
export function loadStoredBaseline(
  project: Project,
  runs: readonly RunRequest[],
  { against, onEvent }: Pick<PlanOptions, "against" | "onEvent">,
): TestResult[] {
  const name = parseStoredBaseline(against);
  if (name === undefined) return [];
  const unmatchedRuns = groupBy(runs, ({ identity }) => getSetupKey(identity));
  const baseline: TestResult[] = [];
  const [changedCases, otherModels] = [new Set<string>(), new Set<string>()];
  for (const { id, results } of name === "last" ? iterateStoredRuns(project) : [findStoredRun(project, name)]) {
    const tested = groupBy(
      results.filter((result) => !result.baseline),
      getSetupKey,
    );
    for (const [key, variantResults] of tested) {
      const [run] = unmatchedRuns.get(key) ?? [];
      // Only passes and failures are used, so that a stored error does not become an error of this test run.
      const graded = variantResults.filter(({ status }) => status === "passed" || status === "failed");
      if (!run || graded.length === 0) continue;
      unmatchedRuns.delete(key);
      if (!isSameCase(variantResults[0], run)) {
        changedCases.add(formatCaseTitle(run.identity));
        continue;
      }
      if (variantResults[0].model !== run.identity.model) otherModels.add(variantResults[0].model ?? "");
      const baselineFields = { baseline: true, version: `run:${name}`, usageIncomplete: false };
      baseline.push(...graded.map((result) => ({ ...result, ...baselineFields, reused: result.reused ?? id })));
    }
    if (unmatchedRuns.size === 0) break;
  }

  const missingCases = new Set([...unmatchedRuns.values()].map(([{ identity }]) => formatCaseTitle(identity)));
  const notes = [
    changedCases.size > 0 &&
      `the case has changed since that run, so there is no baseline for ${formatList([...changedCases])}`,
    missingCases.size > 0 && `there is no stored result, and so no baseline, for ${formatList([...missingCases])}`,
    otherModels.size > 0 && `the baseline ran on ${formatList([...otherModels])}`,
  ].filter((note) => note !== false);
  if (baseline.length === 0) {
    throw new SkillkitError("run-unknown", `run:${name}: ${notes.join("; ")}`, {
      help: "run the cases before you edit the skill, or compare with `--against git:HEAD`",
    });
  }
  for (const note of notes) onEvent?.({ type: "warning", message: `run:${name}: ${note}` });
  return baseline;
}

/** Whether the case is unchanged. A result stored by 0.1.0 has no `caseDigest`, so only its prompt or command is compared. */
function isSameCase(stored: TestResult, run: RunRequest): boolean {
  return stored.caseDigest === null
    ? stored.input === run.case.input
    : stored.caseDigest === computeCaseDigest(run.case);
}

function getSetupKey(identity: RunIdentity): string {
  return `${getCaseKey(identity)} ${identity.setup}`;
}

function formatCaseTitle({ skill, case: name }: RunIdentity): string {
  return `${skill} ${name}`;
}
