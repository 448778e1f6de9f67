import { availableParallelism } from "node:os";
import pLimit, { type LimitFunction } from "p-limit";
import { createInterruptedError, SkillkitError } from "../base/error.js";
import type { Project } from "../project/project.js";
import type { CostMeter } from "./cost/budget.js";
import { gradeAndRedact } from "./grading/grade.js";
import { hasGraders, runGraders } from "./grading/graders.js";
import type { GradingRecord } from "./grading/grading-record.js";
import { judgeRun, skipJudge } from "./grading/judge/judge-run.js";
import type { ExecutionOptions } from "./options.js";
import type { RunRequest } from "./planning/plan.js";
import type { TestResult } from "./results/result.js";
import type { PassRateTracker } from "./results/statistics/pass-rates.js";
import { FATAL_CODES } from "./results/stop-reasons.js";
import { createSkippedRecord } from "./runners/container-record.js";
import { createNoModelError } from "./runners/open-provider.js";
import { ReplayRunner, type ReplaySource } from "./runners/replay/runner.js";
import { getRunError, type RunRecord } from "./runners/run-record.js";
import type { ModelProvider } from "./runners/runner.js";
import { ScriptRunner } from "./runners/script/runner.js";

const DEFAULT_CONCURRENCY = 4;

export interface ExecutionContext {
  project: Project;
  options: ExecutionOptions & { signal: AbortSignal };
  passRates: PassRateTracker;
  /** Undefined if the target has no model, or no run needs one. */
  provider?: ModelProvider;
  /** Required if a run's `source` is `stored`. */
  replaySource?: ReplaySource;
  /** Receives each run's redacted record and its result, and returns the result to report. */
  storeResult?(request: RunRequest, record: GradingRecord, result: TestResult): TestResult;
}

/**
 * Runs and grades `requests`, and returns their results in the same order. An error in one run stops no other. If
 * `storeResult` throws, this calls `abort` and rethrows once the other runs have ended.
 */
export async function executeRuns(
  requests: readonly RunRequest[],
  context: ExecutionContext,
  abort: () => void,
): Promise<TestResult[]> {
  const executor = new Executor(context);
  const freeRuns = new Map(
    requests.filter(({ needsModel }) => !needsModel).map((request) => [request, executor.schedule(request)]),
  );
  // With `bail`, the runs that need no model finish first, so that a failure among them prevents all the paid runs.
  if (context.options.bail) await Promise.allSettled(freeRuns.values());
  const results = requests.map((request) => freeRuns.get(request) ?? executor.schedule(request));
  return Promise.all(results).catch(async (error) => {
    abort();
    await Promise.allSettled(results);
    throw error;
  });
}

class Executor {
  private readonly context: ExecutionContext;
  private readonly stopConditions: StopConditions;
  /** A run holds a slot of `free` or `paid` until it has a result, and a slot of `sandbox` while it uses a container. */
  private readonly limits: Record<"free" | "paid" | "sandbox", LimitFunction>;

  constructor(context: ExecutionContext) {
    const { project, options, passRates } = context;
    const concurrency = options.concurrency ?? project.config.test?.concurrency ?? DEFAULT_CONCURRENCY;
    const localConcurrency = Math.min(concurrency, availableParallelism());
    this.context = context;
    this.stopConditions = new StopConditions(options, passRates);
    this.limits = {
      free: pLimit(localConcurrency),
      paid: pLimit(options.batch ? Number.POSITIVE_INFINITY : concurrency),
      sandbox: pLimit(localConcurrency),
    };
  }

  schedule(request: RunRequest): Promise<TestResult> {
    return this.limits[request.needsModel ? "paid" : "free"](async () => {
      const { skill, case: caseName, trial } = request.identity;
      const meteredRun = { subject: `${skill}/${caseName}`, model: request.setup.model, trial };
      const meter = request.needsModel ? await this.context.provider?.budget.reserve(meteredRun) : undefined;
      return this.runAndGrade(request, meter).finally(() => meter?.release());
    });
  }

