import type { SkillkitError } from "../../../base/error.js";
import { toSkillkitError } from "../../../base/system-error.js";
import type { MessageRequest, MessageResponse, SendMessage } from "../../../targets/messages.js";
import { RemoteError } from "../../../targets/remote-error.js";
import { isLostRequest } from "../../../targets/stream.js";
import type { CostMeter } from "../../cost/budget.js";
import { createStoppedResponse, toBilledUsage } from "./response.js";

/** How a run's requests are sent, and the meter that counts their cost. */
export interface MessageRoute {
  send: SendMessage;
  /** If true, `setDeadline` has no effect: only the API's 24-hour limit applies to a batch. */
  isBatch: boolean;
  meter: CostMeter;
  /** The directory that paths in error messages are relative to. */
  cwd: string;
}

/** Sends requests along a route, counts their cost and enforces a deadline. */
export class MessageTransport {
  /** Aborted by the caller's signal or by the deadline. */
  readonly signal: AbortSignal;
  /** A response was lost before its usage was reported. */
  usageIncomplete = false;
  private readonly route: MessageRoute;
  private readonly callerSignal: AbortSignal;
  private readonly deadline = new AbortController();
  private timer: NodeJS.Timeout | undefined;

  constructor(route: MessageRoute, signal: AbortSignal) {
    this.route = route;
    this.callerSignal = signal;
    this.signal = AbortSignal.any([signal, this.deadline.signal]);
  }

  /** Aborts `signal` with `error` after `timeoutMs`. Replaces any earlier deadline. */
  setDeadline(timeoutMs: number, error: SkillkitError): void {
    this.clearDeadline();
    if (!this.route.isBatch) this.timer = setTimeout(() => this.deadline.abort(error), timeoutMs);
  }

  clearDeadline(): void {
    clearTimeout(this.timer);
  }

  /** Sends `request`. If `onBlock` returns true, the stream is closed and the response's usage is estimated. */
  async send(request: MessageRequest, onBlock?: (block: unknown) => boolean): Promise<MessageResponse> {
    const { meter } = this.route;
    const { model } = request.params;
    meter.assertCanSend();
    const earlyStop = new AbortController();
    const blocks: unknown[] = [];
    let initialUsage: MessageResponse["usage"] | undefined;
    const recordLostRequest = () => {
      this.usageIncomplete = true;
      meter.addLostRequest(model, initialUsage && toBilledUsage(createStoppedResponse(initialUsage, blocks).usage));
      // An abort by the caller does not mark the cost unknown. `watch` aborts a run on each save, and later runs must start.
      if (!this.callerSignal.aborted) meter.markCostUnknown();
    };
    const response = await this.route
      .send(request, {
        signal: AbortSignal.any([this.signal, earlyStop.signal]),
        onStart(usage) {
          initialUsage = usage;
        },
        onBlock(block) {
          blocks.push(block);
          if (onBlock?.(block)) earlyStop.abort();
        },
        onRequestLost: recordLostRequest,
      })
      .catch((error) => {
        if (earlyStop.signal.aborted) return createStoppedResponse(initialUsage ?? {}, blocks);
        if (this.signal.aborted) recordLostRequest();
        // A batch does not call `onRequestLost`.
        else if (error instanceof RemoteError && isLostRequest(error)) this.usageIncomplete = true;
        throw this.translateError(error);
      });
    meter.addResponse(model, toBilledUsage(response.usage));
    return response;
  }

  /** Converts `error` to a `SkillkitError`. After the deadline, returns the deadline's error, because the abort caused `error`. */
  translateError(error: unknown): SkillkitError {
    const { aborted, reason } = this.deadline.signal;
    return aborted ? reason : toSkillkitError(error, this.route.cwd);
  }
}
