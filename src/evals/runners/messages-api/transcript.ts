import * as v from "valibot";
import { findLastPassage, joinOutput, type Step, type ToolStep } from "../../trace/steps.js";

/** The server tools that cannot reach the container, and so cannot use a skill. */
const EXTERNAL_SERVER_TOOL = /^(web_search|web_fetch|advisor|tool_search_tool_\w+)$/;
const EDITOR_COMMANDS = ["view", "create", "str_replace", "insert"];

const OptionalString = v.optional(v.string());

// Only the fields that are read. Other fields, and blocks of other types, are ignored.
const Block = v.object({
  type: v.string(),
  id: OptionalString,
  name: OptionalString,
  text: OptionalString,
  tool_use_id: OptionalString,
  input: v.optional(v.unknown()),
  content: v.optional(v.unknown()),
  is_error: v.nullish(v.boolean()),
});

const ToolInput = v.fallback(
  v.object({
    command: OptionalString,
    path: OptionalString,
    code: OptionalString,
    file_text: OptionalString,
    old_str: OptionalString,
    new_str: OptionalString,
  }),
  {},
);

const ToolResult = v.fallback(
  v.object({
    stdout: OptionalString,
    stderr: OptionalString,
    return_code: v.optional(v.number()),
    error_code: OptionalString,
    error_message: v.nullish(v.string()),
    file_type: OptionalString,
    num_lines: v.nullish(v.number()),
    total_lines: v.nullish(v.number()),
    lines: v.nullish(v.array(v.string())),
    skillkit_not_returned: v.optional(v.array(v.string())),
    content: v.optional(v.unknown()),
  }),
  {},
);

const OutputFiles = v.fallback(v.array(v.object({ file_id: v.string() })), []);

/** Converts the content blocks of a run's responses to steps, in order. */
export class Transcript {
  readonly steps: Step[] = [];
  /** Calls by id. Several calls may precede their results, and a result may be in the next response. */
  private readonly calls = new Map<string, ToolStep>();

  static fromResponses(responses: readonly { content: readonly unknown[] }[]): Transcript {
    const transcript = new Transcript();
    for (const block of responses.flatMap(({ content }) => content)) transcript.add(block);
    return transcript;
  }

  /** Returns the step that `block` started or completed. */
  add(block: unknown): Step | undefined {
    const parsed = v.safeParse(Block, block);
    if (!parsed.success) return undefined;
    const { type, id, name, text, tool_use_id, input, content, is_error } = parsed.output;
    if (tool_use_id !== undefined) {
      const call = this.calls.get(tool_use_id);
      // The result of a client tool is plain text.
      const result =
        typeof content === "string"
          ? { output: content, error: is_error ? "tool_error" : undefined }
          : parseToolResult(content);
      return call && Object.assign(call, result);
    }
    const call = type.endsWith("tool_use") ? parseToolCall(type, name ?? "", input) : undefined;
    if (call && id !== undefined) this.calls.set(id, call);
    const step: Step | undefined = type === "text" && text ? { kind: "text", text } : call;
    if (step) this.steps.push(step);
    return step;
  }

  /** Starts a later turn with the prompt `text`. */
  addPrompt(text: string): Step {
    const step: Step = { kind: "user", text };
    this.steps.push(step);
    return step;
  }

  get answer(): string {
    return findLastPassage(this.steps);
  }
}

function parseToolCall(blockType: string, name: string, input: unknown): ToolStep {
  const { command = "", path = "", code = "", file_text, old_str, new_str = "" } = v.parse(ToolInput, input);
  const pending = { output: "", error: "no_result", fileIds: [] };
  if (name === "bash_code_execution") return { kind: "bash", input: command, ...pending };
  if (name === "code_execution") return { kind: "code", input: code, ...pending };
  if (name === "text_editor_code_execution" && EDITOR_COMMANDS.includes(command)) {
    if (command === "view") return { kind: "view", input: path, ...pending };
    if (command === "create") return { kind: "create", input: path, change: { after: file_text ?? "" }, ...pending };
    return { kind: "edit", input: path, change: { before: old_str, after: new_str }, ...pending };
  }
  const isExternal = blockType === "tool_use" || blockType === "mcp_tool_use" || EXTERNAL_SERVER_TOOL.test(name);
  return {
    kind: "tool",
    input: `${name} ${JSON.stringify(input)}`,
    call: { name, input },
    ...pending,
    ...(!isExternal && { isUnrecognized: true }),
  };
}

function parseToolResult(raw: unknown): Omit<ToolStep, "kind" | "input"> {
  const { stdout = "", stderr = "", content, lines, file_type, ...result } = v.parse(ToolResult, raw);
  const viewedText = file_type === "text" ? String(content) : file_type && `(${file_type})`;
  return {
    output: result.error_message ?? viewedText ?? lines?.join("\n") ?? joinOutput(stdout, stderr),
    exitCode: result.return_code,
    error: result.error_code,
    fileIds: v.parse(OutputFiles, content).map(({ file_id }) => file_id),
    ...(result.skillkit_not_returned && { notReturned: result.skillkit_not_returned }),
    ...((result.num_lines ?? 0) < (result.total_lines ?? 0) && { isPartial: true }),
  };
}
