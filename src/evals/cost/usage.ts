import { formatNumber } from "../../base/format.js";
import { getModelPrice, type PriceOverrides } from "../../platform/prices.js";

/** Tokens by billing category, under the API's names. */
export interface Usage {
  input_tokens: number;
  cache_creation_input_tokens: number;
  cache_read_input_tokens: number;
  output_tokens: number;
}

/** The tokens of one response, and the conditions that change their price. */
export interface BilledUsage {
  tokens: Usage;
  /** The part of `tokens.cache_creation_input_tokens` that is cached for an hour. */
  hourCacheWriteTokens: number;
  isBatch: boolean;
  isUsOnly: boolean;
  isFastMode: boolean;
}

export function sumUsage(usages: readonly { [Key in keyof Usage]?: number | null }[]): Usage {
  const sum = (key: keyof Usage) => usages.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  return {
    input_tokens: sum("input_tokens"),
    cache_creation_input_tokens: sum("cache_creation_input_tokens"),
    cache_read_input_tokens: sum("cache_read_input_tokens"),
    output_tokens: sum("output_tokens"),
  };
}

/** Returns null if any of `costs` is null. */
export function sumCosts(costs: readonly (number | null)[]): number | null {
  if (costs.includes(null)) return null;
  return Number(costs.reduce((total: number, cost) => total + (cost ?? 0), 0).toFixed(9));
}

export interface Spending {
  usage: Usage;
  /** Null for a model with no known price. */
  costUsd: number | null;
}

export function computeSpending(billed: { model: string; usage: BilledUsage }[], prices: PriceOverrides): Spending {
  return {
    usage: sumUsage(billed.map(({ usage }) => usage.tokens)),
    costUsd: sumCosts(billed.map(({ model, usage }) => computeCost(model, usage, prices))),
  };
}

/** Returns the cost of `usage` in US dollars, or null if the price is unknown. */
export function computeCost(model: string, usage: BilledUsage, overrides: PriceOverrides): number | null {
  const { input_tokens, cache_creation_input_tokens, cache_read_input_tokens, output_tokens } = usage.tokens;
  const price = getModelPrice(model, overrides, input_tokens + cache_creation_input_tokens + cache_read_input_tokens);
  if (!price || usage.isFastMode) return null;
  const microDollars =
    input_tokens * price.input +
    (cache_creation_input_tokens - usage.hourCacheWriteTokens) * price.cacheWrite +
    usage.hourCacheWriteTokens * price.cacheWrite1h +
    cache_read_input_tokens * price.cacheRead +
    output_tokens * price.output;
  // Prices are per million tokens. A batch costs half, and US-only inference costs 10% more.
  return (microDollars / 1e6) * (usage.isBatch ? 0.5 : 1) * (usage.isUsOnly ? 1.1 : 1);
}

export function formatCost(usd: number | null): string {
  if (usd === null) return "unknown";
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  return `$${usd.toFixed(usd === 0 || usd >= 0.1 ? 2 : 4)}`;
}

export function formatUsage(usage: Usage): string {
  const parts: [number, string][] = [
    [usage.input_tokens, "input"],
    [usage.cache_creation_input_tokens, "cache write"],
    [usage.cache_read_input_tokens, "cache read"],
    [usage.output_tokens, "output"],
  ];
  return parts.map(([tokens, category]) => `${formatNumber(tokens)} ${category}`).join(", ");
}
