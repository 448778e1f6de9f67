import { SkillkitError } from "../../../base/error.js";
import { formatCount } from "../../../base/format.js";
import { groupBy } from "../../../base/groups.js";
import { sum } from "../../../base/sum.js";
import { type BatchesApi, type BatchResults, getBatchHeaders } from "../../../targets/batches.js";
import type { MessageRequest, SendMessage } from "../../../targets/messages.js";
import { hasStatus } from "../../../targets/remote-error.js";
import type { BatchJournal } from "./batch-journal.js";

/** Below the API's limits of 100,000 requests and 256 MB. */
const MAX_BATCH_REQUESTS = 10_000;
const MAX_BATCH_BYTES = 200_000_000;

interface QueuedRequest {
  id: string;
  request: MessageRequest;
  settle(batchId: Promise<string>): void;
}

/** One run's handle on the batcher. */
export interface BatchMember {
  send: SendMessage;
  /** Signals that the run will send no more requests. */
  leave(): void;
}

/**
 * Gives each run a `send` function that queues its request. When every active run has queued one, they are submitted as a
 * batch, so continuations and judge requests form the next batch. A request that is in the journal is not sent again.
 */
export class Batcher {
  /** Whether the results of a submitted batch could not be read. */
  hasUnreadResults = false;
  private readonly api: BatchesApi;
  private readonly journal: BatchJournal;
  private readonly onNote: (message: string) => void;
  private readonly results = new Map<string, Promise<BatchResults>>();
  private queue: QueuedRequest[] = [];
  /** The number of runs that may still send a request. */
  private activeRunCount: number;

  constructor(api: BatchesApi, journal: BatchJournal, runCount: number, onNote: (message: string) => void) {
    this.api = api;
    this.journal = journal;
    this.activeRunCount = runCount;
    this.onNote = onNote;
    if (journal.batchIds.length > 0)
      onNote(`Resuming ${journal.batchIds.join(", ")}, which this command sent earlier.`);
  }

  /** Every run must join and then leave, since a batch is sent only when no active run is still preparing a request. */
  join(key: string): BatchMember {
    let requestCount = 0;
    const send: SendMessage = async (request, { onBlock }) => {
      requestCount += 1;
      const id = `run-${key}-${requestCount}`;
      const batchId = this.journal.findBatch(id) ?? (await this.enqueue(id, request));
      const result = (await this.fetchResults(batchId, request)).get(id);
      if (!result) throw new SkillkitError("batch-request", `${batchId} has no result for ${id}`);
      if (result instanceof SkillkitError) throw result;
      for (const block of result.content) onBlock?.(block);
      return result;
    };
    const leave = () => {
      this.activeRunCount -= 1;
      this.flushIfAllQueued();
    };
    return { send, leave };
  }

  /** Removes the journal and deletes its batches. A failed deletion is ignored, because the API expires old batches. */
  async finish(): Promise<void> {
    this.journal.remove();
    await Promise.allSettled(this.journal.batchIds.map((id) => this.api.delete(id)));
  }

  private enqueue(id: string, request: MessageRequest): Promise<string> {
    return new Promise((settle) => {
      this.queue.push({ id, request, settle });
      this.flushIfAllQueued();
    });
  }

  private flushIfAllQueued(): void {
    if (this.queue.length < this.activeRunCount) return;
    const groups = groupBy(this.queue.splice(0), ({ request }) => JSON.stringify(getBatchHeaders(request))).values();
    for (const requests of [...groups].flatMap(splitByLimits)) {
      const batchId = this.submit(requests);
      for (const { settle } of requests) settle(batchId);
    }
  }

  private async submit(requests: QueuedRequest[]): Promise<string> {
    const batchId = await this.api.create(requests);
    this.journal.addBatch(
      batchId,
      requests.map(({ id }) => id),
    );
    this.onNote(`Sent ${formatCount(requests.length, "request")} as ${batchId}. A batch can take up to 24 hours.`);
    return batchId;
  }

  private fetchResults(batchId: string, { params }: MessageRequest): Promise<BatchResults> {
    const results =
      this.results.get(batchId) ??
      this.api.waitForResults(batchId, params.workspace_id).catch((error) => {
        this.hasUnreadResults ||= !hasStatus(error, 404);
        throw error;
      });
    this.results.set(batchId, results);
    return results;
  }
}

function splitByLimits(requests: QueuedRequest[]): QueuedRequest[][] {
  const bytes = sum(requests.map(({ request }) => Buffer.byteLength(JSON.stringify(request.params))));
  if (requests.length === 1 || (requests.length <= MAX_BATCH_REQUESTS && bytes <= MAX_BATCH_BYTES)) return [requests];
  const half = Math.ceil(requests.length / 2);
  return [requests.slice(0, half), requests.slice(half)].flatMap(splitByLimits);
}