  private async runAndGrade(request: RunRequest, meter: CostMeter | undefined): Promise<TestResult> {
    const { project, options, passRates, storeResult } = this.context;
    const startMs = performance.now();
    const record = await this.runAndJudge(request, meter);
    const durationMs = Math.round(performance.now() - startMs);

    const graderRuns = hasGraders(request, record)
      ? await this.limits.sandbox(runGraders, request, record, project, options.signal)
      : [];
    const { grade, redactedRecord } = await gradeAndRedact(request, { ...record, graderRuns }, project);
    const gradedResult = { ...grade, durationMs, files: [] };
    const result = storeResult?.(request, redactedRecord, gradedResult) ?? gradedResult;
    passRates.addResult(result);
    this.stopConditions.addResult(record, result);
    options.onEvent?.({ type: "result", result });
    return result;
  }

  private async runAndJudge(request: RunRequest, meter: CostMeter | undefined): Promise<GradingRecord> {
    const { project, options, provider } = this.context;
    const { signal } = options;
    // A batch waits until every run has opened and closed its channel, so an aborted run in a batch cannot return early.
    if (signal.aborted && !options.batch) return createSkippedRecord(createInterruptedError());
    if (this.stopConditions.bailError) return createSkippedRecord(this.stopConditions.bailError);

    const localRecord = request.source === "target" ? undefined : await this.runLocally(request);
    if (localRecord && request.judge === "skip") return skipJudge(request, localRecord, createJudgeSkippedError());
    if (localRecord && !request.needsModel) return localRecord;

    const skipModelCalls = (reason: SkillkitError) =>
      localRecord ? skipJudge(request, localRecord, reason) : createSkippedRecord(reason);
    if (!provider || !meter) return skipModelCalls(createNoModelError(request));
    const stopReason = this.stopConditions.fatalError ?? provider.budget.getStopReason();
    if (stopReason) return skipModelCalls(stopReason);

    const channel = provider.openChannel(request, meter, localRecord);
    try {
      const record = localRecord ?? (await channel.runner.runCase(request, signal));
      if (request.judge === "skip") return skipJudge(request, record, createJudgeSkippedError());
      if (request.judge === "not-needed") return record;
      return await judgeRun(request, record, { client: channel.client, project, signal });
    } finally {
      channel.close();
    }
  }

  private runLocally(request: RunRequest): Promise<RunRecord> {
    const { project, options, replaySource } = this.context;
    if (request.source === "stored" && replaySource)
      return new ReplayRunner(project, replaySource).runCase(request, options.signal);
    return this.limits.sandbox(() => new ScriptRunner(project).runCase(request, options.signal));
  }
}

/** Tracks the results that prevent further runs: any failure under `bail`, and a fatal API error. */
class StopConditions {
  /** If set, no run starts. */
  bailError: SkillkitError | undefined;
  /** If set, no run sends a request. It is never set with `batch`, because a batch waits for a request from every run. */
  fatalError: SkillkitError | undefined;
  private readonly options: ExecutionOptions;
  private readonly passRates: PassRateTracker;
  private hasResponse = false;

  constructor(options: ExecutionOptions, passRates: PassRateTracker) {
    this.options = options;
    this.passRates = passRates;
  }

  addResult(record: RunRecord, result: TestResult): void {
    const error = getRunError(record);
    const { code = "" } = error ?? {};
    this.hasResponse ||= !record.stored && record.responses.length > 0;
    const isFatal = FATAL_CODES.includes(code) || (code === "connection" && !this.hasResponse);
    if (!record.stored && isFatal && !this.options.batch) this.fatalError ??= error;

    const isFailure =
      result.status === "error" || (result.status === "failed" && this.passRates.exceedsAllowedFailures(result));
    if (!this.options.bail || result.baseline || !isFailure) return;
    this.bailError ??= new SkillkitError("bailed", `${result.skill} ${result.case} did not pass`, {
      help: "omit --bail",
    });
  }
}

function createJudgeSkippedError(): SkillkitError {
  return new SkillkitError(
    "judge-left-out",
    "its other checks passed; the judge is skipped when only script cases run",
  );
}
