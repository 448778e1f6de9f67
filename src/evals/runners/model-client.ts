import type { SkillkitError } from "../../base/error.js";
import type { RunSettings } from "../../project/test-config.js";
import type { BilledUsage } from "../cost/usage.js";

/** Sends single requests with a JSON answer, for the judge and for `tune`. */
export interface ModelClient {
  /** Does not reject for an expected failure, which is returned as `ModelReply.error`. */
  ask(query: ModelQuery, signal: AbortSignal): Promise<ModelReply>;
}

export interface ModelQuery {
  model: string;
  system: string;
  text: string;
  attachments?: readonly Attachment[];
  /** The JSON Schema of the answer. */
  schema: object;
  /** The settings of the case whose data `text` contains. The request is served in the same region and account. */
  settings: RunSettings;
  /** Retry for minutes if the model is overloaded. For a query, such as the judge's, whose failure would waste a paid run. */
  extendedRetry?: boolean;
  /** Covers all retries. */
  timeoutMs?: number;
}

export interface Attachment {
  format: "pdf" | "png" | "jpeg" | "gif" | "webp";
  content: Buffer;
}

export interface ModelReply {
  /** Every billed response, including those that were retried. */
  responses: ModelResponse[];
  /** A response was lost before its usage was reported. */
  usageIncomplete: boolean;
  /** The parsed answer. Undefined if it is not JSON. */
  json?: unknown;
  /** Why the model stopped, if it did not finish its answer. */
  stopReason?: string;
  /** Why there is no answer. */
  error?: SkillkitError;
  /** The attachments that may have caused `error`. The query can succeed without them. */
  rejectedAttachments?: readonly Attachment[];
}

/** One billed response of a model. */
export interface ModelResponse {
  usage: BilledUsage;
  /** The stream was closed before it reported its usage, so `usage` is an estimate. */
  isUsageEstimated: boolean;
  /** The model finished its answer, and neither paused nor called a client tool. */
  endsTurn: boolean;
  /** The runtime's own JSON. It is stored and passed to graders, and only its runner interprets it. */
  raw: unknown;
}
