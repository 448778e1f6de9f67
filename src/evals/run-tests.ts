import { setMaxListeners } from "node:events";
import type { SkillDirectory } from "../project/skill-directory.js";
import { Drafts } from "../release/drafts.js";
import type { Session } from "../targets/session.js";
import { type ExecutionContext, executeRuns } from "./execute.js";
import type { PlanOptions, RunOptions, TestEvent } from "./options.js";
import type { RunRequest } from "./planning/plan.js";
import { prepareTestRun } from "./planning/prepare.js";
import { loadMissingChecksums } from "./planning/skill-content.js";
import { type GateOutcome, OutcomeRecorder } from "./results/recorder.js";
import { getCaseKey, type RunIdentity, type TestResult } from "./results/result.js";
import { type Comparison, compareResults } from "./results/statistics/compare.js";
import { PassRateTracker } from "./results/statistics/pass-rates.js";
import { type Summary, summarizeResults } from "./results/statistics/summary.js";
import { buildTriggerTables, type TriggerTable } from "./results/statistics/triggers.js";
import type { StoredOptions } from "./results/storage/history.js";
import { Recordings } from "./results/storage/recordings.js";
import { RunDirectory } from "./results/storage/run-directory.js";
import { findUnusedFiles, type UnusedFiles } from "./results/unused-files.js";
import { CONTAINER_SKILLS_DIRECTORY } from "./runners/container-record.js";
import { openModelProvider } from "./runners/open-provider.js";
import type { Ablation } from "./tuning/ablate/ablation.js";

export interface TestReport {
  target: string;
  startedAt: string;
  durationMs: number;
  results: TestResult[];
  summary: Summary;
  comparisons: Comparison[];
  gate: GateOutcome;
  unusedFiles: UnusedFiles[];
  /** Set under the option `triggers`. */
  triggers?: TriggerTable[];
  /** Set under the option `ablate`. */
  ablations?: Ablation[];
  /** The absolute path of the directory with the transcripts and output files. */
  folder: string;
  interrupted: boolean;
  /** The ids of unfinished batches. Repeating the call resumes them. */
  pendingBatches: string[];
}

export interface PlannedRun extends RunIdentity {
  /** The names of the skills in its container. */
  mounted: string[];
  /** It would send a request to the target's model, and cost tokens. */
  needsModel: boolean;
  /** Where it would run. `stored` is a recording or an earlier test run. */
  source: RunRequest["source"];
  /** It would be skipped, because the target has no model. */
  skipped: boolean;
}

/**
 * Plans, runs, grades and stores the cases of `skills`. Throws before any request for an invalid case file, an empty
 * selection (`no-cases`) or a lint error (`LintFailure`). Every later error is reported in a result.
 */
export async function runTests(
  session: Session,
  skills: readonly SkillDirectory[],
  callerOptions: RunOptions = {},
): Promise<TestReport> {
  const { project, target } = session;
  const startTime = new Date();
  const drafts = callerOptions.drafts ?? new Drafts(session);
  const prepared = await prepareTestRun(session, skills, drafts, callerOptions);
  const { plan, modelRuns, options, regrade } = prepared;
  const { onEvent } = options;
  const hasTrials = plan.runs.some(({ identity }) => identity.trial > 1);
  onEvent?.({ type: "planned", total: plan.runs.length, hasTrials });

  const controller = new AbortController();
  const callerSignals = [options.signal, session.options.signal].filter((candidate) => candidate !== undefined);
  const signal = AbortSignal.any([controller.signal, ...callerSignals]);
  setMaxListeners(0, signal);
  const directory = new RunDirectory(project, modelRuns.length > 0);
  const recordings = new Recordings(project, skills, options);
  if (options.recordings) recordings.assertSafePaths(plan.runs);
  const passRates = new PassRateTracker(plan.runs);
  await loadMissingChecksums(plan.runs.flatMap(({ source, mounted }) => (source === "stored" ? [] : mounted)));
  const recorder = new OutcomeRecorder(session, plan, options);
  const provider = await openModelProvider(session, modelRuns, { ...options, signal });
  const baselineResults = prepared.storedBaseline.map((result) => directory.importResult(result));

  const storeResult: ExecutionContext["storeResult"] = (request, record, result) => {
    const files = directory.saveTrial(request, record);
    if (options.recordings === "record") recordings.write(request, record);
    return recorder.reviseRefusal({ ...result, files });
  };
  const recordOutcome = (event: TestEvent) => {
    const { result } = event.type === "result" ? event : {};
    const isNew = result && !result.replayed && (!regrade || regrade.isFirstVerdict(result, target.name));
    if (isNew) recorder.addTrial(result, result.status === "failed" && passRates.isConclusiveFailure(result));
    onEvent?.(event);
  };
  const { bail, batch, concurrency } = options;
  const context: ExecutionContext = {
    project,
    options: { bail, batch, concurrency, signal, onEvent: recordOutcome },
    passRates,
    provider,
    replaySource: regrade ?? recordings,
    storeResult,
  };
  let pendingBatches: string[] = [];
  const gradedResults = await executeRuns(plan.runs, context, () => controller.abort()).finally(async () => {
    pendingBatches = (await provider?.close()) ?? [];
    if (options.drafts || pendingBatches.length > 0) return;
    await drafts.closeOrWarn((message) => onEvent?.({ type: "warning", message }));
  });

  const results = [...passRates.markTolerated(gradedResults), ...baselineResults];
  const report: TestReport = {
    target: target.name,
    startedAt: startTime.toISOString(),
    durationMs: Date.now() - startTime.getTime(),
    results,
    summary: summarizeResults(results),
    comparisons: compareResults(results),
    gate: await recorder.finish(results),
    unusedFiles: await findUnusedFiles(plan.tested, results, CONTAINER_SKILLS_DIRECTORY),
    triggers: options.triggers ? tabulateTriggers(plan.runs, results) : undefined,
    folder: directory.path,
    interrupted: signal.aborted,
    pendingBatches,
  };
  directory.saveResults(report, toStoredOptions(options));
  return report;
}

/** Returns the runs that `runTests` would make, without side effects. Throws the same validation errors as `runTests`. */
export async function planTests(
  session: Session,
  skills: readonly SkillDirectory[],
  options: RunOptions = {},
): Promise<PlannedRun[]> {
  const { plan, modelRuns } = await prepareTestRun(session, skills, new Drafts(session), options);
  return plan.runs.map(({ identity, mounted, source, needsModel }) => ({
    ...identity,
    mounted: mounted.map(({ name }) => name),
    needsModel,
    source,
    skipped: source === "target" && modelRuns.length === 0,
  }));
}

function tabulateTriggers(requests: readonly RunRequest[], results: TestResult[]): TriggerTable[] {
  const positiveKeys = new Set(
    requests.filter(({ expect }) => expect.triggered).map(({ identity }) => getCaseKey(identity)),
  );
  return buildTriggerTables(results, (result) => positiveKeys.has(getCaseKey(result)));
}

function toStoredOptions(options: PlanOptions): StoredOptions {
  const { env, version, against, models, toolVersions, together, builtIn } = options;
  const lists = { models: models?.slice(), toolVersions: toolVersions?.slice(), builtIn: builtIn?.slice() };
  return { env, version, against, together: together?.map(({ name }) => name), ...lists };
}
