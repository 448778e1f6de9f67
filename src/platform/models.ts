// Static data about models and tool versions, available without an API request.

/** The maximum output tokens of one response. The first matching pattern applies. */
const OUTPUT_LIMITS: [modelPattern: RegExp, maxTokens: number][] = [
  [/^claude-(haiku|sonnet|opus)-4-5(-\d{8})?$/, 64_000],
  [/^claude-(sonnet|opus|fable|mythos)-(4-[6-9]|5(-\d)?)(-\d{8})?$/, 128_000],
];

/** The cheapest model that Anthropic's documentation lists as supporting code execution. For newer models, only the Models API reports that support. */
export const CHEAPEST_DOCUMENTED_MODEL = "claude-haiku-4-5";

export const FIRST_TOOL_VERSION = "code_execution_20250825";
const PROGRAMMATIC_TOOL_VERSION = "code_execution_20260120";
/** From this version on, web search and web fetch run inside the code execution tool. */
const FIRST_FILTERING_WEB_TOOL = "20260209";

/** Returns undefined for an unknown `model`. */
export function getOutputLimit(model: string): number | undefined {
  return OUTPUT_LIMITS.find(([modelPattern]) => modelPattern.test(model))?.[1];
}

/**
 * Returns the default `max_tokens`, which is the model's output limit: thinking counts toward `max_tokens`, and unused tokens
 * are not billed. A Claude model that is too new for `OUTPUT_LIMITS` gets 64,000, the lowest limit in that table. Any other
 * model gets 16,000, because other servers reject a value above their context size.
 */
export function getDefaultMaxTokens(model: string): number {
  return getOutputLimit(model) ?? (/^claude-[a-z]+-[5-9]/.test(model) ? 64_000 : 16_000);
}

/** Returns the oldest version of the code execution tool that the API accepts together with `tools`. */
export function getMinToolVersion(tools: readonly unknown[]): string {
  const needsProgrammaticVersion = tools.some((tool) => {
    const version = /^web_(?:search|fetch)_(\d{8})$/.exec(String(Object(tool).type))?.[1];
    return version !== undefined && version >= FIRST_FILTERING_WEB_TOOL;
  });
  return needsProgrammaticVersion ? PROGRAMMATIC_TOOL_VERSION : FIRST_TOOL_VERSION;
}

/** Adds the tool's name to a `toolVersion` that is only a date. */
export function expandToolVersion(toolVersion: string): string {
  return toolVersion.replace(/^(?=\d)/, "code_execution_");
}

/** Whether the API reserves the tool name `name` for code execution. */
export function isReservedToolName(name: string): boolean {
  return /^(bash_|text_editor_)?code_execution$/.test(name);
}
