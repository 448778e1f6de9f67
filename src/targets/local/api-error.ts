import { SkillkitError } from "../../base/error.js";
import { toSkillkitError } from "../../base/system-error.js";

const ERROR_TYPES_BY_STATUS = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  409: "conflict_error",
  413: "request_too_large",
  429: "rate_limit_error",
  500: "api_error",
  503: "api_error",
  504: "timeout_error",
  529: "overloaded_error",
} as const;

export type ApiErrorStatus = keyof typeof ERROR_TYPES_BY_STATUS;

/** An error response in the API's format. Route handlers throw it. */
export class ApiError extends Error {
  readonly status: ApiErrorStatus;
  readonly errorCode: string | undefined;
  /** Resource ids that accompany `errorCode`. */
  private readonly details: Record<string, string>;
  /** Response headers, such as `retry-after`. */
  readonly headers: Record<string, string> = {};

  constructor(status: ApiErrorStatus, message: string, errorCode?: string, details: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.errorCode = errorCode;
    this.details = details;
  }

  toResponseBody(requestId?: string) {
    const details = this.errorCode === undefined ? undefined : { error_code: this.errorCode, ...this.details };
    return {
      type: "error",
      error: { type: ERROR_TYPES_BY_STATUS[this.status], message: this.message, details },
      request_id: requestId,
    };
  }
}

/** Wraps any other error, such as a full disk or a corrupt store, in a non-retryable 500. */
export function toApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const cause = error instanceof Error && "syscall" in error ? toSkillkitError(error, undefined) : error;
  const helpSuffix = cause instanceof SkillkitError && cause.help ? `; ${cause.help}` : "";
  const apiError = new ApiError(500, `${cause instanceof Error ? cause.message : cause}${helpSuffix}`);
  apiError.headers["x-should-retry"] = "false";
  return apiError;
}
