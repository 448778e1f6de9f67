import type { CandidateScores, Score } from "./candidate-scores.js";
import { CONFIRM_ROUNDS, confirmImprovement, estimateAdditionalQueries } from "./confirm.js";
import type { Query, QuerySplit } from "./queries.js";
import { RACE_ROUNDS, runRace } from "./race.js";

/** One run may trigger by chance, so a candidate "takes" another skill's query only if it triggers on it in most of this many rounds. */
const OVERLAP_ROUNDS = 3;

export interface SelectionInput extends QuerySplit {
  current: string;
  candidates: readonly string[];
  /** Queries that belong to other skills, on which this skill must not fire. */
  otherSkillQueries: readonly Query[];
}

interface CandidateResult {
  description: string;
  /** `took-queries`: it fired on another skill's queries. `lost`: another description scored at least as well in training. */
  outcome: "won" | "lost" | "took-queries";
  /** The other skills' queries on which this description made the skill fire. */
  took: string[];
  training: Score | null;
}

export interface SelectionResult {
  improved: boolean;
  /** The best candidate on the training queries, or null if none beat the current description. */
  winner: string | null;
  candidates: CandidateResult[];
  /** Scores on the held-out queries. Null if there is no `winner`. */
  confirmation: { current: Score; winner: Score; p: number } | null;
  /** The estimated number of additional queries needed to show an improvement. Null if `improved`. */
  moreQueries: number | null;
}

/** Picks a winner on the training queries, and sets `improved` only if the held-out queries confirm it. */
export async function chooseDescription(
  scores: CandidateScores,
  input: SelectionInput,
  onStage: (stage: string) => void = () => {},
): Promise<SelectionResult> {
  const { current, training, heldOut } = input;
  const takenQueries = new Map<string, string[]>();
  if (input.otherSkillQueries.length > 0) onStage("Checking the other skills' queries");
  for (const candidate of input.candidates)
    takenQueries.set(candidate, await findTakenQueries(scores, candidate, input));
  const eligibleCandidates = input.candidates.filter((candidate) => takenQueries.get(candidate)?.length === 0);

  onStage("Choosing a winner on the training queries");
  const leader = await runRace(scores, [current, ...eligibleCandidates], training);
  const winner = leader === current ? undefined : leader;
  const candidates = input.candidates.map((description): CandidateResult => {
    const isEligible = eligibleCandidates.includes(description);
    return {
      description,
      outcome: description === winner ? "won" : isEligible ? "lost" : "took-queries",
      took: takenQueries.get(description) ?? [],
      training: isEligible ? scores.score(description, training) : null,
    };
  });
  if (winner === undefined) {
    const [best = current] = eligibleCandidates.toSorted(
      (a, b) => scores.score(b, training).score - scores.score(a, training).score,
    );
    const moreQueries = estimateAdditionalQueries(scores, [best, current], training, input);
    return { improved: false, winner: null, candidates, confirmation: null, moreQueries };
  }

  onStage("Confirming the winner on the held-out queries");
  const { improved, p } = await confirmImprovement(scores, winner, current, heldOut);
  const confirmation = { current: scores.score(current, heldOut), winner: scores.score(winner, heldOut), p };
  const moreQueries = improved ? null : estimateAdditionalQueries(scores, [winner, current], heldOut, input);
  return { improved, winner, candidates, confirmation, moreQueries };
}

/** Returns the run count if no candidate is eliminated early and none fires on another skill's query. */
export function computeMaxRuns(
  { training, heldOut, otherSkillQueries }: Omit<SelectionInput, "current" | "candidates">,
  candidateCount: number,
): number {
  return (
    candidateCount * otherSkillQueries.length +
    (candidateCount + 1) * training.length * RACE_ROUNDS +
    2 * heldOut.length * CONFIRM_ROUNDS
  );
}

/** Returns the other skills' queries on which `candidate` fires and `current` does not. */
async function findTakenQueries(
  scores: CandidateScores,
  candidate: string,
  { current, otherSkillQueries }: SelectionInput,
): Promise<string[]> {
  await scores.runRounds([candidate], otherSkillQueries, 1);
  const suspectQueries = otherSkillQueries.filter((query) => scores.getOutcomes(candidate, query)[0] !== false);
  await scores.runRounds([candidate, current], suspectQueries, OVERLAP_ROUNDS);
  const firesOnQuery = (description: string, query: Query) =>
    scores.getOutcomes(description, query).filter(Boolean).length > OVERLAP_ROUNDS / 2;
  return suspectQueries
    .filter((query) => firesOnQuery(candidate, query) && !firesOnQuery(current, query))
    .map(({ text }) => text);
}
