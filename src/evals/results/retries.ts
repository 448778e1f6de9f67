// Once a prompt case has failed on a bundle, it needs extra runs to pass on that bundle, so that one pass by chance cannot clear the failure.

import { groupBy } from "../../base/groups.js";
import type { TestOutcomeStore } from "../../release/gate/outcome-store.js";
import type { Suite } from "../cases/suite.js";
import type { Plan, RunRequest } from "../planning/plan.js";
import { findLatestResult } from "./lookup.js";
import { getCaseKey } from "./result.js";

export const MIN_RUNS_AFTER_FAILURE = 5;

/** Returns how many trials the case of `run` needs in a single test run to record a pass. */
export function getRequiredRunCount(store: TestOutcomeStore, suite: Suite, run: RunRequest): number {
  if (run.case.kind === "script") return 1;
  const hasFailed = findLatestResult(store, suite, run)?.status === "failed";
  return Math.max(run.case.settings.repeat ?? 1, hasFailed ? MIN_RUNS_AFTER_FAILURE : 1);
}

/** Adds trials until each case has its required run count. A baseline gets the same count as its candidate. */
export function addRequiredTrials(store: TestOutcomeStore, { runs, tested }: Plan): RunRequest[] {
  const suites = new Map(tested.map(({ suite }) => [suite.skill.name, suite]));
  return [...groupBy(runs, ({ identity }) => getCaseKey(identity)).values()].flatMap((caseRuns) => {
    const suite = suites.get(caseRuns[0].identity.skill);
    const firstTrials = caseRuns.filter(({ identity }) => identity.trial === 1);
    const requiredBySetup = new Map(
      firstTrials
        .filter(({ identity }) => !identity.baseline)
        .map((run) => [run.identity.setup, suite ? getRequiredRunCount(store, suite, run) : 1]),
    );
    const extraRuns: RunRequest[] = [];
    for (let trial = caseRuns.length / firstTrials.length + 1; trial <= MIN_RUNS_AFTER_FAILURE; trial += 1) {
      const pending = firstTrials.filter(({ identity }) => trial <= (requiredBySetup.get(identity.setup) ?? 0));
      extraRuns.push(...pending.map((run) => ({ ...run, identity: { ...run.identity, trial } })));
    }
    return [...caseRuns, ...extraRuns];
  });
}
