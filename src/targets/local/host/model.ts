import * as v from "valibot";

/** A content block. The local target reads a few fields, and passes the others through. */
export const Block = v.looseObject({ type: v.string() });
export type Block = v.InferOutput<typeof Block>;

const TokenCount = v.nullish(v.number(), 0);

export const ModelReply = v.object({
  content: v.array(Block),
  stop_reason: v.string(),
  stop_sequence: v.nullish(v.string(), null),
  usage: v.nullish(
    v.object({
      input_tokens: TokenCount,
      cache_creation_input_tokens: TokenCount,
      cache_read_input_tokens: TokenCount,
      output_tokens: TokenCount,
    }),
    {},
  ),
});
export type ModelReply = v.InferOutput<typeof ModelReply>;

/** Sends one Messages request to the model server. Rejects with an `ApiError`. */
export type ModelClient = (params: Record<string, unknown>, signal: AbortSignal) => Promise<ModelReply>;
