import { ALL_CHECKS } from "../../grading/checks/catalog.js";
import type { TestResult } from "../result.js";
import type { PassCount, PassCountPair } from "./fisher.js";

/** Counts of lost runs: those that errored or were skipped. */
export interface LostRunCounts {
  candidate: number;
  baseline: number;
}

/** The candidate and baseline counts of one case. */
export interface CaseSides extends PassCountPair {
  lost: LostRunCounts;
  /** Whether both sides lost the same trials or none, so that the remaining runs are comparable. */
  hasSameLostTrials: boolean;
}

const SKILL_CHECKS = ALL_CHECKS.flatMap(([kind, { needsSkill }]) => (needsSkill ? kind : []));

export function summarizeSides(runs: readonly TestResult[]): CaseSides {
  const isAgainstNone = runs.some(({ version }) => version === "none");
  const summarizeSide = (baseline: boolean) => {
    const sideRuns = runs.filter((run) => run.baseline === baseline);
    const outcomes = sideRuns.map((run) => classifyRun(run, isAgainstNone));
    const lostTrials = sideRuns.filter((_, index) => outcomes[index] === "lost").map(({ trial }) => trial);
    const passed = outcomes.filter((outcome) => outcome === "passed").length;
    return { tally: { passed, runs: sideRuns.length - lostTrials.length }, lostTrials };
  };
  const [candidate, baseline] = [summarizeSide(false), summarizeSide(true)];
  return {
    candidate: candidate.tally,
    baseline: baseline.tally,
    lost: { candidate: candidate.lostTrials.length, baseline: baseline.lostTrials.length },
    hasSameLostTrials: candidate.lostTrials.toSorted().join() === baseline.lostTrials.toSorted().join(),
  };
}

/** Returns the counts with every lost run assigned the best or the worst outcome for the candidate. */
export function imputeLostRuns({ candidate, baseline, lost }: CaseSides, scenario: "best" | "worst"): PassCountPair {
  const addRuns = ({ passed, runs }: PassCount, extraRuns: number, havePassed: boolean): PassCount => ({
    passed: passed + (havePassed ? extraRuns : 0),
    runs: runs + extraRuns,
  });
  return {
    candidate: addRuns(candidate, lost.candidate, scenario === "best"),
    baseline: addRuns(baseline, lost.baseline, scenario === "worst"),
  };
}

function classifyRun({ status, reason, checks }: TestResult, isAgainstNone: boolean): "passed" | "failed" | "lost" {
  // The baseline `none` cannot trigger or run the skill, so checks that need the skill are ignored on both sides.
  const countedChecks = checks.filter(({ kind }) => !isAgainstNone || !SKILL_CHECKS.includes(kind));
  if (countedChecks.some((check) => check.status === "failed")) return "failed";
  const isIncomplete = reason !== undefined || status === "skipped" || (status === "error" && checks.length === 0);
  return isIncomplete || countedChecks.some((check) => check.status === "error") ? "lost" : "passed";
}
