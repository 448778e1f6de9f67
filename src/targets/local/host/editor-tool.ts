import { structuredPatch } from "diff";
import * as v from "valibot";
import { SkillkitError } from "../../../base/error.js";
import { decodeText } from "../../../base/text.js";
import type { Container } from "../../../sandbox/container.js";
import type { Block } from "./model.js";

const STRING_SCHEMA = { type: "string" };

export const EDITOR_TOOL = {
  name: "text_editor_code_execution",
  description: "View a text file, create one from file_text, or replace old_str with new_str where it appears once.",
  input_schema: {
    type: "object",
    properties: {
      command: { type: "string", enum: ["view", "create", "str_replace"] },
      path: STRING_SCHEMA,
      view_range: { type: "array", items: { type: "integer" }, description: "The first and last line to view." },
      file_text: STRING_SCHEMA,
      old_str: STRING_SCHEMA,
      new_str: STRING_SCHEMA,
    },
    required: ["command", "path"],
  },
};

const EditorInput = v.variant("command", [
  v.object({ command: v.literal("view"), path: v.string(), view_range: v.nullish(v.tuple([v.number(), v.number()])) }),
  v.object({ command: v.literal("create"), path: v.string(), file_text: v.string() }),
  v.object({
    command: v.literal("str_replace"),
    path: v.string(),
    old_str: v.string(),
    new_str: v.optional(v.string(), ""),
  }),
]);

const MAX_VIEW_CHARACTERS = 1_000_000;
const TOOL_ERROR_CODES = new Map([
  ["file-not-found", "file_not_found"],
  ["file-refused", "invalid_tool_input"],
]);

/** Runs a text editor tool call, and returns the `content` of its result block. */
export async function runEditorTool(rawInput: unknown, container: Container): Promise<Block> {
  const parsed = v.safeParse(EditorInput, rawInput);
  if (!parsed.success)
    return createErrorResult("invalid_tool_input", `${v.getDotPath(parsed.issues[0])} is missing or wrong`);
  const input = parsed.output;
  try {
    if (input.command === "create") {
      const { replaced } = await container.writeFile(input.path, input.file_text);
      return { type: "text_editor_code_execution_create_result", is_file_update: replaced };
    }
    const content = decodeText(await container.readFile(input.path));
    if (content === undefined)
      return createErrorResult("invalid_tool_input", "The local target's editor opens text files only");
    if (input.command === "view") return createViewResult(content, input.view_range ?? [1, -1]);

    const parts = content.split(input.old_str);
    if (parts.length !== 2)
      return createErrorResult("invalid_tool_input", `old_str appears ${parts.length - 1} times, not once`);
    const editedContent = parts.join(input.new_str);
    await container.writeFile(input.path, editedContent);
    return createEditResult(content, editedContent);
  } catch (error) {
    const code = error instanceof SkillkitError && TOOL_ERROR_CODES.get(error.code);
    if (code) return createErrorResult(code, error.message);
    throw error;
  }
}

function createViewResult(content: string, [firstLine, lastLine]: [number, number]): Block {
  const lines = content.replace(/\n$/, "").split("\n");
  const start = Math.max(firstLine, 1);
  const selectedLines = lines.slice(start - 1, lastLine < 0 ? undefined : lastLine);
  const selectedText = selectedLines.join("\n");
  if (selectedText.length > MAX_VIEW_CHARACTERS)
    return createErrorResult("invalid_tool_input", "That is too long; give a view_range");
  return {
    type: "text_editor_code_execution_view_result",
    file_type: "text",
    content: selectedText,
    num_lines: selectedLines.length,
    start_line: start,
    total_lines: lines.length,
  };
}

function createEditResult(before: string, after: string): Block {
  const hunks = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: 2000 })?.hunks ?? [];
  return {
    type: "text_editor_code_execution_str_replace_result",
    old_start: hunks[0]?.oldStart ?? null,
    old_lines: hunks[0]?.oldLines ?? null,
    new_start: hunks[0]?.newStart ?? null,
    new_lines: hunks[0]?.newLines ?? null,
    lines: hunks.flatMap(({ lines }) => lines),
  };
}

function createErrorResult(code: string, message: string): Block {
  return { type: "text_editor_code_execution_tool_result_error", error_code: code, error_message: message };
}
