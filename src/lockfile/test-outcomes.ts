import { groupBy } from "../base/groups.js";
import { compareText } from "../base/paths.js";
import { parseTimestamp } from "./log.js";
import type { CaseResult, TestFailure, TestPass, Version } from "./schema.js";

export type RecordedOutcomes = Pick<Version, "tests" | "failures" | "results">;

/** The fields of a result that identify what was run. */
export type CaseConfiguration = Pick<
  CaseResult,
  "case" | "digest" | "model" | "toolVersion" | "judgeModel" | "mounted"
>;

/** The limit applies per case name and status. Each edit of a case, or of a skill that it mounts, adds a result. */
const MAX_RESULTS_PER_CASE = 5;
const MAX_SUITE_FAILURES = 5;

/** An `at` that cannot be parsed counts as the oldest. */
export function getTimestamp({ at }: { at: string }): number {
  return parseTimestamp(at);
}

export function getConfigurationKey({
  digest,
  model,
  toolVersion,
  judgeModel,
  mounted = {},
}: CaseConfiguration): string {
  const skills = Object.entries(mounted).sort(([a], [b]) => compareText(a, b));
  return JSON.stringify([digest, model, toolVersion, judgeModel, skills]);
}

/** A newer result replaces an older one only if their keys are equal. */
export function getResultKey(result: CaseResult): string {
  return JSON.stringify([getConfigurationKey(result), result.set, hasRunOnTarget(result), result.localModel ?? false]);
}

/** Whether a script case ran in the target's container, and not in the local sandbox. */
export function hasRunOnTarget({ sandbox }: CaseResult): boolean {
  return sandbox?.name === "target";
}

/** The newest result for each key, newest first. At equal timestamps a failure comes first. */
export function selectLatestResults(results: readonly CaseResult[]): CaseResult[] {
  const sorted = results.toSorted(
    (a, b) => getTimestamp(b) - getTimestamp(a) || compareText(a.status, b.status) || compareAsJson(a, b),
  );
  return Array.from(groupBy(sorted, getResultKey).values(), ([latest]) => latest);
}

/**
 * The newest suite-level outcome of each suite, with at most one pass in total. At equal timestamps the failure wins.
 */
export function selectLatestSuiteOutcomes(
  passes: readonly TestPass[],
  failures: readonly TestFailure[],
): Pick<RecordedOutcomes, "tests" | "failures"> {
  const compareNewestFirst = (a: TestPass | TestFailure, b: TestPass | TestFailure) =>
    getTimestamp(b) - getTimestamp(a) || compareAsJson(a, b);
  const isSuperseded = (pass: TestPass, failure: TestFailure) => getTimestamp(failure) >= getTimestamp(pass);
  const [latestPass] = passes
    .filter((pass) => !failures.some((failure) => failure.suite === pass.suite && isSuperseded(pass, failure)))
    .sort(compareNewestFirst);
  const unresolved = failures
    .filter((failure) => passes.every((pass) => pass.suite !== failure.suite || isSuperseded(pass, failure)))
    .sort(compareNewestFirst)
    .filter(({ suite }, index, all) => all.findIndex((other) => other.suite === suite) === index)
    .slice(0, MAX_SUITE_FAILURES);
  return { tests: latestPass, failures: unresolved.length > 0 ? unresolved : undefined };
}

/** The latest outcomes across `sources`. The result does not depend on their order. Empty fields are omitted. */
export function mergeOutcomes(...sources: RecordedOutcomes[]): RecordedOutcomes {
  const latest = selectLatestResults(sources.flatMap(({ results = [] }) => results));
  const results = [...groupBy(latest, (result) => `${result.case} ${result.status}`).values()]
    .flatMap((group) => group.slice(0, MAX_RESULTS_PER_CASE))
    .sort((a, b) => compareText(a.case, b.case) || getTimestamp(b) - getTimestamp(a) || compareAsJson(a, b));
  const { tests: latestPass, failures } = selectLatestSuiteOutcomes(
    sources.flatMap((source) => source.tests ?? []),
    sources.flatMap((source) => source.failures ?? []),
  );
  const isPassCurrent =
    latestPass &&
    !results.some((result) => result.status === "failed" && getTimestamp(result) >= getTimestamp(latestPass));
  return {
    ...(isPassCurrent && { tests: latestPass }),
    ...(failures && { failures }),
    ...(results.length > 0 && { results }),
  };
}

export function addOutcomes(version: Version, outcomes: RecordedOutcomes): Version {
  const { tests: _, failures: __, results: ___, ...rest } = version;
  return { ...rest, ...mergeOutcomes(version, outcomes) };
}

function compareAsJson(a: object, b: object): number {
  return compareText(JSON.stringify(a), JSON.stringify(b));
}
