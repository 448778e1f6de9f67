import { type Case, countAllowedFailures } from "../../cases/case.js";
import type { RunRequest } from "../../planning/plan.js";
import { getVariantKey, type RunIdentity, type TestResult } from "../result.js";

/** Counts the failures of each case, in each variant, against its `passRate`. */
export class PassRateTracker {
  private readonly tallies = new Map<string, { case: Case; planned: number; failed: number }>();

  constructor(runs: readonly RunRequest[]) {
    for (const run of runs) {
      const tally = this.tallies.get(getVariantKey(run.identity)) ?? { case: run.case, planned: 0, failed: 0 };
      this.tallies.set(getVariantKey(run.identity), { ...tally, planned: tally.planned + 1 });
    }
  }

  addResult(result: TestResult): void {
    const tally = this.tallies.get(getVariantKey(result));
    if (tally && result.status === "failed") tally.failed += 1;
  }

  /** Whether the case of `result` has already failed more often than `passRate` allows for its planned runs. */
  exceedsAllowedFailures(result: RunIdentity): boolean {
    const tally = this.tallies.get(getVariantKey(result));
    return !tally || tally.failed > countAllowedFailures(tally.case, tally.planned);
  }

  /** Like `exceedsAllowedFailures`, but if fewer runs are planned than the case's `repeat`, it allows the failures of `repeat` runs. */
  isConclusiveFailure(result: RunIdentity): boolean {
    const tally = this.tallies.get(getVariantKey(result));
    if (!tally) return true;
    return tally.failed > countAllowedFailures(tally.case, Math.max(tally.planned, tally.case.settings.repeat ?? 1));
  }

  /** Sets `tolerated` on each failed run whose case still meets its `passRate`. Call after all runs have finished. */
  markTolerated(results: readonly TestResult[]): TestResult[] {
    return results.map((result) => ({
      ...result,
      tolerated: result.status === "failed" && !this.exceedsAllowedFailures(result),
    }));
  }
}
