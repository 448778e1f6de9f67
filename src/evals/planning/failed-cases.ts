import { SkillkitError } from "../../base/error.js";
import { groupBy } from "../../base/groups.js";
import type { Project } from "../../project/project.js";
import type { SelectedCases } from "../cases/suite.js";
import type { VersionOptions } from "../options.js";
import { getCaseKey, type TestResult } from "../results/result.js";
import { wasSkippedByStop } from "../results/stop-reasons.js";
import { iterateStoredRuns } from "../results/storage/history.js";

/** Selects the cases whose last run failed, ended in an error, or was skipped by the cost limit or a fatal API error. */
export function selectFailedCases(
  project: Project,
  selections: SelectedCases[],
  { env, version = env }: VersionOptions,
): SelectedCases[] {
  const getKey = ({ suite }: SelectedCases, name: string) => getCaseKey({ skill: suite.skill.name, case: name });
  const undecidedKeys = new Set(
    selections.flatMap((selection) => selection.cases.map(({ name }) => getKey(selection, name))),
  );
  const storedKeys = new Set<string>();
  const failedKeys = new Set<string>();
  for (const { results, options } of iterateStoredRuns(project)) {
    const isSameVersion = (options.version ?? options.env) === version;
    const graded = results.filter(
      (result) => !result.baseline && (result.status !== "skipped" || wasSkippedByStop(result)),
    );
    for (const [key, caseResults] of groupBy(graded, getCaseKey)) {
      if (!undecidedKeys.has(key)) continue;
      const isFresh = !caseResults[0].replayed && !caseResults[0].reused;
      const isDecisive = isFresh && isSameVersion;
      // Runs are visited newest first. The newest fresh result of this version decides, so a later pass that was replayed,
      // regraded or of another version does not clear its failure. A failure in the newest result of any kind counts too.
      if (caseResults.some(hasFailed) && (isDecisive || !storedKeys.has(key))) failedKeys.add(key);
      if (isDecisive) undecidedKeys.delete(key);
      storedKeys.add(key);
    }
    if (undecidedKeys.size === 0) break;
  }
  if (storedKeys.size === 0) {
    throw new SkillkitError("run-unknown", "no stored run has these cases, so --failed cannot tell which failed", {
      help: "run them without --failed",
    });
  }
  if (failedKeys.size === 0) throw new SkillkitError("none-failed", "no case failed when it last ran");
  return selections
    .map((selection) => ({
      ...selection,
      cases: selection.cases.filter(({ name }) => failedKeys.has(getKey(selection, name))),
    }))
    .filter(({ cases }) => cases.length > 0);
}

function hasFailed({ status, tolerated }: TestResult): boolean {
  return status === "error" || status === "skipped" || (status === "failed" && !tolerated);
}
