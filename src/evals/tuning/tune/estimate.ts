import type { PriceOverrides } from "../../../platform/prices.js";
import { estimateTokens } from "../../../skill/tokens.js";
import { computeCost, sumCosts, sumUsage } from "../../cost/usage.js";

/** The size of the server-side prompt for the code execution tool, taken from recorded responses. */
const PROMPT_TOKENS = 3000;
const TOKENS_PER_SKILL = 100;
/** Output tokens before the model reads a skill (`fired`), and in an answer that uses no skill (`answered`). */
const OUTPUT_TOKENS = { fired: 150, answered: 800 };

export interface Estimate {
  /** The run count if no candidate is eliminated early. */
  mostRuns: number;
  /** The cost of `mostRuns` runs. Null if the model's price is unknown. */
  costUsd: number | null;
}

/** Estimates the cost on the assumption that the skill fires in half of the runs. This is not an upper bound: a run in which it does not fire may continue with a long task. */
export function estimateCost(
  maxRuns: number,
  run: { model: string; skills: number; skillText: string },
  prices: PriceOverrides,
): Estimate {
  const promptTokens = PROMPT_TOKENS + run.skills * TOKENS_PER_SKILL;
  const firedUsage = {
    input_tokens: 2 * promptTokens + estimateTokens(run.skillText),
    output_tokens: OUTPUT_TOKENS.fired,
  };
  const answeredUsage = { input_tokens: promptTokens, output_tokens: OUTPUT_TOKENS.answered };
  const standardRates = { hourCacheWriteTokens: 0, isBatch: false, isUsOnly: false, isFastMode: false };
  const pairCost = sumCosts(
    [firedUsage, answeredUsage].map((usage) =>
      computeCost(run.model, { tokens: sumUsage([usage]), ...standardRates }, prices),
    ),
  );
  return { mostRuns: maxRuns, costUsd: pairCost && Number(((pairCost / 2) * maxRuns).toFixed(4)) };
}
