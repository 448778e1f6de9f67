import { createRedactor, redactData } from "../../../base/credentials.js";
import { computeFingerprint, computeSha256 } from "../../../base/fingerprint.js";
import { formatCount } from "../../../base/format.js";
import { memoize } from "../../../base/memoize.js";
import type { SandboxInfo } from "../../../platform/sandbox-info.js";
import { detectSandbox } from "../../../sandbox/detect.js";
import { BatchesApi } from "../../../targets/batches.js";
import { findCheapestModel } from "../../../targets/cheapest-model.js";
import type { Connection } from "../../../targets/connection.js";
import { FilesApi } from "../../../targets/files.js";
import type { SendMessage } from "../../../targets/messages.js";
import type { Session } from "../../../targets/session.js";
import { streamMessage } from "../../../targets/stream.js";
import { type CostBudget, type CostMeter, createCostBudget } from "../../cost/budget.js";
import type { ProviderOptions } from "../../options.js";
import type { RunRequest } from "../../planning/plan.js";
import { getConfiguredScriptModel } from "../../planning/setup.js";
import type { ModelClient, ModelQuery, ModelReply } from "../model-client.js";
import type { RunRecord } from "../run-record.js";
import type { ModelChannel, ModelProvider } from "../runner.js";
import { BatchJournal } from "./batch-journal.js";
import { Batcher, type BatchMember } from "./batcher.js";
import { MessagesApiClient } from "./client.js";
import { RemoteFiles } from "./remote-files.js";
import { MessagesApiRunner } from "./runner.js";
import type { MessageRoute } from "./transport.js";

/** Sends a command's runs to the Messages API, streamed or in batches, and deletes what they leave on the target. */
export class MessagesApiProvider implements ModelProvider {
  readonly budget: CostBudget;
  readonly client: ModelClient = { ask: (query, signal) => this.askOutsideCase(query, signal) };
  private readonly session: Session;
  private readonly connection: Connection;
  private readonly options: ProviderOptions & { signal: AbortSignal };
  private readonly runIndexes: Map<RunRequest, number>;
  private readonly files: RemoteFiles;
  private readonly batch: { journal: BatchJournal; batcher: Batcher } | undefined;
  private readonly getSandbox = memoize(() => describeSandbox(this.session));
  private readonly getCheapestModel = memoize(() =>
    findCheapestModel(this.connection, this.session.project.config.test?.prices, this.options.signal),
  );

  /** With `options.batch`, call `openChannel` for each of `modelRuns` and close the result, or the batch is never submitted. */
  constructor(
    session: Session,
    connection: Connection,
    modelRuns: readonly RunRequest[],
    options: ProviderOptions & { signal: AbortSignal },
  ) {
    this.session = session;
    this.connection = connection;
    this.options = options;
    this.runIndexes = new Map(modelRuns.map((request, index) => [request, index]));
    this.budget = options.budget ?? createCostBudget(session.project, options);
    const journal = options.batch ? new BatchJournal(session, modelRuns) : undefined;
    const onNote = (message: string) => options.onEvent?.({ type: "note", message });
    this.batch = journal && {
      journal,
      batcher: new Batcher(new BatchesApi(connection, options.signal), journal, modelRuns.length, onNote),
    };
    this.files = new RemoteFiles(new FilesApi(connection), options.signal, journal);
  }

  openChannel(request: RunRequest, meter: CostMeter, localRecord?: RunRecord): ModelChannel {
    const { session, options } = this;
    const batchMember = this.batch?.batcher.join(computeBatchKey(this.runIndexes.get(request) ?? 0, localRecord));
    const route = this.createRoute(meter, batchMember);
    const redact = createRedactor(session.project.processEnv);
    const runner = new MessagesApiRunner({
      project: session.project,
      route,
      files: this.files,
      getSandbox: this.getSandbox,
      getScriptModel: async (testCase) =>
        getConfiguredScriptModel(session, testCase, options) ?? this.getCheapestModel(),
      onStep: (step, finished) =>
        options.onEvent?.({ type: "step", run: request.identity, step: redactData(step, redact), finished }),
    });
    return { runner, client: new MessagesApiClient(route), close: () => batchMember?.leave() };
  }

  async close(): Promise<string[]> {
    const { signal, onEvent } = this.options;
    const batchIds = this.batch?.journal.batchIds ?? [];
    if (batchIds.length > 0 && (signal.aborted || this.batch?.batcher.hasUnreadResults)) return batchIds;
    await this.batch?.batcher.finish();
    const remainingIds = await this.files.deleteAll();
    if (remainingIds.length > 0) {
      const message = `could not delete ${formatCount(remainingIds.length, "file")} from the target: ${remainingIds.join(", ")}`;
      onEvent?.({ type: "warning", message });
    }
    return [];
  }

  private async askOutsideCase(query: ModelQuery, signal: AbortSignal): Promise<ModelReply> {
    const { model } = query;
    const meter = await this.budget.reserve({ subject: `a request to ${model}`, model, trial: 1 });
    try {
      const error = this.budget.getStopReason();
      if (error) return { responses: [], usageIncomplete: false, error };
      return await new MessagesApiClient(this.createRoute(meter)).ask(query, signal);
    } finally {
      meter.release();
    }
  }

  private createRoute(meter: CostMeter, batchMember?: BatchMember): MessageRoute {
    const stream: SendMessage = (request, options) =>
      streamMessage(this.connection, request, { ...options, retryLostRequest: this.budget.allowsRetryOfLostRequest });
    return {
      send: batchMember?.send ?? stream,
      isBatch: batchMember !== undefined,
      meter,
      cwd: this.session.project.cwd,
    };
  }
}

/**
 * Returns the key of a run's requests in the batch journal. For a local script, the key includes a hash of its output:
 * the script runs again when the batch is resumed, and a verdict on different output must not be reused.
 */
function computeBatchKey(index: number, localRecord: RunRecord | undefined): string {
  if (!localRecord) return String(index);
  const files = localRecord.files.map(({ name, content }) => [name, computeSha256(content)]);
  return `${index}-${computeFingerprint([localRecord.steps, files]).slice(0, 16)}`;
}

/** Returns undefined if the local target has no sandbox. That is not an error, because a prompt may call no tool. */
async function describeSandbox({ project, target }: Session): Promise<SandboxInfo | undefined> {
  if (!target.runsLocally) return { name: "target", python: null };
  const sandbox = await detectSandbox(project.processEnv).catch(() => undefined);
  return sandbox && { name: sandbox.kind, python: sandbox.pythonVersion };
}
