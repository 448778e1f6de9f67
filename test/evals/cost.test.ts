import { expect, test } from "vitest";
import { computeCost, formatCost, sumCosts } from "../../src/evals/cost/usage.js";
import { toBilledUsage } from "../../src/evals/runners/messages-api/response.js";

const MILLION = 1_000_000;
const MILLION_OF_EACH = {
  input_tokens: MILLION,
  cache_creation_input_tokens: MILLION,
  cache_read_input_tokens: MILLION,
  output_tokens: MILLION,
};

const computeApiCost = (model: string, usage: object, prices) => computeCost(model, toBilledUsage(usage), prices);

test.each([
  ["claude-sonnet-5-5", MILLION_OF_EACH, 2 + 2.5 + 0.1 + 10],
  ["claude-haiku-4-5-20251001", MILLION_OF_EACH, 1 + 1.25 + 0.1 + 5],
  ["claude-sonnet-5-5", { ...MILLION_OF_EACH, service_tier: "batch" }, 7.3],
  ["claude-sonnet-5-5", { input_tokens: MILLION, inference_geo: "us" }, 2.2],
  [
    "claude-sonnet-5-5",
    { cache_creation_input_tokens: 3 * MILLION, cache_creation: { ephemeral_1h_input_tokens: MILLION } },
    4 + 2 * 2.5,
  ],
  ["claude-haiku-5-5", { input_tokens: 100_000 }, 0.01],
  ["claude-haiku-5-5", { input_tokens: 100_000, cache_read_input_tokens: MILLION }, 0.05 + 0.05],
])("%s, %j costs $%d", (model, usage, dollars) => {
  expect(computeApiCost(model, usage, undefined)).toBeCloseTo(dollars, 9);
});

test("an unknown price is null, not zero, and makes any sum unknown", () => {
  for (const model of ["claude-sonnet-9", "constructor"]) expect(computeApiCost(model, MILLION_OF_EACH, {})).toBeNull();
  expect(computeApiCost("claude-opus-5-5", { ...MILLION_OF_EACH, speed: "fast" }, {})).toBeNull();
  expect(formatCost(sumCosts([1, null]))).toBe("unknown");
});

test("prices in the config override the table, and cache prices default to the standard multipliers", () => {
  expect(
    computeApiCost("claude-sonnet-5-5", MILLION_OF_EACH, { "claude-sonnet-5-5": { input: 4, output: 1 } }),
  ).toBeCloseTo(4 + 5 + 0.4 + 1);
});
