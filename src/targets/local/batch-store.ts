import { setTimeout as sleep } from "node:timers/promises";
import type { MessageBatch } from "@anthropic-ai/sdk/resources/messages/batches";
import pLimit from "p-limit";
import { ApiError, toApiError } from "./api-error.js";
import type { MessagesHost } from "./host/host.js";
import { parseMessagesRequest } from "./host/request.js";
import { formatApiTimestamp, type IdGenerator, isWellFormedId } from "./ids.js";
import type { RecordStore } from "./record-store.js";

export interface BatchRequest {
  custom_id: string;
  params: unknown;
}

interface StoredBatch extends Pick<MessageBatch, "created_at" | "expires_at" | "cancel_initiated_at"> {
  size: number;
}

interface StoredResult {
  custom_id: string;
  result: { type: "succeeded" | "errored" | "canceled" | "expired"; message?: unknown; error?: unknown };
  at: string;
}

const LIFETIME_MS = 24 * 3_600_000;
const CONCURRENCY = 8;
const MAX_RETRIES = 5;

/** Stores message batches, with one record per result. Any process that polls an unfinished batch resumes it. */
export class BatchStore {
  private readonly disk: RecordStore;
  private readonly ids: IdGenerator;
  private readonly host: MessagesHost;
  private readonly activeTasks = new Map<string, Promise<unknown>>();
  private readonly errorsByBatchId = new Map<string, ApiError>();
  private readonly limit = pLimit(CONCURRENCY);
  private readonly closeController = new AbortController();

  constructor(disk: RecordStore, ids: IdGenerator, host: MessagesHost) {
    this.disk = disk;
    this.ids = ids;
    this.host = host;
  }

  listBatchIds(): string[] {
    return this.disk.list("batches");
  }

  create(requests: BatchRequest[]): string {
    this.host.requireModel();
    const id = this.ids.generate("msgbatch");
    const expires_at = formatApiTimestamp(new Date(Date.now() + LIFETIME_MS));
    const batch: StoredBatch = {
      created_at: formatApiTimestamp(),
      expires_at,
      cancel_initiated_at: null,
      size: requests.length,
    };
    this.disk.add(`batches/${id}`, { "batch.json": JSON.stringify(batch), "requests.json": JSON.stringify(requests) });
    return id;
  }

  /** `origin` is the server's origin in the client's request, and is used for `results_url`. */
  getBatch(id: string, origin: string): MessageBatch {
    const { size, ...timestamps } = this.readStoredBatch(id);
    const results = this.pollResults(id);
    const request_counts = { processing: results ? 0 : size, succeeded: 0, errored: 0, canceled: 0, expired: 0 };
    for (const { result } of results ?? []) request_counts[result.type] += 1;
    const finishTimes = results?.map(({ at }) => at);
    const pendingStatus = timestamps.cancel_initiated_at ? "canceling" : "in_progress";
    return {
      type: "message_batch",
      id,
      processing_status: results ? "ended" : pendingStatus,
      request_counts,
      ...timestamps,
      ended_at: finishTimes?.sort().at(-1) ?? null,
      archived_at: null,
      results_url: results ? `${origin}/v1/messages/batches/${id}/results` : null,
    };
  }

  /** Returns the results if batch `id` has ended. Otherwise starts processing it, and returns undefined. */
  pollResults(id: string): StoredResult[] | undefined {
    const { size } = this.readStoredBatch(id);
    const finishedIndexes = this.disk.list(`batches/${id}`);
    if (finishedIndexes.length === size) {
      return finishedIndexes.flatMap(
        (index) => this.disk.readJson<StoredResult>(`batches/${id}/${index}/result.json`) ?? [],
      );
    }
    const failure = this.errorsByBatchId.get(id);
    if (failure) throw failure;
    if (!this.activeTasks.has(id)) this.activeTasks.set(id, this.processBatch(id, new Set(finishedIndexes)));
    return undefined;
  }

  cancel(id: string): void {
    const batch = this.readStoredBatch(id);
    const cancel_initiated_at = batch.cancel_initiated_at ?? formatApiTimestamp();
    this.disk.update(`batches/${id}/batch.json`, JSON.stringify({ ...batch, cancel_initiated_at }));
  }

  delete(id: string): void {
    if (!this.pollResults(id)) throw new ApiError(400, `Batch ${id} has not ended; cancel it first.`);
    this.disk.remove(`batches/${id}`);
  }

  async close(): Promise<void> {
    this.closeController.abort();
    await Promise.all(this.activeTasks.values());
  }

  private readStoredBatch(id: string): StoredBatch {
    const batch = isWellFormedId(id) && this.disk.readJson<StoredBatch>(`batches/${id}/batch.json`);
    if (!batch) throw new ApiError(404, `Message batch not found: ${id}`);
    return batch;
  }

  private processBatch(id: string, finishedIndexes: Set<string>): Promise<unknown> {
    const requests = this.disk.readJson<BatchRequest[]>(`batches/${id}/requests.json`) ?? [];
    const tasks = requests.map(({ custom_id, params }, index) =>
      this.limit(async () => {
        if (finishedIndexes.has(String(index)) || this.closeController.signal.aborted) return;
        const result = await this.processRequest(this.readStoredBatch(id), params);
        const isAborted = this.closeController.signal.aborted && result.type === "errored";
        if (isAborted || this.disk.read(`batches/${id}/${index}/result.json`)) return;
        const storedResult: StoredResult = { custom_id, result, at: formatApiTimestamp() };
        this.disk.add(`batches/${id}/${index}`, { "result.json": JSON.stringify(storedResult) });
      }).catch((error) => this.errorsByBatchId.set(id, toApiError(error))),
    );
    return Promise.all(tasks);
  }

  private async processRequest(batch: StoredBatch, params: unknown, retryCount = 0): Promise<StoredResult["result"]> {
    if (batch.cancel_initiated_at) return { type: "canceled" };
    if (Date.parse(batch.expires_at) < Date.now()) return { type: "expired" };
    const { signal } = this.closeController;
    try {
      const message = await this.host.respond(parseMessagesRequest(params), { signal, isBatched: true });
      return { type: "succeeded", message: { ...message, usage: { ...message.usage, service_tier: "batch" } } };
    } catch (error) {
      const isThrottled = error instanceof ApiError && [429, 529].includes(error.status);
      // No client retries a request inside a batch, so retry it here.
      const shouldRetry =
        isThrottled &&
        retryCount < MAX_RETRIES &&
        (await sleep(500 * 2 ** retryCount, true, { signal }).catch(() => false));
      return shouldRetry
        ? this.processRequest(batch, params, retryCount + 1)
        : { type: "errored", error: toApiError(error).toResponseBody() };
    }
  }
}
