import { sum } from "../../../base/sum.js";
import { computeWilsonRate, type Rate } from "../../results/statistics/wilson.js";
import { countQueries, type Query } from "./queries.js";

/** One run of one query under one description. */
export interface Trial {
  description: string;
  query: Query;
  /** 1-based. */
  round: number;
}

/** Returns whether the skill fired in each trial, or undefined for an inconclusive trial. */
export type TrialRunner = (trials: Trial[]) => Promise<(boolean | undefined)[]>;

export interface Score {
  /** Balanced accuracy: the mean of `recall` and 1 - `falseFireRate`, so that firing on every query gains nothing. */
  score: number;
  recall: Rate | null;
  falseFireRate: Rate | null;
  runs: number;
}

/** Runs and caches the trials of one tuning session. Each trial runs at most once. */
export class CandidateScores {
  private readonly runTrials: TrialRunner;
  private readonly fired = new Map<string, (boolean | undefined)[]>();

  constructor(runTrials: TrialRunner) {
    this.runTrials = runTrials;
  }

  /** Runs the missing trials, so that each of `descriptions` has `rounds` outcomes on each of `queries`. */
  async runRounds(descriptions: readonly string[], queries: readonly Query[], rounds: number): Promise<void> {
    const trials = queries.flatMap((query) =>
      descriptions.flatMap((description) => {
        const completedRounds = this.getOutcomes(description, query).length;
        return Array.from({ length: rounds - completedRounds }, (_, index) => ({
          description,
          query,
          round: completedRounds + index + 1,
        }));
      }),
    );
    const fired = trials.length > 0 ? await this.runTrials(trials) : [];
    for (const [index, { description, query }] of trials.entries()) {
      this.fired.set(getOutcomeKey(description, query), [...this.getOutcomes(description, query), fired[index]]);
    }
  }

  /** Returns whether the skill fired in each round. */
  getOutcomes(description: string, query: Query): readonly (boolean | undefined)[] {
    return this.fired.get(getOutcomeKey(description, query)) ?? [];
  }

  /**
   * Returns, per query and round, a positive weight if only `candidate` was correct, its negative if only `baseline` was, and
   * otherwise 0. An inconclusive trial counts as wrong for `candidate` and as correct for `baseline`. The weights make the
   * queries that should trigger and those that should not contribute equally.
   */
  computeDifferences(candidate: string, baseline: string, queries: readonly Query[], rounds: number): number[][] {
    const weights = new Map([true, false].map((expected) => [expected, Math.max(1, countQueries(queries, !expected))]));
    return queries.map((query) =>
      Array.from({ length: rounds }, (_, round) => {
        const isCandidateCorrect = this.getOutcomes(candidate, query)[round] === query.shouldTrigger;
        const isBaselineCorrect = this.getOutcomes(baseline, query)[round] !== !query.shouldTrigger;
        return (Number(isCandidateCorrect) - Number(isBaselineCorrect)) * (weights.get(query.shouldTrigger) ?? 1);
      }),
    );
  }

  score(description: string, queries: readonly Query[]): Score {
    const queryOutcomes = queries.map((query) => ({
      ...query,
      fired: this.getOutcomes(description, query).filter((outcome) => outcome !== undefined),
    }));
    const computeFireRate = (expected: boolean) =>
      computeWilsonRate(
        queryOutcomes
          .filter(({ shouldTrigger, fired }) => shouldTrigger === expected && fired.length > 0)
          .map(({ fired }) => fired.filter(Boolean).length / fired.length),
      );
    const [recall, falseFireRate] = [computeFireRate(true), computeFireRate(false)];
    const score = Number((((recall?.rate ?? 0) + 1 - (falseFireRate?.rate ?? 1)) / 2).toFixed(4));
    return { score, recall, falseFireRate, runs: sum(queryOutcomes.map(({ fired }) => fired.length)) };
  }
}

function getOutcomeKey(description: string, { text }: Query): string {
  return JSON.stringify([description, text]);
}
