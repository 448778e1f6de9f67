import type { HostedMessage } from "./message.js";
import type { Block } from "./model.js";

// Converts a message to Messages API stream events.

export interface StreamEvent extends Record<string, unknown> {
  type: string;
}

export function createStartEvent(message: HostedMessage): StreamEvent {
  return { type: "message_start", message: { ...message, content: [], container: null, stop_reason: null } };
}

/** Text, thinking and tool input are sent as deltas. A tool result is sent complete in `content_block_start`. */
export function createBlockEvents(block: Block, index: number): StreamEvent[] {
  const [start, ...deltas] = splitIntoDeltas(block);
  return [
    { type: "content_block_start", index, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

export function createEndEvents({
  stop_reason,
  stop_sequence,
  stop_details,
  container,
  usage,
}: HostedMessage): StreamEvent[] {
  const { service_tier: _, ...tokens } = usage;
  return [
    { type: "message_delta", delta: { stop_reason, stop_sequence, stop_details, container }, usage: tokens },
    { type: "message_stop" },
  ];
}

export function formatServerSentEvent(event: StreamEvent): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}

function splitIntoDeltas(block: Block): Block[] {
  const { type, text, thinking, signature = "", input = {} } = block;
  if (type === "text")
    return [
      { ...block, text: "" },
      { type: "text_delta", text },
    ];
  if (type.endsWith("tool_use")) {
    return [
      { ...block, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ];
  }
  if (type !== "thinking") return [block];
  return [
    { type, thinking: "", signature: "" },
    { type: "thinking_delta", thinking },
    { type: "signature_delta", signature },
  ];
}
