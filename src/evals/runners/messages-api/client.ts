import type { ContentBlockParam } from "@anthropic-ai/sdk/resources/messages/messages";
import * as v from "valibot";
import type { SkillkitError } from "../../../base/error.js";
import { getDefaultMaxTokens } from "../../../platform/models.js";
import type { MessageRequest, MessageResponse } from "../../../targets/messages.js";
import { hasStatus, isOverloaded, RemoteError } from "../../../targets/remote-error.js";
import type { Attachment, ModelClient, ModelQuery, ModelReply, ModelResponse } from "../model-client.js";
import { createTimeoutError } from "../run-record.js";
import { isInvalidRequest } from "./conversation.js";
import { addAccountFields } from "./request.js";
import { toModelResponse } from "./response.js";
import { Transcript } from "./transcript.js";
import { type MessageRoute, MessageTransport } from "./transport.js";

const MAX_SCHEMA_RETRIES = 2;
/** Only a request in a batch is retried here. A streamed request is already retried by `streamMessage`. */
const MAX_BATCH_RETRIES = 2;

export class MessagesApiClient implements ModelClient {
  private readonly route: MessageRoute;

  constructor(route: MessageRoute) {
    this.route = route;
  }

  async ask(query: ModelQuery, signal: AbortSignal): Promise<ModelReply> {
    const transport = new MessageTransport(this.route, signal);
    if (query.timeoutMs !== undefined) transport.setDeadline(query.timeoutMs, createTimeoutError(query.timeoutMs));
    const responses: ModelResponse[] = [];
    const outcome = await sendWithRetries(transport, buildQueryRequest(query), responses)
      .then(readAnswer, (cause) => {
        const error = transport.translateError(cause);
        return { error, rejectedAttachments: findRejectedAttachments(query.attachments ?? [], error) };
      })
      .finally(() => transport.clearDeadline());
    return { ...outcome, responses, usageIncomplete: transport.usageIncomplete };
  }
}

/** Returns the last response, and appends every billed one to `responses`. */
async function sendWithRetries(transport: MessageTransport, request: MessageRequest, responses: ModelResponse[]) {
  for (let batchRetryCount = 0; ; ) {
    try {
      const response = await transport.send(request);
      responses.push(toModelResponse(response));
      if (response.stop_reason !== "schema_enforcement_failed" || responses.length > MAX_SCHEMA_RETRIES)
        return response;
    } catch (error) {
      const isRetryable = error instanceof RemoteError && error.code === "batch-request" && isOverloaded(error);
      if (!isRetryable || batchRetryCount++ === MAX_BATCH_RETRIES) throw error;
    }
  }
}

function buildQueryRequest(query: ModelQuery): MessageRequest {
  const { model, system, text, attachments = [], schema, settings, extendedRetry } = query;
  const params: MessageRequest["params"] = {
    model,
    max_tokens: getDefaultMaxTokens(model),
    system,
    messages: [{ role: "user", content: [{ type: "text", text }, ...attachments.map(toContentBlock)] }],
    output_config: { format: { type: "json_schema", schema: { ...schema } } },
  };
  return addAccountFields({ params, betas: [], extendedRetry }, settings);
}

function toContentBlock({ format, content }: Attachment): ContentBlockParam {
  const source = { type: "base64", data: content.toString("base64") } as const;
  return format === "pdf"
    ? { type: "document", source: { ...source, media_type: "application/pdf" } }
    : { type: "image", source: { ...source, media_type: `image/${format}` } };
}

function readAnswer(response: MessageResponse): Pick<ModelReply, "json" | "stopReason"> {
  const transcript = new Transcript();
  for (const block of response.content) transcript.add(block);
  // A local model that ignores the output format often puts its JSON in a code fence.
  const text = transcript.answer.trim().replace(/^```\w*|```$/g, "");
  const { success, output } = v.safeParse(v.pipe(v.string(), v.parseJson()), text);
  return {
    json: success ? output : undefined,
    stopReason: response.stop_reason === "end_turn" ? undefined : String(response.stop_reason),
  };
}

/** Returns the attachment whose index the API's `error` names, or all `attachments` if it names none. Empty for unrelated errors. */
function findRejectedAttachments(attachments: readonly Attachment[], error: SkillkitError): readonly Attachment[] {
  if (!isInvalidRequest(error) && !hasStatus(error, 413)) return [];
  // Content block 0 is the text, so block N is attachment N - 1.
  const attachment = attachments[Number(/\bcontent\.(\d+)\./.exec(error.message)?.[1]) - 1];
  return attachment ? [attachment] : attachments;
}
