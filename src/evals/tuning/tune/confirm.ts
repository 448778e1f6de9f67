import { sum } from "../../../base/sum.js";
import { computeSignFlipTest } from "../../results/statistics/sign-flip.js";
import type { CandidateScores } from "./candidate-scores.js";
import { HELD_OUT_FRACTION, type Query, type QuerySplit } from "./queries.js";

export const CONFIRM_ROUNDS = 6;
/** The test may stop before the last round if the p-value reaches `early`. The last round uses `last`. The overall false positive rate stays under 3%. */
const SIGNIFICANCE_LEVELS = { early: 0.001, last: 0.025 };
/** From this round on, the test stops if the candidate is not ahead. */
const FUTILITY_START_ROUND = 2;
/** The smallest gain in accuracy that `estimateAdditionalQueries` plans for. A smaller gain would take too many queries to detect. */
const MIN_GAIN = 0.1;
/** The z-scores for the `last` significance level and for 80% power. */
const Z_SUM = 1.96 + 0.84;

export interface Confirmation {
  improved: boolean;
  p: number;
}

/**
 * Tests `candidate` against `current` on the held-out `queries`. The sampling unit is the query rather than the run,
 * because two equally good descriptions can each do better on different queries.
 */
export async function confirmImprovement(
  scores: CandidateScores,
  candidate: string,
  current: string,
  queries: readonly Query[],
): Promise<Confirmation> {
  for (let round = 1; ; round += 1) {
    await scores.runRounds([candidate, current], queries, round);
    const differencesByQuery = scores.computeDifferences(candidate, current, queries, round).map(sum);
    const p = computeSignFlipTest(differencesByQuery);
    const improved = p <= (round === CONFIRM_ROUNDS ? SIGNIFICANCE_LEVELS.last : SIGNIFICANCE_LEVELS.early);
    if (improved || round === CONFIRM_ROUNDS || (round >= FUTILITY_START_ROUND && sum(differencesByQuery) <= 0))
      return { improved, p };
  }
}

/** Estimates how many more queries are needed to detect the gain observed on `queries`, or `MIN_GAIN` if that is larger. */
export function estimateAdditionalQueries(
  scores: CandidateScores,
  [candidate, current]: [string, string],
  queries: readonly Query[],
  split: QuerySplit,
): number {
  const computeAccuracy = (description: string, query: Query) => {
    const fired = scores.getOutcomes(description, query);
    return fired.filter((hasFired) => hasFired === query.shouldTrigger).length / Math.max(1, fired.length);
  };
  const gains = queries.map((query) => computeAccuracy(candidate, query) - computeAccuracy(current, query));
  const mean = sum(gains) / gains.length;
  const gain = Math.max(mean, MIN_GAIN);
  const variance = sum(gains.map((queryGain) => (queryGain - mean) ** 2)) / (gains.length - 1);
  // With zero variance, significance still requires a minimum number of queries whose outcome changes.
  const requiredHeldOut = Math.max(
    (Z_SUM / gain) ** 2 * variance,
    Math.ceil(-Math.log2(SIGNIFICANCE_LEVELS.last)) / gain,
  );
  const queryCount = split.training.length + split.heldOut.length;
  return Math.max(Math.ceil(queryCount / 4), Math.ceil(requiredHeldOut / HELD_OUT_FRACTION) - queryCount);
}
