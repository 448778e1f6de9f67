import { estimateTokens } from "../../../skill/tokens.js";
import { isEndOfTurn, type MessageResponse } from "../../../targets/messages.js";
import { type BilledUsage, sumUsage } from "../../cost/usage.js";
import type { ModelResponse } from "../model-client.js";

/** The `stop_reason` of a response whose stream skillkit closed. It is stored, and the API never sends it. */
const STOPPED_BY_SKILLKIT = "stopped_by_skillkit";

export function toModelResponse(response: MessageResponse): ModelResponse {
  return {
    usage: toBilledUsage(response.usage),
    isUsageEstimated: response.stop_reason === STOPPED_BY_SKILLKIT,
    endsTurn: isEndOfTurn(response),
    raw: response,
  };
}

export function toBilledUsage(usage: MessageResponse["usage"]): BilledUsage {
  const tokens = sumUsage([usage]);
  return {
    tokens,
    // A stream reports cache lifetimes only at its start. Any later cache write is made by the server and lasts five minutes.
    hourCacheWriteTokens: Math.min(
      usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
      tokens.cache_creation_input_tokens,
    ),
    isBatch: usage.service_tier === "batch",
    isUsOnly: usage.inference_geo === "us",
    isFastMode: usage.speed === "fast",
  };
}

/**
 * Builds the response for a stream that was closed after `content`, with estimated usage. The estimate assumes that the
 * model reads the prompt and all earlier blocks again, uncached, after each group of tool results, including the last.
 */
export function createStoppedResponse(initialUsage: MessageResponse["usage"], content: unknown[]): MessageResponse {
  const initial = sumUsage([initialUsage]);
  let contextTokens = initial.input_tokens + initial.cache_creation_input_tokens + initial.cache_read_input_tokens;
  let input_tokens = contextTokens;
  let output_tokens = 0;
  const isToolResult = (block: unknown) => "tool_use_id" in Object(block);
  for (const [index, block] of content.entries()) {
    const blockTokens = estimateTokens(JSON.stringify(block));
    contextTokens += blockTokens;
    if (!isToolResult(block)) output_tokens += blockTokens;
    else if (!isToolResult(content[index + 1])) input_tokens += contextTokens;
  }
  const { service_tier, inference_geo, speed } = initialUsage;
  const usage = { input_tokens, output_tokens, service_tier, inference_geo, speed };
  return { content, stop_reason: STOPPED_BY_SKILLKIT, usage };
}
