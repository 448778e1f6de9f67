import type { CostBudget, CostMeter } from "../cost/budget.js";
import type { RunRequest } from "../planning/plan.js";
import type { ModelClient } from "./model-client.js";
import type { RunRecord } from "./run-record.js";

/** Runs test cases in one runtime. It owns that runtime's wire format, tool names and mount paths. */
export interface Runner {
  /** Does not reject for an expected failure or an abort of `signal`. Both are returned in `RunRecord.status`. */
  runCase(request: RunRequest, signal: AbortSignal): Promise<RunRecord>;
}

/** Access to a model for one command: its budget, its uploads and its batches. */
export interface ModelProvider {
  readonly budget: CostBudget;
  /** For requests that belong to no test case. */
  readonly client: ModelClient;
  /** Pass `localRecord` if `request` has already run without a model, and only its judge needs one. */
  openChannel(request: RunRequest, meter: CostMeter, localRecord?: RunRecord): ModelChannel;
  /** Deletes the uploads, unless batches are still pending. Returns the ids of those batches. */
  close(): Promise<string[]>;
}

/** The model access of one run. Its runner and its judge share a cost meter and, in a batch, a queue slot. */
export interface ModelChannel {
  runner: Runner;
  client: ModelClient;
  /** Call once, after the run's last request. A batch is submitted only when every open channel has queued a request. */
  close(): void;
}
