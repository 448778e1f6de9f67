import { setTimeout as sleep } from "node:timers/promises";
import { createInterruptedError } from "../base/error.js";
import { isOverloaded, RemoteError } from "./remote-error.js";

/** If `retry-after` exceeds this, the request fails instead of waiting. Retrying sooner than `retry-after` would be rejected again. */
const MAX_RETRY_DELAY_MS = 60_000;
const MAX_RETRIES = { throttled: 8, unknown: 3, refused: 0 };
const MAX_BACKOFF_MS = 8000;
/** Applies to an `extendedRetry` request while the API is overloaded. The delays total about three minutes. */
const EXTENDED_RETRY_LIMITS = { maxRetries: 12, maxBackoffMs: 30_000 };

export interface WaitOptions {
  /** Aborts retry delays. Requests in progress are not aborted. */
  signal?: AbortSignal;
  onWait?(message: string): void;
}

/** The retry policy. It replaces the SDK's, whose delays are silent and unbounded. */
export class Backoff {
  private readonly options: WaitOptions;
  private pausedUntil = 0;
  /** The errors whose retries are used up. Calls to `run` can be nested, and the outer call must not retry these errors again. */
  private readonly exhaustedErrors = new WeakSet<RemoteError>();

  constructor(options: WaitOptions) {
    this.options = options;
  }

  /** Calls `attempt`, and retries it after an error whose outcome is in `retryableOutcomes`. `signal` aborts the delays. */
  async run<Result>(
    retryableOutcomes: RemoteError["outcome"][],
    attempt: () => Promise<Result>,
    signal = this.options.signal,
    extendedRetry = false,
  ): Promise<Result> {
    const retryCounts = { throttled: 0, unknown: 0, refused: 0 };
    for (;;) {
      // A rate limit pauses all requests, not only the one that was throttled.
      while (this.pausedUntil > Date.now()) await wait(this.pausedUntil - Date.now(), signal);
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof RemoteError && retryableOutcomes.includes(error.outcome))) throw error;
        const defaultLimits = { maxRetries: MAX_RETRIES[error.outcome], maxBackoffMs: MAX_BACKOFF_MS };
        const limits = extendedRetry && isOverloaded(error) ? EXTENDED_RETRY_LIMITS : defaultLimits;
        if (retryCounts[error.outcome] >= limits.maxRetries) this.exhaustedErrors.add(error);
        if (this.exhaustedErrors.has(error)) throw error;
        await this.waitBeforeRetry(
          error,
          Math.min(500 * 2 ** retryCounts[error.outcome]++, limits.maxBackoffMs),
          signal,
        );
      }
    }
  }

  private async waitBeforeRetry(error: RemoteError, backoffMs: number, signal?: AbortSignal): Promise<void> {
    const delayMs = error.retryAfterMs ?? backoffMs * (1 - Math.random() / 4);
    const formattedDelay = `${Number((delayMs / 1000).toFixed(1))} s`;
    if (delayMs > MAX_RETRY_DELAY_MS) {
      const message = `${error.message}; the API requested a retry delay of ${formattedDelay}, which exceeds the maximum of 60 s`;
      throw new RemoteError(error.code, message, {
        outcome: "refused",
        help: "run it again later",
        status: error.status,
      });
    }
    if (this.pausedUntil <= Date.now()) this.options.onWait?.(`${error.message}; trying again in ${formattedDelay}`);
    if (error.outcome === "throttled") this.pausedUntil = Math.max(this.pausedUntil, Date.now() + delayMs);
    await wait(delayMs, signal);
  }
}

export async function wait(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => Promise.reject(createInterruptedError()));
}
