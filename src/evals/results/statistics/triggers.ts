import { groupBy } from "../../../base/groups.js";
import { formatVariantLabel, type TestResult } from "../result.js";
import { computeWilsonRate, type Rate } from "./wilson.js";

export interface QueryResult {
  case: string;
  query: string;
  shouldTrigger: boolean;
  /** The number of runs in which the skill triggered. "Fire" and "trigger" mean the same. */
  fired: number;
  /** The number of runs that showed whether the skill triggered. */
  runs: number;
  /** How often each mounted skill was the first to trigger. */
  takenBy: { skill: string; runs: number }[];
}

/** The trigger case results of one variant of one skill. */
export interface TriggerTable {
  skill: string;
  /** For example, `folder` or `v3 (baseline)`. */
  variant: string;
  queries: QueryResult[];
  /** The fire rates of the queries that should and should not trigger the skill. Null if no such query was graded. */
  recall: Rate | null;
  falseFireRate: Rate | null;
}

export function buildTriggerTables(
  results: readonly TestResult[],
  shouldTrigger: (result: TestResult) => boolean,
): TriggerTable[] {
  return [...groupBy(results, (result) => JSON.stringify([result.skill, formatVariantLabel(result)])).values()].map(
    (variantResults) => {
      const queries = [...groupBy(variantResults, (result) => result.case).values()].map((trials): QueryResult => {
        const conclusiveTrials = trials.filter((trial) => hasFired(trial) !== undefined);
        const firstTriggers = groupBy(
          conclusiveTrials.flatMap(({ skillsTriggered }) => skillsTriggered.slice(0, 1)),
          (skill) => skill,
        );
        return {
          case: trials[0].case,
          query: trials[0].input,
          shouldTrigger: shouldTrigger(trials[0]),
          fired: conclusiveTrials.filter(hasFired).length,
          runs: conclusiveTrials.length,
          takenBy: [...firstTriggers].map(([skill, { length }]) => ({ skill, runs: length })),
        };
      });
      const computeFireRate = (expected: boolean) =>
        computeWilsonRate(
          queries
            .filter((query) => query.shouldTrigger === expected && query.runs > 0)
            .map(({ fired, runs }) => fired / runs),
        );
      return {
        skill: variantResults[0].skill,
        variant: formatVariantLabel(variantResults[0]),
        queries,
        recall: computeFireRate(true),
        falseFireRate: computeFireRate(false),
      };
    },
  );
}

/** Whether the skill triggered. Returns undefined if that is unknown, because the run errored or was skipped before the skill triggered. */
export function hasFired({ status, triggered }: TestResult): boolean | undefined {
  return triggered || (status === "passed" || status === "failed" ? false : undefined);
}
