import { formatCount } from "../../../base/format.js";
import { sum } from "../../../base/sum.js";

const Z_95 = 1.96;

/** A proportion with its 95% confidence interval. */
export interface Rate {
  rate: number;
  low: number;
  high: number;
  queries: number;
}

/**
 * Returns the mean of `ratesByQuery` with its Wilson interval, or null if it is empty. The sample size is the number of
 * queries rather than runs, because the runs of one query are correlated.
 */
export function computeWilsonRate(ratesByQuery: readonly number[]): Rate | null {
  const queries = ratesByQuery.length;
  if (queries === 0) return null;
  const rate = sum(ratesByQuery) / queries;
  const correction = Z_95 ** 2 / queries;
  const margin = Z_95 * Math.sqrt((rate * (1 - rate) + correction / 4) / queries);
  const computeBound = (offset: number) =>
    Number(Math.abs((rate + correction / 2 + offset) / (1 + correction)).toFixed(4));
  return { rate: Number(rate.toFixed(4)), low: computeBound(-margin), high: computeBound(margin), queries };
}

/** Example: `80% (49–94%) of 10 queries`. */
export function describeInterval({ rate, low, high, queries }: Rate): string {
  const toPercent = (proportion: number) => Math.round(100 * proportion);
  return `${toPercent(rate)}% (${toPercent(low)}–${toPercent(high)}%) of ${formatCount(queries, "query", "queries")}`;
}
