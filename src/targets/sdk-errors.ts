import { APIConnectionError, APIError, APIUserAbortError } from "@anthropic-ai/sdk/core/error";
import { WorkloadIdentityError } from "@anthropic-ai/sdk/lib/credentials/types";
import type { Redactor } from "../base/credentials.js";
import { createInterruptedError, SkillkitError } from "../base/error.js";
import type { ErrorCode } from "../base/error-codes.js";
import { type Hint, hint, suggestCommand } from "../base/hint.js";
import { CONFIG_FILE } from "../project/names.js";
import { BILLING_HELP, classifyAccountError } from "./account-errors.js";
import { ProxyRejectionError } from "./proxy-error.js";
import { RemoteError, type RequestOutcome } from "./remote-error.js";

/** Converts an SDK error to one that reads "cannot <action>: …". `hasSentRequest` is whether the SDK has ever called `fetch`. */
export function translateSdkError(
  cause: unknown,
  action: string,
  hasSentRequest: boolean,
  redact: Redactor,
): SkillkitError {
  if (cause instanceof SkillkitError) return cause;
  if (cause instanceof APIUserAbortError) return createInterruptedError();
  if (cause instanceof APIError && !(cause instanceof APIConnectionError))
    return translateApiError(cause, action, redact);
  if (cause instanceof APIConnectionError && cause.cause instanceof ProxyRejectionError) {
    const { message, help, status } = cause.cause;
    const outcome = status >= 500 ? "unknown" : "refused";
    return new RemoteError("connection", `cannot ${action}: ${message}`, { outcome, help, cause });
  }
  // An error before the first request is treated as a credential error. The SDK has no specific error class for an invalid profile, or for a key that is not a valid header value.
  if ((!hasSentRequest && !(cause instanceof APIConnectionError)) || cause instanceof WorkloadIdentityError) {
    const detail = redact(getRootCauseMessage(cause));
    const isMissing = detail.startsWith("Could not resolve authentication");
    const reason = isMissing ? "no credentials were found" : `the credentials are invalid (${detail})`;
    const help =
      cause instanceof WorkloadIdentityError
        ? "check the federation rule or the profile; an identity token can be exchanged only once, so no other program or workspace may use the same one"
        : `${isMissing ? "set" : "check"} ANTHROPIC_API_KEY or the profile, or pass --target local to work without an account`;
    return new RemoteError("credentials", `cannot ${action}: ${reason}`, { outcome: "refused", help, cause });
  }
  return new RemoteError(
    "connection",
    `cannot ${action}: the connection failed (${redact(getRootCauseMessage(cause))})`,
    {
      outcome: "unknown",
      help: "check the network, and ANTHROPIC_BASE_URL and HTTPS_PROXY if they are set; it is safe to run the command again",
      cause,
    },
  );
}

const ERRORS_BY_STATUS: Record<number, [code: ErrorCode, help: Hint]> = {
  401: [
    "credentials",
    hint`check ANTHROPIC_API_KEY, or the profile in use; ${suggestCommand("doctor")} shows which one that is`,
  ],
  402: ["billing", BILLING_HELP],
  403: ["permission", "use a credential that has access to this workspace"],
  404: ["not-found", "check that the credential is for the right workspace"],
  413: ["too-large", "exclude files with .skillignore; `skillkit pack --list` lists the bundled files"],
};

function translateApiError(error: APIError, action: string, redact: Redactor): RemoteError {
  const { status, headers } = error;
  const message = `cannot ${action}: ${error.apiMessage ? redact(error.apiMessage) : redact(error.message).slice(0, 300)}`;
  const retryAfterMs = headers && parseRetryAfterMs(headers);
  const createError = (code: ErrorCode, outcome: RequestOutcome, help: Hint) =>
    new RemoteError(code, message, {
      outcome,
      help,
      status,
      retryAfterMs,
      requestId: error.requestID ?? undefined,
      cause: error,
    });

  const accountError = classifyAccountError(message, error.type, error.errorCode);
  if (accountError) return createError(accountError.code, "refused", accountError.help);
  const shouldRetryHeader = headers?.get("x-should-retry");
  const isRetryForbidden = shouldRetryHeader === "false";
  if (status === 429 || error.type === "rate_limit_error") {
    return createError("rate-limited", isRetryForbidden ? "refused" : "throttled", "wait, then run the command again");
  }
  // An error inside a stream has no status. A 409 with no error code means that a server-side lock timed out, so it can be retried.
  const isTransient =
    status === undefined
      ? error.type !== "invalid_request_error"
      : status >= 500 || status === 408 || (status === 409 && !error.errorCode);
  if (isTransient || shouldRetryHeader === "true") {
    return createError(
      "api-unavailable",
      isRetryForbidden ? "refused" : "unknown",
      "it is safe to run the command again",
    );
  }
  if (message.includes("anthropic-workspace-id is required")) {
    const help = `set ANTHROPIC_WORKSPACE_ID, or the target's "workspaceId" in ${CONFIG_FILE}`;
    return createError("workspace-required", "refused", help);
  }
  const [code, help] = ERRORS_BY_STATUS[status ?? 400] ?? [
    "api-refused",
    "fix the error that the API reports, and try again",
  ];
  return createError(code, "refused", help);
}

function parseRetryAfterMs(headers: Headers): number | undefined {
  const header = headers.get("retry-after") ?? "";
  const candidates = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number.parseFloat(header) * 1000,
    Date.parse(header) - Date.now(),
  ];
  const delayMs = candidates.find((candidate) => !Number.isNaN(candidate));
  return delayMs === undefined ? undefined : Math.max(delayMs, 0);
}

function getRootCauseMessage(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.cause === undefined ? "" : getRootCauseMessage(error.cause)) || error.message;
}
