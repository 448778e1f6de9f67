import type { Block, ModelReply } from "./model.js";

/** A response of the Messages API. */
export interface HostedMessage {
  id: string;
  type: "message";
  role: "assistant";
  model: string;
  content: Block[];
  container: object | null;
  stop_reason: string | null;
  stop_sequence: string | null;
  stop_details: null;
  usage: ModelReply["usage"] & { service_tier: "standard" | "batch" };
}

const ZERO_USAGE = { input_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 0 };

export function createMessage(id: string, model: string): HostedMessage {
  return {
    id,
    type: "message",
    role: "assistant",
    model,
    content: [],
    container: null,
    stop_reason: null,
    stop_sequence: null,
    stop_details: null,
    usage: { ...ZERO_USAGE, service_tier: "standard" },
  };
}

/** Adds one round's `usage` to `message`, and overwrites its `stop_reason` and `stop_sequence`. */
export function mergeReply(message: HostedMessage, { usage, stop_reason, stop_sequence }: ModelReply): void {
  for (const key of Object.keys(ZERO_USAGE) as (keyof typeof ZERO_USAGE)[]) message.usage[key] += usage[key];
  Object.assign(message, { stop_reason, stop_sequence });
}
