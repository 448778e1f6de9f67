import type Anthropic from "@anthropic-ai/sdk";
import type { Hint } from "../base/hint.js";
import { findClosestMatch } from "../base/suggest.js";
import { PRICED_MODELS } from "../platform/prices.js";
import type { Connection } from "./connection.js";
import {
  createBetaHeader,
  type MessageRequest,
  type MessageResponse,
  parseMessageResponse,
  type SendOptions,
} from "./messages.js";
import { wasNeverSent } from "./never-sent.js";
import { RemoteError } from "./remote-error.js";

/** The largest delay that `setTimeout` accepts, which in effect disables the SDK's timeout. The caller's `signal` enforces the actual timeout. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** A gateway returns these when it forwarded the request and received no response. */
const GATEWAY_ERROR_STATUSES = [502, 504];

/** Streams one response. An error after the first content block is not retried, because commands have run and tokens are billed. */
export async function streamMessage(
  connection: Connection,
  request: MessageRequest,
  options: SendOptions,
): Promise<MessageResponse> {
  const { signal, onRequestLost, retryLostRequest = true } = options;
  const { model } = request.params;
  const limitedRequest = await connection.models.applyOutputLimit(request, signal);
  const sendAttempt = () =>
    connection
      .callOnce(`get an answer from ${model}`, (client) => readMessageStream(client, limitedRequest, options), signal)
      .catch((error) => {
        if (!(error instanceof RemoteError)) throw error;
        if (isUnknownModel(error)) throw toNonRetryableError(error, formatUnknownModelHelp(model));
        if (!isLostRequest(error)) throw error;
        onRequestLost?.();
        throw retryLostRequest ? error : toNonRetryableError(error, error.hint);
      });
  return parseMessageResponse(await connection.backoff.run(["unknown"], sendAttempt, signal, request.extendedRetry));
}

/** Whether the API may have processed and billed a request whose response did not arrive. */
export function isLostRequest(error: RemoteError): boolean {
  if (error.code === "connection") return !wasNeverSent(error);
  // An error inside a stream has no status.
  const hasNoResponse = error.status === undefined || GATEWAY_ERROR_STATUSES.includes(error.status);
  return error.code === "cut-off" || (error.code === "api-unavailable" && hasNoResponse);
}

function readMessageStream(
  client: Anthropic,
  { params, betas }: MessageRequest,
  { signal, onStart, onBlock }: SendOptions,
) {
  let hasStarted = false;
  const events = client.messages.stream(params, { signal, timeout: NO_TIMEOUT_MS, headers: createBetaHeader(betas) });
  events.on("streamEvent", (event) => {
    if (event.type === "message_start") onStart?.(parseMessageResponse(event.message).usage);
    hasStarted ||= event.type === "content_block_start";
  });
  events.on("contentBlock", (block) => onBlock?.(block));
  return events
    .finalMessage()
    .catch((error) => Promise.reject(hasStarted && !signal.aborted ? createStreamInterruptedError(error) : error));
}

/** Whether a 404 means that the model does not exist. The model is the only id that the user supplies, so it is assumed to be the cause unless `message` names a file, skill or container. */
function isUnknownModel({ status, message }: RemoteError): boolean {
  return status === 404 && !/\b(file|skill|container)/i.test(message);
}

function formatUnknownModelHelp(model: string): string {
  const closestModel = findClosestMatch(
    model,
    PRICED_MODELS.filter((pricedModel) => pricedModel !== model),
    3,
  );
  const suggestion = closestModel ? ` (did you mean "${closestModel}"?)` : "";
  return `the API has no model "${model}" for this credential${suggestion}; check --model, "model" and "judgeModel"`;
}

function toNonRetryableError({ code, message, status, cause }: RemoteError, help: Hint | undefined): RemoteError {
  return new RemoteError(code, message, { outcome: "refused", status, help, cause });
}

function createStreamInterruptedError(cause: Error & { apiMessage?: string }): RemoteError {
  return new RemoteError("cut-off", `the response stream was interrupted: ${cause.apiMessage ?? cause.message}`, {
    outcome: "refused",
    help: "run the case again",
    cause,
  });
}
