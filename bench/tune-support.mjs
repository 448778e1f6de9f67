import { createHash } from "node:crypto";

const QUERY_COUNT = 40;
const CANDIDATE_COUNT = 5;
const CURRENT_RATE = 0.7;
/** The maximum number of trials that tune runs per description and query. */
const MAX_ROUNDS = 6;

/** Returns a deterministic pseudo-random number in [0, 1) for `key`. */
const hashToUnitInterval = (...key) => createHash("sha1").update(key.join()).digest().readUInt32BE() / 2 ** 32;

/** Each returns the probability that a description with overall accuracy `rate` is correct on one query. */
export const MODELS = {
  "every run is a coin toss": ({ rate }) => rate,
  "some queries are harder": ({ rate, queryNoise }) => 1 - 2 * queryNoise * (1 - rate),
  "each description suits other queries": ({ rate, pairNoise }) => 1 - 2 * pairNoise * (1 - rate),
  "runs never vary": ({ rate, pairNoise }) => Number(pairNoise < rate),
};

/** Simulates one tune run in which one candidate has accuracy `best` and the others have `CURRENT_RATE`. */
export async function simulate({ chooseDescription, splitQueries, CandidateScores }, { model, best, seed }) {
  const queries = Array.from({ length: QUERY_COUNT }, (_, n) => ({ text: `query ${n}`, shouldTrigger: n % 2 === 0 }));
  const candidates = Array.from({ length: CANDIDATE_COUNT }, (_, n) => `candidate ${n}`);
  const bestCandidate = candidates[seed % CANDIDATE_COUNT];
  let runCount = 0;
  const scores = new CandidateScores(async (trials) => {
    runCount += trials.length;
    return trials.map(({ description, query: { text, shouldTrigger }, round }) => {
      const rate = description === bestCandidate ? best : CURRENT_RATE;
      const probability = MODELS[model]({
        rate,
        queryNoise: hashToUnitInterval(seed, text),
        pairNoise: hashToUnitInterval(seed, text, description),
      });
      return hashToUnitInterval(seed, text, description, round) < probability === shouldTrigger;
    });
  });
  const { improved, winner } = await chooseDescription(scores, {
    ...splitQueries(queries),
    current: "current",
    candidates,
    otherSkillQueries: [],
  });
  const isBetter = winner === bestCandidate && best > CURRENT_RATE;
  return { improved, isBetter, runs: runCount, runsInFull: (CANDIDATE_COUNT + 1) * QUERY_COUNT * MAX_ROUNDS };
}
