import { SkillkitError } from "../../../base/error.js";
import type { RunRequest } from "../../planning/plan.js";
import type { SkillContent } from "../../planning/skill-content.js";
import type { RunIdentity, TestResult } from "../../results/result.js";
import { getErrorCause } from "../../results/statistics/summary.js";
import { hasFired } from "../../results/statistics/triggers.js";
import { createVariantRun, type Experiment } from "../experiment.js";
import type { Trial, TrialRunner } from "./candidate-scores.js";
import type { TuningJournal } from "./journal.js";
import type { TunedSkill } from "./tuned-skill.js";

/** Tuning fails if more than this fraction of a batch of trials is inconclusive, because the remaining trials would be a biased sample. */
const MAX_LOST_FRACTION = 0.25;

export interface TrialRunnerOptions {
  experiment: Experiment;
  journal: TuningJournal;
  skill: TunedSkill;
  /** Keyed by query text. */
  runs: ReadonlyMap<string, RunRequest>;
  warn(message: string): void;
}

/** Creates a runner that runs trials on drafts, skipping those already in `journal`. An inconclusive trial is retried once. */
export function createTrialRunner({ experiment, journal, skill, runs, warn }: TrialRunnerOptions): TrialRunner {
  const contents = new Map<string, SkillContent>();
  const planTrialRun = ({ description, query, round }: Trial): RunRequest[] => {
    const content = contents.get(description) ?? experiment.getVariant(skill.createBundle(description));
    contents.set(description, content);
    const run = runs.get(query.text);
    return run ? [createVariantRun(run, content, round)] : [];
  };
  const runPendingTrials = (trials: Trial[]): Promise<TestResult[]> => {
    const pendingTrials = trials.filter((trial) => journal.getOutcome(trial) === undefined);
    const planned = pendingTrials.flatMap((trial) => planTrialRun(trial).map((run) => ({ trial, run })));
    const trialsByRun = new Map(planned.map(({ trial, run }) => [getRunKey(run.identity), trial]));
    return experiment.run(
      planned.map(({ run }) => run),
      (result) => {
        const [trial, fired] = [trialsByRun.get(getRunKey(result)), hasFired(result)];
        if (trial && fired !== undefined) journal.add(trial, fired);
      },
    );
  };

  return async (trials) => {
    await runPendingTrials(trials);
    const lostResults = (await runPendingTrials(trials)).filter((result) => hasFired(result) === undefined);
    const [firstLost] = lostResults;
    const message =
      firstLost &&
      `${lostResults.length} of ${trials.length} runs did not show whether the skill fired: ${getErrorCause(firstLost)}`;
    if (message && lostResults.length > Math.max(1, MAX_LOST_FRACTION * trials.length)) {
      throw new SkillkitError(firstLost.reason?.code ?? "tests-errored", message, { help: firstLost.reason?.help });
    }
    if (message) warn(message);
    return trials.map((trial) => journal.getOutcome(trial));
  };
}

function getRunKey({ version, case: name, trial }: RunIdentity): string {
  return JSON.stringify([version, name, trial]);
}
