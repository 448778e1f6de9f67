import type { MessageCreateParamsNonStreaming } from "@anthropic-ai/sdk/resources/messages/messages";
import * as v from "valibot";
import { validateResponse } from "./response.js";

export interface MessageRequest {
  params: MessageCreateParamsNonStreaming;
  betas: readonly string[];
  /** Whether to retry for several minutes if the API is overloaded. Set it on a request that continues work that has already been billed. */
  extendedRetry?: boolean;
  /** The user set `params.max_tokens`, so the model's output limit does not replace it. */
  hasExplicitMaxTokens?: boolean;
}

const TokenCount = v.nullish(v.number());

/** A Messages API response. Unknown fields are preserved for the stored transcript. */
export const MessageResponse = v.looseObject({
  content: v.array(v.unknown()),
  stop_reason: v.nullish(v.string()),
  stop_details: v.nullish(v.looseObject({ explanation: v.nullish(v.string()) })),
  container: v.nullish(v.looseObject({ id: v.string() })),
  usage: v.looseObject({
    input_tokens: TokenCount,
    cache_creation_input_tokens: TokenCount,
    cache_read_input_tokens: TokenCount,
    output_tokens: TokenCount,
    cache_creation: v.nullish(v.looseObject({ ephemeral_1h_input_tokens: TokenCount })),
    service_tier: v.nullish(v.string()),
    inference_geo: v.nullish(v.string()),
    speed: v.nullish(v.string()),
  }),
});
export type MessageResponse = v.InferOutput<typeof MessageResponse>;

export interface SendOptions {
  signal: AbortSignal;
  /** Called when the stream starts. `usage` covers only the prompt. */
  onStart?(usage: MessageResponse["usage"]): void;
  /** Called with each complete content block. */
  onBlock?(block: unknown): void;
  /** Called when a request is lost: it may have been billed, but no response arrived. */
  onRequestLost?(): void;
  /** Whether to retry a lost request. Default: true. */
  retryLostRequest?: boolean;
}

export type SendMessage = (request: MessageRequest, options: SendOptions) => Promise<MessageResponse>;

/** Whether the model stopped because it had finished its answer. */
export function isEndOfTurn({ stop_reason }: MessageResponse): boolean {
  return stop_reason === "end_turn" || stop_reason === "stop_sequence";
}

export function createBetaHeader(betas: readonly string[]): Record<string, string> {
  return betas.length > 0 ? { "anthropic-beta": betas.join(",") } : {};
}

export function parseMessageResponse(raw: unknown): MessageResponse {
  return validateResponse(MessageResponse, raw, "Messages");
}
