import type { SkillParams, ToolResultBlockParam } from "@anthropic-ai/sdk/resources/messages/messages";
import * as v from "valibot";
import type { ProcessEnv } from "../../../base/context.js";
import { SkillkitError } from "../../../base/error.js";
import type { RunSettings } from "../../../project/test-config.js";
import type { MessageRequest, MessageResponse } from "../../../targets/messages.js";
import { findMismatch } from "../../grading/checks/subset.js";
import type { RunRequest } from "../../planning/plan.js";
import type { SkillContent } from "../../planning/skill-content.js";

/** Sent even if the case checks no file, so that editing the checks does not change the request and invalidate a recording. */
const OUTPUT_INSTRUCTION = "Copy any file that you make for the user to the top level of $OUTPUT_DIR.";

/** The request fields that decide in which region and for which account a request is served. */
const ACCOUNT_FIELDS = ["inference_geo", "service_tier", "metadata", "user_profile_id", "workspace_id"];

const ToolCall = v.object({ type: v.literal("tool_use"), id: v.string(), name: v.string(), input: v.unknown() });

/** Returns the entries of `container.skills`. Uploads a draft for each of `contents` that is unpublished. */
export function resolveSkillParams(contents: readonly SkillContent[]): Promise<SkillParams[]> {
  return Promise.all(
    contents.map(async ({ getReference }) => {
      const { type, skillId, version } = await getReference();
      return { type, skill_id: skillId, version };
    }),
  );
}

/** Builds the first request of a prompt run. `fileIds` are the ids of its uploaded fixtures. */
export function buildPromptRequest(
  { case: { input, settings }, setup }: RunRequest,
  skills: SkillParams[],
  fileIds: string[],
  processEnv: ProcessEnv,
): MessageRequest {
  const { tools = [], mcp_servers, ...extraFields } = settings.request ?? {};
  const uploads = fileIds.map((file_id) => ({ type: "container_upload", file_id }));
  const params = {
    // Without caching, every server tool call is billed for the whole conversation at the full input price.
    cache_control: { type: "ephemeral" },
    ...extraFields,
    mcp_servers: Array.isArray(mcp_servers)
      ? mcp_servers.map((server) => resolveMcpToken(server, processEnv))
      : mcp_servers,
    model: setup.model,
    max_tokens: setup.maxTokens,
    system: [settings.system, OUTPUT_INSTRUCTION].filter(Boolean).join("\n\n"),
    ...(skills.length > 0 && { container: { skills } }),
    tools: [{ type: setup.toolVersion, name: "code_execution" }, ...buildToolDefinitions(settings), ...[tools].flat()],
    messages: [{ role: "user", content: [{ type: "text", text: input }, ...uploads] }],
  };
  return {
    // The user's fields and tool versions may be newer than the SDK's types, so only the API validates them.
    params: params as MessageRequest["params"],
    betas: settings.betas ?? [],
    hasExplicitMaxTokens: settings.maxTokens !== undefined,
  };
}

/** Copies the `ACCOUNT_FIELDS` of a case's settings to a request that contains the case's data, such as the judge's. */
export function addAccountFields({ params, ...rest }: MessageRequest, { request = {} }: RunSettings): MessageRequest {
  const fields = Object.entries(request).filter(([name]) => ACCOUNT_FIELDS.includes(name));
  return { params: { ...params, ...Object.fromEntries(fields) }, ...rest };
}

/** Returns the mocked results of the client tool calls in `response`, or undefined unless `tools` mocks all of them. */
export function buildToolResults(
  { tools = {} }: RunSettings,
  response: MessageResponse,
): ToolResultBlockParam[] | undefined {
  const calls = response.stop_reason === "tool_use" ? response.content.filter((block) => v.is(ToolCall, block)) : [];
  const results = calls.flatMap(({ id, name, input }): ToolResultBlockParam[] => {
    const tool = Object.hasOwn(tools, name) ? tools[name] : undefined;
    if (!tool) return [];
    const { returns, error } = tool.when?.find((answer) => !findMismatch(answer.input, input)) ?? tool;
    const content = error ?? (typeof returns === "string" ? returns : JSON.stringify(returns));
    return [{ type: "tool_result", tool_use_id: id, content, ...(error !== undefined && { is_error: true }) }];
  });
  return results.length > 0 && results.length === calls.length ? results : undefined;
}

function buildToolDefinitions({ tools = {} }: RunSettings): object[] {
  return Object.entries(tools).map(([name, { description, input_schema }]) => ({
    name,
    description,
    input_schema: { type: "object", ...input_schema },
  }));
}

/**
 * Replaces an `authorization_token` of the form `$SKILLKIT_MCP_*` with the value of that environment variable. Only this
 * prefix is expanded, so that a cloned project cannot send any other variable to a server.
 */
function resolveMcpToken(server: { authorization_token?: unknown } | null, processEnv: ProcessEnv): unknown {
  const variable = /^\$(SKILLKIT_MCP_\w+)$/.exec(String(server?.authorization_token))?.[1];
  if (variable === undefined) return server;
  const token = processEnv[variable];
  if (token) return { ...server, authorization_token: token };
  throw new SkillkitError("mcp-token", `${variable} is not set`, { help: "set it to the MCP server's token" });
}
