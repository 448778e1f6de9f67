import * as v from "valibot";
import { MAX_SKILLS_PER_REQUEST } from "../../../platform/api-limits.js";
import { getMinToolVersion, getOutputLimit } from "../../../platform/models.js";
import { ApiError } from "../api-error.js";
import { validateBody } from "../body.js";
import { Block } from "./model.js";

const Content = v.pipe(
  v.union([v.string(), v.array(Block)]),
  v.transform((content): Block[] => (typeof content === "string" ? [{ type: "text", text: content }] : content)),
);

const SkillReference = v.object({
  type: v.picklist(["custom", "anthropic"]),
  skill_id: v.string(),
  version: v.optional(v.string(), "latest"),
});

const Container = v.pipe(
  v.unknown(),
  v.transform((container) => (typeof container === "string" ? { id: container } : container)),
  v.object({
    id: v.nullish(v.string()),
    skills: v.nullish(v.pipe(v.array(SkillReference), v.maxLength(MAX_SKILLS_PER_REQUEST))),
  }),
);

const MessagesRequest = v.looseObject({
  model: v.pipe(v.string(), v.nonEmpty()),
  max_tokens: v.pipe(v.number(), v.integer(), v.minValue(1)),
  messages: v.pipe(v.array(v.object({ role: v.string(), content: Content })), v.nonEmpty()),
  system: v.optional(Content),
  tools: v.optional(v.array(v.looseObject({ type: v.nullish(v.string()) }))),
  container: v.nullish(Container),
  stream: v.optional(v.boolean()),
});

export type MessagesRequest = v.InferOutput<typeof MessagesRequest>;
export type SkillReference = v.InferOutput<typeof SkillReference>;

const CODE_EXECUTION = /^code_execution_(20250825|20260120|20260521)$/;
/** Tools that only Anthropic's servers can run. */
const SERVER_TOOL = /^(code_execution|web_search|web_fetch|tool_search|mcp_toolset)/;

/** Throws an `ApiError` for a request that the API would reject, or that needs a feature that the local target does not have. */
export function parseMessagesRequest(body: unknown): MessagesRequest {
  const request = validateBody(MessagesRequest, body);
  const { tools = [], container, mcp_servers, model, max_tokens } = request;
  const limit = getOutputLimit(model);
  if (limit !== undefined && max_tokens > limit) {
    const message = `max_tokens: ${max_tokens} > ${limit}, which is the maximum allowed number of output tokens for ${model}`;
    throw new ApiError(400, message);
  }
  const minToolVersion = getMinToolVersion(tools);
  if (tools.some((tool) => isCodeExecution(tool) && String(tool.type) < minToolVersion)) {
    throw new ApiError(400, `tools: this version of web search or web fetch needs ${minToolVersion} or later`);
  }
  const unsupportedTool = tools.find((tool) => SERVER_TOOL.test(tool.type ?? "") && !isCodeExecution(tool));
  if (unsupportedTool || mcp_servers) {
    throw new ApiError(400, `The local target is offline, and has no ${unsupportedTool?.type ?? "MCP servers"}.`);
  }
  if (container?.skills?.length && !tools.some(isCodeExecution)) {
    throw new ApiError(400, "container: skills can only be used when a code execution tool is enabled");
  }
  return request;
}

export function isCodeExecution({ type }: { type?: string | null }): boolean {
  return CODE_EXECUTION.test(type ?? "");
}
