import { memoizeByKey } from "../../base/memoize.js";
import type { CaseResult, TestPass } from "../../lockfile/schema.js";
import {
  getConfigurationKey,
  getTimestamp,
  hasRunOnTarget,
  mergeOutcomes,
  type RecordedOutcomes,
  selectLatestSuiteOutcomes,
} from "../../lockfile/test-outcomes.js";
import type { BundleOutcomes, TestOutcomeStore } from "../../release/gate/outcome-store.js";
import type { Case } from "../cases/case.js";
import { computeSuiteDigest } from "../cases/digest.js";
import type { Suite } from "../cases/suite.js";
import type { RunRequest } from "../planning/plan.js";
import { parseSkillEntry, type SkillContent } from "../planning/skill-content.js";
import {
  affectsGate,
  getConfiguration,
  getResultDigest,
  getTestedHashes,
  isDefaultConfiguration,
  listCompanions,
} from "./configuration.js";

export type LatestResult = Pick<CaseResult, "status" | "at" | "sandbox">;

const getSuiteIdentity = memoizeByKey((suite: Suite) => ({ digest: computeSuiteDigest(suite) }));

/** Returns the latest result for the case, bundle and configuration of `run`. */
export function findLatestResult(store: TestOutcomeStore, suite: Suite, run: RunRequest): LatestResult | undefined {
  if (!run.content) return undefined;
  const outcomes = store.find(getTestedHashes(suite.skill.name, run.content));
  const configuration = getConfiguration(run);
  const key = getConfigurationKey(configuration);
  const caseResults = outcomes.results.get(configuration.digest) ?? [];
  const matchingResults = caseResults.filter((result) => getConfigurationKey(result) === key);
  if (!isDefaultConfiguration(configuration, run.case)) return selectEffectiveResult(matchingResults);

  const { tests } = selectSuiteOutcomes(outcomes, suite);
  // The suite-level pass is used only if the case has no result of its own.
  const hasCaseResult = caseResults.some((result) => isDefaultConfiguration(result, run.case));
  const suitePass = tests && !hasCaseResult && appliesToRun(tests, run) && { ...tests, status: "passed" as const };
  return (
    selectEffectiveResult(matchingResults, findSuiteFailure(outcomes, suite, run.case)) ?? (suitePass || undefined)
  );
}

/** Returns the part of `outcomes` that the lockfile records for a version: the results that affect the gate, and their suite-level summary. */
export function selectRecordedOutcomes(outcomes: BundleOutcomes, suite: Suite): RecordedOutcomes {
  const results = suite.cases.flatMap((testCase) =>
    listCaseResults(outcomes, testCase).filter((result) => affectsGate(result, testCase)),
  );
  return mergeOutcomes({ results, tests: summarizePasses(outcomes, suite) }, selectSuiteOutcomes(outcomes, suite));
}

/** Summarizes the cases' passes as one suite-level pass. Returns undefined unless the latest result of every case, in its default configuration, is a pass. */
export function summarizePasses(outcomes: BundleOutcomes, suite: Suite): TestPass | undefined {
  const passes: CaseResult[] = [];
  for (const testCase of suite.cases) {
    const defaultResults = listCaseResults(outcomes, testCase).filter((result) =>
      isDefaultConfiguration(result, testCase),
    );
    if (
      !defaultResults[0] ||
      selectEffectiveResult(defaultResults, findSuiteFailure(outcomes, suite, testCase))?.status !== "passed"
    )
      return undefined;
    passes.push(defaultResults[0]);
  }
  const [latest] = passes.toSorted((a, b) => getTimestamp(b) - getTimestamp(a));
  if (!latest) return undefined;
  return {
    suite: getSuiteIdentity(suite).digest,
    models: [...new Set(passes.flatMap(({ model }) => model ?? []))].sort(),
    cases: passes.length,
    runs: passes.reduce((total, { runs }) => total + runs, 0),
    passed: passes.reduce((total, { passed }) => total + passed, 0),
    at: latest.at,
    sandbox: passes.find(({ sandbox }) => sandbox)?.sandbox ?? { name: "target", python: null },
    ...(passes.some(({ localModel }) => localModel) && { localModel: true }),
  };
}

/** Returns the results of `testCase`, newest first. */
export function listCaseResults({ results }: BundleOutcomes, testCase: Case): CaseResult[] {
  return results.get(getResultDigest(testCase)) ?? [];
}

/** Returns the newest of `results` and `suiteFailure`. A local pass does not supersede a failure in the target's container. */
function selectEffectiveResult(results: readonly CaseResult[], suiteFailure?: LatestResult): LatestResult | undefined {
  const targetResult = results.find(hasRunOnTarget);
  const latest = targetResult?.status === "failed" ? targetResult : results[0];
  return suiteFailure && (!latest || getTimestamp(suiteFailure) >= getTimestamp(latest)) ? suiteFailure : latest;
}

function selectSuiteOutcomes({ passes, failures }: BundleOutcomes, suite: Suite): RecordedOutcomes {
  const isCurrent = (outcome: { suite: string }) => outcome.suite === getSuiteIdentity(suite).digest;
  return selectLatestSuiteOutcomes(passes.filter(isCurrent), failures.filter(isCurrent));
}

function findSuiteFailure(outcomes: BundleOutcomes, suite: Suite, { name }: Case): LatestResult | undefined {
  const failure = selectSuiteOutcomes(outcomes, suite).failures?.find((candidate) => candidate.case === name);
  return failure && { status: "failed", at: failure.at };
}

/** Whether a suite-level pass used the model of `run` and the same content for each of its companions. */
function appliesToRun({ models, alongside = {} }: TestPass, run: RunRequest): boolean {
  const entries = (run.case.settings.skills ?? []).map(parseSkillEntry);
  // A companion that the case pins by version number needs no comparison, because the suite digest already includes that number.
  const isNumbered = (skill: string) => entries.some(({ name, ref = "" }) => name === skill && /^v\d+$/.test(ref));
  const hasSameContent = ({ name, digest }: SkillContent) =>
    digest === null || isNumbered(name) || alongside[name] === digest;
  return (run.case.kind === "script" || models.includes(run.setup.model)) && listCompanions(run).every(hasSameContent);
}
