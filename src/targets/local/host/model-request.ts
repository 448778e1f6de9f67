import type { SkillVersion } from "@anthropic-ai/sdk/resources/skills/index";
import { BASH_TOOL } from "./bash-tool.js";
import { EDITOR_TOOL } from "./editor-tool.js";
import type { Block } from "./model.js";
import { isCodeExecution, type MessagesRequest } from "./request.js";

type Message = MessagesRequest["messages"][number];

const HOSTED_TOOLS = [BASH_TOOL, EDITOR_TOOL];
const RESULT_TYPES = HOSTED_TOOLS.map(({ name }) => `${name}_tool_result`);

const CONTAINER_PROMPT = [
  "You can work in an offline Linux container through your tools.",
  "Files from the user are in $INPUT_DIR.",
  "Only files at the top level of $OUTPUT_DIR reach the user; it is a new, empty folder for each command.",
].join(" ");

export function isHostedToolCall({ type, name }: Block): boolean {
  return type === "tool_use" && HOSTED_TOOLS.some((tool) => tool.name === name);
}

export interface ConversationState {
  skills: readonly SkillVersion[];
  /** File names of the uploads, by file id. */
  fileNames: ReadonlyMap<unknown, string>;
  /** The content blocks of the current response so far. */
  content: Block[];
}

/** Converts `request` for a model with no container support. The hosted tools become client tools, which the local target runs. */
export function toModelRequest(request: MessagesRequest, { skills, fileNames, content }: ConversationState) {
  const { system = [], tools = [], messages, container: _, stream: __, ...rest } = request;
  const turns: Message[] = [];
  for (const { role, content: blocks } of [...messages, { role: "assistant", content }]) {
    for (const block of blocks) {
      const blockRole = RESULT_TYPES.includes(block.type) ? "user" : role;
      if (turns.at(-1)?.role !== blockRole) turns.push({ role: blockRole, content: [] });
      turns.at(-1)?.content.push(toPlainBlock(block, fileNames));
    }
  }
  return {
    ...rest,
    system: [...system.map(({ text }) => text), CONTAINER_PROMPT, ...formatSkillsPrompt(skills)].join("\n\n"),
    tools: [...HOSTED_TOOLS, ...tools.filter((tool) => !isCodeExecution(tool))],
    messages: turns,
  };
}

function formatSkillsPrompt(skills: readonly SkillVersion[]): string[] {
  if (skills.length === 0) return [];
  const lines = skills.map(({ name, description }) => `- ${name} (/skills/${name}/SKILL.md): ${description}`);
  return [
    "These skills are installed. When one fits the task, read its SKILL.md first and follow it.",
    lines.join("\n"),
  ];
}

function toPlainBlock(block: Block, fileNames: ConversationState["fileNames"]): Block {
  const { type, id, name, input, tool_use_id, file_id } = block;
  if (type === "server_tool_use") return { type: "tool_use", id, name, input };
  if (type === "container_upload") return { type: "text", text: `Attached: $INPUT_DIR/${fileNames.get(file_id)}` };
  if (!RESULT_TYPES.includes(type)) return block;
  return { type: "tool_result", tool_use_id, ...formatToolResult({ ...Object(block.content) }) };
}

function formatToolResult(result: Record<string, unknown>): { content: string; is_error?: true } {
  const { error_code, error_message, stdout, stderr, return_code, content } = result;
  if (error_code) return { content: [error_code, error_message].filter(Boolean).join(": "), is_error: true };
  if (return_code === undefined) return { content: typeof content === "string" ? content || "(empty)" : "Done." };
  const output = [stdout, stderr, return_code !== 0 && `(exit code ${return_code})`].filter(Boolean).join("\n");
  return { content: output || "(no output)" };
}
