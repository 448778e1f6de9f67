// Runs tune's winner selection against simulated models. Usage: node bench/tune.mjs [seeds] [first seed]
import { loadSource } from "../scripts/load-source.mjs";
import { MODELS, simulate } from "./tune-support.mjs";

const tune = await loadSource(`
  export { chooseDescription } from "./src/evals/tuning/tune/choose.js";
  export { splitQueries } from "./src/evals/tuning/tune/queries.js";
  export { CandidateScores } from "./src/evals/tuning/tune/candidate-scores.js";
`);
const [seedCount = 200, firstSeed = 1] = process.argv.slice(2).map(Number);

const rows = [];
for (const model of Object.keys(MODELS)) {
  for (const [contest, best] of [
    ["five equal candidates", 0.7],
    ["one of five goes from 70% to 90%", 0.9],
  ]) {
    const outcomes = [];
    for (let seed = firstSeed; seed < firstSeed + seedCount; seed += 1)
      outcomes.push(await simulate(tune, { model, best, seed }));
    const formatPercentage = (predicate) => `${((100 * outcomes.filter(predicate).length) / seedCount).toFixed(1)}%`;
    rows.push({
      model,
      contest,
      "claims a gain": formatPercentage(({ improved }) => improved),
      "for the better one": formatPercentage(({ improved, isBetter }) => improved && isBetter),
      runs: Math.round(outcomes.reduce((sum, { runs }) => sum + runs, 0) / seedCount),
      "runs in full": outcomes[0].runsInFull,
    });
  }
}
console.table(rows);
