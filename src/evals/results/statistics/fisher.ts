import { sum } from "../../../base/sum.js";

/** `runs` counts only runs that passed or failed. */
export interface PassCount {
  passed: number;
  runs: number;
}

export interface PassCountPair {
  candidate: PassCount;
  baseline: PassCount;
}

export interface Significance {
  /** The p-value for the candidate passing this often or less, under the null hypothesis of equal pass rates. */
  worse: number;
  /** The p-value for the candidate passing this often or more. */
  better: number;
  /** The smallest p-value attainable with these run counts. */
  minAttainableP: number;
}

/**
 * One-sided Fisher's exact test. With several `pairs` it is stratified: each case keeps its own total of passes, so
 * that cases of different difficulty are never compared with each other.
 */
export function computeFisherTest(pairs: readonly PassCountPair[]): Significance {
  let distribution = [1];
  let observed = 0;
  let minAttainableP = 1;
  for (const { candidate, baseline } of pairs) {
    const passes = candidate.passed + baseline.passed;
    const runs = candidate.runs + baseline.runs;
    minAttainableP *= Math.exp(-computeLogBinomial(runs, candidate.runs));
    const minPasses = Math.max(0, passes - baseline.runs);
    const caseDistribution = Array.from({ length: Math.min(passes, candidate.runs) - minPasses + 1 }, (_, offset) => {
      const logCombinations =
        computeLogBinomial(candidate.runs, minPasses + offset) +
        computeLogBinomial(baseline.runs, passes - minPasses - offset);
      return Math.exp(logCombinations - computeLogBinomial(runs, passes));
    });
    distribution = convolve(distribution, caseDistribution);
    observed += candidate.passed - minPasses;
  }
  // Round, so that floating-point error cannot push an exact 0.05 above the significance level.
  const sumProbabilities = (values: number[]) => Math.min(1, Number(sum(values).toPrecision(10)));
  return {
    worse: sumProbabilities(distribution.slice(0, observed + 1)),
    better: sumProbabilities(distribution.slice(observed)),
    minAttainableP: sumProbabilities([minAttainableP]),
  };
}

function convolve(a: number[], b: number[]): number[] {
  return Array.from({ length: a.length + b.length - 1 }, (_, passes) =>
    b.reduce((total, probability, index) => total + probability * (a[passes - index] ?? 0), 0),
  );
}

function computeLogBinomial(n: number, k: number): number {
  let sum = 0;
  for (let i = 1; i <= k; i += 1) sum += Math.log((n - k + i) / i);
  return sum;
}
