import { formatCount } from "../../../base/format.js";
import { groupBy } from "../../../base/groups.js";
import { sum } from "../../../base/sum.js";
import type { TestResult } from "../result.js";
import { computeFisherTest, type PassCount, type PassCountPair } from "./fisher.js";
import { type CaseSides, imputeLostRuns, type LostRunCounts, summarizeSides } from "./sides.js";

/**
 * `inconclusive`: the difference is not significant. `too-few`: there are too few runs for any difference to be significant.
 * `incomplete`: the verdict depends on runs that errored or were skipped.
 */
export type Verdict = "regression" | "improvement" | "same" | "inconclusive" | "too-few" | "incomplete";

export interface Comparison extends PassCountPair {
  skill: string;
  /** Null for the aggregate of all the skill's prompt cases. */
  case: string | null;
  setup: string;
  lost: LostRunCounts;
  verdict: Verdict;
  /** The one-sided p-value. Null if no significance test applies. */
  p: number | null;
}

const SIGNIFICANCE_LEVEL = 0.05;

/** Compares the candidate with the baseline, per case and aggregated over each skill's prompt cases. */
export function compareResults(results: readonly TestResult[]): Comparison[] {
  const byCase = [...groupBy(results, (result) => JSON.stringify([result.skill, result.case, result.setup])).values()]
    .filter((group) => group.some(({ baseline }) => baseline))
    .map((group) => ({ firstResult: group[0], sides: summarizeSides(group) }));

  const caseComparisons = byCase.map(({ firstResult, sides }) =>
    createComparison(firstResult, firstResult.case, [sides]),
  );
  const promptCases = byCase.filter(({ firstResult }) => firstResult.kind === "prompt");
  const skillComparisons = [
    ...groupBy(promptCases, ({ firstResult }) => JSON.stringify([firstResult.skill, firstResult.setup])).values(),
  ]
    .filter((group) => group.length > 1)
    .map((group) =>
      createComparison(
        group[0].firstResult,
        null,
        group.map(({ sides }) => sides),
      ),
    );
  return [...caseComparisons, ...skillComparisons];
}

function createComparison({ skill, setup, kind }: TestResult, name: string | null, cases: CaseSides[]): Comparison {
  const countLostRuns = (side: keyof LostRunCounts) => sum(cases.map(({ lost }) => lost[side]));
  const lost = { candidate: countLostRuns("candidate"), baseline: countLostRuns("baseline") };
  const decide = (pairs: PassCountPair[]) =>
    (kind === "script" && decideDeterministic(sumPairs(pairs))) || decideByFisherTest(pairs);
  return { skill, case: name, setup, ...sumPairs(cases), lost, ...decideWithLostRuns(cases, decide) };
}

const VERDICT_LABELS: Record<Verdict, string> = {
  regression: "regression",
  improvement: "improvement",
  same: "same",
  inconclusive: "within chance",
  "too-few": "too few runs to tell",
  incomplete: "no verdict",
};

export function describeVerdict({ verdict, p, lost }: Comparison): string {
  const notes = [
    p !== null && verdict !== "too-few" && `p ${p < 0.001 ? "< 0.001" : `= ${p.toFixed(3)}`}`,
    lost.candidate > 0 && `the tested side lost ${formatCount(lost.candidate, "run")}`,
    lost.baseline > 0 && `the baseline lost ${formatCount(lost.baseline, "run")}`,
  ].filter(Boolean);
  return notes.length > 0 ? `${VERDICT_LABELS[verdict]} (${notes.join("; ")})` : VERDICT_LABELS[verdict];
}

export function describeCounts({ candidate, baseline }: PassCountPair): string {
  return `${candidate.passed}/${candidate.runs} against ${baseline.passed}/${baseline.runs}`;
}

export function describeOverall(comparison: Comparison): string {
  const { skill, setup } = comparison;
  return `${skill}, all prompt cases${setup && ` on ${setup}`}: ${describeCounts(comparison)}`;
}

type Decision = Pick<Comparison, "verdict" | "p">;

/**
 * A lost run is one that errored or was skipped, and whether a run is lost can depend on the skill. If the two sides lost
 * different trials, a regression or improvement is reported only if it holds whatever those trials' outcomes would have been.
 */
function decideWithLostRuns(cases: CaseSides[], decide: (pairs: PassCountPair[]) => Decision): Decision {
  const incomplete: Decision = { verdict: "incomplete", p: null };
  if (cases.every(({ hasSameLostTrials }) => hasSameLostTrials)) {
    const comparableCases = cases.filter(isComparable);
    return comparableCases.length > 0 ? decide(comparableCases) : incomplete;
  }
  const bestCase = decide(cases.map((sides) => imputeLostRuns(sides, "best")));
  if (bestCase.verdict === "regression") return bestCase;
  const worstCase = decide(cases.map((sides) => imputeLostRuns(sides, "worst")));
  return worstCase.verdict === "improvement" ? worstCase : incomplete;
}

/** A script case is deterministic, so one run per side decides it. Returns undefined if its repeats disagree. */
function decideDeterministic(pair: PassCountPair): Decision | undefined {
  const isConsistent = [pair.candidate, pair.baseline].every(({ passed, runs }) => passed === 0 || passed === runs);
  if (!isConsistent || !isComparable(pair)) return undefined;
  const difference = computeRateDifference(pair);
  if (difference === 0) return { verdict: "same", p: null };
  return { verdict: difference < 0 ? "regression" : "improvement", p: null };
}

function decideByFisherTest(pairs: PassCountPair[]): Decision {
  if (!pairs.every(isComparable)) return { verdict: "too-few", p: null };
  const { worse, better, minAttainableP } = computeFisherTest(pairs);
  if (worse <= SIGNIFICANCE_LEVEL) return { verdict: "regression", p: worse };
  if (better <= SIGNIFICANCE_LEVEL) return { verdict: "improvement", p: better };
  if (computeRateDifference(sumPairs(pairs)) === 0) return { verdict: "same", p: null };
  return { verdict: minAttainableP > SIGNIFICANCE_LEVEL ? "too-few" : "inconclusive", p: Math.min(worse, better) };
}

function isComparable({ candidate, baseline }: PassCountPair): boolean {
  return candidate.runs > 0 && baseline.runs > 0;
}

/** Positive if the candidate's pass rate is higher, negative if it is lower. Only the sign is meaningful. */
function computeRateDifference({ candidate, baseline }: PassCountPair): number {
  return candidate.passed * baseline.runs - baseline.passed * candidate.runs;
}

function sumPairs(pairs: PassCountPair[]): PassCountPair {
  const sumSide = (side: keyof PassCountPair): PassCount => ({
    passed: sum(pairs.map((pair) => pair[side].passed)),
    runs: sum(pairs.map((pair) => pair[side].runs)),
  });
  return { candidate: sumSide("candidate"), baseline: sumSide("baseline") };
}
