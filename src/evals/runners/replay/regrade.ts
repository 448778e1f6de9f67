import { SkillkitError } from "../../../base/error.js";
import { formatList } from "../../../base/format.js";
import { discoverProjectSkills } from "../../../project/discover.js";
import type { Project } from "../../../project/project.js";
import { isRecorded } from "../../cases/case.js";
import type { SelectedCases } from "../../cases/suite.js";
import { listUndecidedScopes } from "../../grading/judge/judge-run.js";
import { parseStoredBaseline, type RunOptions } from "../../options.js";
import { getTestedChecksum, type RunRequest } from "../../planning/plan.js";
import { computeRunKey, listChangedKeyParts } from "../../planning/run-key.js";
import { getCaseKey, type RunIdentity, type TestResult } from "../../results/result.js";
import { findStoredRun, iterateStoredRuns, type StoredTestRun } from "../../results/storage/history.js";
import { readTranscript, readTrialOutput } from "../../results/storage/read-trial.js";
import type { StoredTranscript } from "../../results/storage/stored-trial.js";
import { createSkillTracer } from "../container-record.js";
import { createEmptyOutput, createRunStatus, type RunOutput } from "../run-record.js";
import type { ReplaySource } from "./runner.js";

/** A stored test run that is graded again with the current checks. */
export class Regrade implements ReplaySource {
  readonly stored: StoredTestRun;
  private readonly project: Project;
  /** The trials of `stored` that started, by trial key. If a trial was regraded since, its entry is from the latest regrade. */
  private readonly trials = new Map<string, { stored: StoredTestRun; result: TestResult }>();

  static open(project: Project, selections: readonly SelectedCases[], name: string | true): Regrade {
    const isLast = name === true || name === "last";
    return new Regrade(project, isLast ? findLastRun(project, selections) : findStoredRun(project, name));
  }

  private constructor(project: Project, origin: StoredTestRun) {
    this.project = project;
    this.stored = origin;
    const addTrials = (stored: StoredTestRun, results: TestResult[]) => {
      for (const result of results)
        if (!this.trials.has(getTrialKey(result))) this.trials.set(getTrialKey(result), { stored, result });
    };
    // An earlier regrade of `origin` may hold judge verdicts that were already paid for.
    for (const laterRun of iterateStoredRuns(project)) {
      if (laterRun.id <= origin.id) break;
      addTrials(
        laterRun,
        laterRun.results.filter((result) => result.reused === origin.id && wasRun(result)),
      );
    }
    addTrials(
      origin,
      origin.results.filter((result) => wasRun(result) || result.status === "error"),
    );
  }

  /** Returns `callerOptions`, with the stored run's options as defaults. */
  inheritOptions(callerOptions: RunOptions): RunOptions {
    const { together, against, ...rest } = this.stored.options;
    const inherited: RunOptions = {
      ...rest,
      against: parseStoredBaseline(against) === undefined ? against : undefined,
      together: together && discoverProjectSkills(this.project).skills.filter(({ name }) => together.includes(name)),
      repeat: this.stored.results.reduce((maximum, { trial }) => Math.max(maximum, trial), 1),
    };
    return {
      ...inherited,
      ...Object.fromEntries(Object.entries(callerOptions).filter(([, value]) => value !== undefined)),
    };
  }

  /** Keeps the cases that the stored run has, and warns about the others. */
  filterSelections(selections: readonly SelectedCases[], warn: (message: string) => void): SelectedCases[] {
    const storedKeys = new Set([...this.trials.values()].map(({ result }) => getCaseKey(result)));
    const hasCase = (skill: string, name: string) => storedKeys.has(getCaseKey({ skill, case: name }));
    const storedSelections = selections
      .map(({ suite, cases }) => ({
        suite,
        cases: cases.filter(({ name }) => hasCase(suite.skill.name, name)),
        all: cases,
      }))
      .filter(({ cases }) => cases.length > 0);
    if (storedSelections.length === 0)
      throw new SkillkitError("no-cases", `the run ${this.stored.id} has none of these cases`);
    const missingCases = storedSelections.flatMap(({ suite: { skill }, cases, all: selectedCases }) =>
      selectedCases.filter((testCase) => !cases.includes(testCase)).map(({ name }) => `${skill.name} ${name}`),
    );
    if (missingCases.length > 0)
      warn(`these cases are not graded, because the stored run does not have them: ${formatList(missingCases)}`);
    return storedSelections;
  }

  /** Keeps the `runs` that are stored. A run needs a model only if it has an undecided `judge` statement. */
  toReplayRequests(runs: readonly RunRequest[]): RunRequest[] {
    return runs
      .filter(({ identity }) => this.trials.has(getTrialKey(identity)))
      .map((run) => {
        const needsModel = run.judge === "run" && this.hasUndecided(run);
        return { ...run, source: "stored", needsModel };
      });
  }

