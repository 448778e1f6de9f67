import { sum } from "../../../base/sum.js";

/**
 * Exact one-sided paired permutation test. Returns the probability that the integer `differences` sum to at least their
 * observed total if each sign is equally likely.
 */
export function computeSignFlipTest(differences: readonly number[]): number {
  let distribution = new Map([[0, 1]]);
  for (const difference of differences.filter((value) => value !== 0)) {
    const nextDistribution = new Map<number, number>();
    for (const [sum, probability] of distribution) {
      for (const nextSum of [sum + difference, sum - difference])
        nextDistribution.set(nextSum, (nextDistribution.get(nextSum) ?? 0) + probability / 2);
    }
    distribution = nextDistribution;
  }
  const observed = sum(differences);
  return [...distribution].reduce((total, [sum, probability]) => (sum >= observed ? total + probability : total), 0);
}
