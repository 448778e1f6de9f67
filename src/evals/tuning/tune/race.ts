import { sum } from "../../../base/sum.js";
import type { CandidateScores } from "./candidate-scores.js";
import type { Query } from "./queries.js";

export const RACE_ROUNDS = 5;
/** A description is eliminated once it trails the leader by more than this many standard errors. */
const ELIMINATION_STANDARD_ERRORS = 2;

/**
 * Racing algorithm: runs `descriptions` one round at a time, and eliminates each as soon as it is unlikely to win.
 * Returns the winner. Ties go to the earliest in `descriptions`.
 */
export async function runRace(
  candidateScores: CandidateScores,
  descriptions: readonly string[],
  queries: readonly Query[],
): Promise<string | undefined> {
  let remaining = [...descriptions];
  for (let round = 1; round <= RACE_ROUNDS && remaining.length > 1; round += 1) {
    await candidateScores.runRounds(remaining, queries, round);
    const scores = new Map(
      remaining.map((description) => [description, candidateScores.score(description, queries).score]),
    );
    const getScore = (description: string) => scores.get(description) ?? 0;
    const [leader = "", ...others] = descriptions
      .filter((description) => scores.has(description))
      .sort((a, b) => getScore(b) - getScore(a));
    const canWin = (description: string) => {
      const differences = candidateScores.computeDifferences(leader, description, queries, round).flat();
      const lead = sum(differences);
      const canCatchUp = (getScore(leader) - getScore(description)) * round <= RACE_ROUNDS - round;
      return canCatchUp && lead <= ELIMINATION_STANDARD_ERRORS * Math.hypot(...differences);
    };
    remaining = [leader, ...others.filter(canWin)];
  }
  return remaining[0];
}
