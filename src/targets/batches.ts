import type { MessageBatchResult } from "@anthropic-ai/sdk/resources/messages/batches";
import { SkillkitError } from "../base/error.js";
import { classifyAccountError } from "./account-errors.js";
import type { Connection } from "./connection.js";
import { createBetaHeader, type MessageRequest, type MessageResponse, parseMessageResponse } from "./messages.js";
import { OVERLOADED_STATUS, RemoteError } from "./remote-error.js";
import { wait } from "./retry.js";

export type BatchResults = Map<string, MessageResponse | SkillkitError>;

const INITIAL_POLL_INTERVAL_MS = 100;
const MAX_POLL_INTERVAL_MS = 30_000;
const STATUS_BY_ERROR_TYPE = new Map([
  ["invalid_request_error", 400],
  ["overloaded_error", OVERLOADED_STATUS],
]);

/** Client for the Message Batches API. */
export class BatchesApi {
  private readonly connection: Connection;
  private readonly signal: AbortSignal;
  /** The `workspace_id` of each batch's requests, by batch id. Every later call for that batch must send it. */
  private readonly workspaceIds = new Map<string, string | undefined>();

  constructor(connection: Connection, signal: AbortSignal) {
    if (connection.provider === "foundry") {
      throw new SkillkitError("usage", "--batch needs the Message Batches API, which Microsoft Foundry does not have", {
        help: "run the command without --batch",
      });
    }
    this.connection = connection;
    this.signal = signal;
  }

  /**
   * Returns the batch id. The request is not aborted once sent, and is retried only if it was throttled, because a batch whose id is lost is still billed.
   * All of `requests` must have the same `getBatchHeaders`.
   */
  async create(requests: readonly { id: string; request: MessageRequest }[]): Promise<string> {
    const entries = await Promise.all(
      requests.map(async ({ id, request }) => {
        const limitedRequest = await this.connection.models.applyOutputLimit(request, this.signal);
        const { workspace_id, user_profile_id, ...params } = limitedRequest.params;
        return { custom_id: id, params };
      }),
    );
    this.signal.throwIfAborted();
    const { betas = [], ...headerParams } = requests[0] ? getBatchHeaders(requests[0].request) : {};
    const body = { requests: entries, ...headerParams };
    const batch = await this.connection.callOnce(
      "create a batch",
      (client) => client.messages.batches.create(body, { headers: createBetaHeader(betas) }),
      this.signal,
    );
    return batch.id;
  }

  /** Polls until batch `id` has ended, and returns its results by request id. `workspaceId` is the requests' `workspace_id`. */
  async waitForResults(id: string, workspaceId: string | undefined): Promise<BatchResults> {
    const { connection, signal } = this;
    const params = { workspace_id: workspaceId };
    this.workspaceIds.set(id, workspaceId);
    const retrieveBatch = () =>
      connection.call(`look up ${id}`, (client) => client.messages.batches.retrieve(id, params, { signal }), signal);
    for (
      let intervalMs = INITIAL_POLL_INTERVAL_MS;
      (await retrieveBatch()).processing_status !== "ended";
      intervalMs = Math.min(intervalMs * 1.5, MAX_POLL_INTERVAL_MS)
    ) {
      await wait(intervalMs, signal);
    }
    return connection.call(
      `read the results of ${id}`,
      async (client) => {
        const results: BatchResults = new Map();
        for await (const { custom_id, result } of await client.messages.batches.results(id, params, { signal })) {
          results.set(custom_id, parseBatchResult(result));
        }
        return results;
      },
      signal,
    );
  }

  async delete(id: string): Promise<void> {
    const params = { workspace_id: this.workspaceIds.get(id) };
    await this.connection.call(`delete ${id}`, (client) => client.messages.batches.delete(id, params), this.signal);
  }
}

/** The parts of a request that the SDK sends as HTTP headers, and that therefore apply to a whole batch. */
export function getBatchHeaders({ betas, params: { workspace_id, user_profile_id } }: MessageRequest) {
  return { betas, workspace_id, user_profile_id };
}

function parseBatchResult(result: MessageBatchResult): MessageResponse | SkillkitError {
  if (result.type === "succeeded") return parseMessageResponse(result.message);
  if (result.type !== "errored") {
    return new RemoteError("batch-request", `the batch request ended with status ${result.type}`, {
      outcome: "refused",
    });
  }
  const { type, message } = result.error.error;
  const { code, help } = classifyAccountError(message, type) ?? { code: "batch-request" };
  const status = STATUS_BY_ERROR_TYPE.get(type);
  return new RemoteError(code, `the batch request failed: ${message}`, { outcome: "refused", status, help });
}