  read(run: RunRequest): RunOutput {
    const trial = this.trials.get(getTrialKey(run.identity));
    if (!trial) throw new SkillkitError("run-unknown", `the run ${this.stored.id} does not have this case`);
    const { stored, result } = trial;
    // A trial that never ran is returned as an error. Omitting it would report a broken test run as a success.
    if (!wasRun(result)) {
      const { code = "tests-errored", message = "it was not run" } = result.reason ?? {};
      const error = new SkillkitError(code, message, { help: "run the case again" });
      const origin = { isRecording: false, runId: stored.id, judgements: [] };
      return { ...createEmptyOutput(createRunStatus(error)), stored: origin };
    }
    const transcript = readTranscript(this.project, stored, result);
    const changed = listChangesSince(transcript, result, run);
    if (changed.length > 0) {
      throw new SkillkitError("run-stale", `the stored run is stale: ${changed.join(" and ")} changed`, {
        help: "only checks can change; run the case again",
      });
    }
    const output = readTrialOutput(transcript, this.project, stored, result);
    const judgements = output.stored.judgements.filter(({ model }) => model === run.setup.judgeModel);
    return { ...output, stored: { ...output.stored, judgements } };
  }

  /** Whether `result` replaces an `error` of the same case definition on the same `target`. */
  isFirstVerdict(result: TestResult, target: string): boolean {
    const storedResult = this.trials.get(getTrialKey(result))?.result;
    const wasUndecided =
      storedResult?.status === "error" && !storedResult.replayed && storedResult.caseDigest === result.caseDigest;
    return wasUndecided && this.stored.target === target;
  }

  /** Whether `run` has a `judge` statement with no verdict. False if `run` cannot be read, which `ReplayRunner` reports later. */
  private hasUndecided(run: RunRequest): boolean {
    try {
      return listUndecidedScopes(run, { ...this.read(run), ...createSkillTracer([], new Map()) }).length > 0;
    } catch (error) {
      if (error instanceof SkillkitError) return false;
      throw error;
    }
  }
}

/** Returns the newest stored run of `selections` that used a model; else the newest script run; else the newest regrade. */
function findLastRun(project: Project, selections: readonly SelectedCases[]): StoredTestRun {
  const cases = new Map(
    selections.flatMap(({ suite, cases }) =>
      cases.map((testCase) => [getCaseKey({ skill: suite.skill.name, case: testCase.name }), testCase] as const),
    ),
  );
  let [scriptRun, regradeRun]: (StoredTestRun | undefined)[] = [];
  for (const stored of iterateStoredRuns(project)) {
    const selectedResults = stored.results.filter((result) => wasRun(result) && cases.has(getCaseKey(result)));
    if (selectedResults.length === 0) continue;
    if (selectedResults.some(({ reused }) => reused)) regradeRun ??= stored;
    else if (selectedResults.flatMap((result) => cases.get(getCaseKey(result)) ?? []).some(isRecorded)) return stored;
    else scriptRun ??= stored;
  }
  const last = scriptRun ?? regradeRun;
  if (last) return last;
  throw new SkillkitError("run-unknown", "no stored run has these cases", { help: "run them without --regrade" });
}

/**
 * Lists the inputs of `run` that differ from the stored trial's. A transcript stored by 0.1.0 has no `key`, so only the
 * input, digest and model in the `stored` result are compared.
 */
function listChangesSince({ key, checksum }: StoredTranscript, stored: TestResult, run: RunRequest): string[] {
  const getKeyParts = ({ skill, input, digest, model }: RunIdentity) => ({
    "the prompt or command": input,
    [`the skill ${skill}`]: digest ?? "",
    "the model": model ?? "",
  });
  const changed = key
    ? listChangedKeyParts(key, computeRunKey(run))
    : listChangedKeyParts(getKeyParts(stored), getKeyParts(run.identity));
  const hasOtherBytes =
    changed.length === 0 && checksum !== undefined && checksum !== (getTestedChecksum(run) ?? checksum);
  return hasOtherBytes ? [`a line ending or an executable bit in ${stored.skill}`] : changed;
}

/** Whether the result has a transcript. A baseline that was copied from another stored run has none. */
function wasRun({ steps, triggered, version }: TestResult): boolean {
  return (steps.length > 0 || triggered !== null) && parseStoredBaseline(version) === undefined;
}

function getTrialKey({ skill, case: name, baseline, setup, trial }: RunIdentity): string {
  return JSON.stringify([skill, name, baseline, setup, trial]);
}
