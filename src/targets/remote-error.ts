import { SkillkitError } from "../base/error.js";
import type { ErrorCode } from "../base/error-codes.js";
import type { Hint } from "../base/hint.js";

/**
 * The outcome of a failed request. `refused`: it had no effect, and is not retryable. `throttled`: it had no effect, and is
 * retryable after a delay. `unknown`: it may have taken effect.
 */
export type RequestOutcome = "refused" | "throttled" | "unknown";

/** The HTTP status of `overloaded_error`: the API did not start processing the request. */
export const OVERLOADED_STATUS = 529;

interface RemoteErrorDetails {
  outcome: RequestOutcome;
  help?: Hint;
  status?: number;
  requestId?: string;
  retryAfterMs?: number;
  cause?: unknown;
}

export class RemoteError extends SkillkitError {
  readonly outcome: RequestOutcome;
  readonly status: number | undefined;

  readonly retryAfterMs: number | undefined;
  private readonly messageWithoutRequestId: string;

  constructor(code: ErrorCode, message: string, details: RemoteErrorDetails) {
    super(code, details.requestId ? `${message} (request ${details.requestId})` : message, details);
    this.outcome = details.outcome;
    this.status = details.status;

    this.retryAfterMs = details.retryAfterMs;
    this.messageWithoutRequestId = message;
  }

  /** Returns a copy of this error with a different `help` or `outcome`. */
  withOverrides(overrides: Partial<Pick<RemoteErrorDetails, "help" | "outcome">>): RemoteError {
    const { outcome, hint: help, status, requestId, retryAfterMs, cause } = this;
    const details = { outcome, help, status, requestId, retryAfterMs, cause, ...overrides };
    return new RemoteError(this.code, this.messageWithoutRequestId, details);
  }
}

/** Also checks the error type, because an error inside a stream has no status. */
export function isOverloaded({ status, cause }: RemoteError): boolean {
  return status === OVERLOADED_STATUS || Object(cause).type === "overloaded_error";
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof RemoteError && error.status === status;
}

/** Resolves to undefined if `request` fails with the HTTP status `status`. */
export function ignoreStatus<Result>(status: number, request: Promise<Result>): Promise<Result | undefined> {
  return request.catch((error) => (hasStatus(error, status) ? undefined : Promise.reject(error)));
}
