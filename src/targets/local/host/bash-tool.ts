import * as v from "valibot";
import { SkillkitError } from "../../../base/error.js";
import type { Container } from "../../../sandbox/container.js";
import type { FileStore } from "../file-store.js";
import { appendMissingDependencyNotice } from "./missing-dependency-notice.js";
import type { Block } from "./model.js";

export const BASH_TOOL = {
  name: "bash_code_execution",
  description: "Run a bash command in the container. Files persist between commands; the shell's state does not.",
  input_schema: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
};

const BashInput = v.object({ command: v.string() });

/** Runs a bash tool call, and returns the `content` of its result block. */
export async function runBashTool(
  input: unknown,
  container: Container,
  files: FileStore,
  signal: AbortSignal,
): Promise<Block> {
  if (!v.is(BashInput, input)) return createErrorResult("invalid_tool_input");
  try {
    const { stdout, stderr, exitCode, outputs, limit, missingDependency, notReturned } = await container.run(
      input.command,
      {
        signal,
      },
    );
    if (limit) return createErrorResult(limit === "time" ? "execution_time_exceeded" : "output_file_too_large");
    return {
      type: "bash_code_execution_result",
      stdout,
      stderr: appendMissingDependencyNotice(stderr, missingDependency),
      return_code: exitCode,
      // Not an API field, so it is never sent to the model. It is used to explain a failed check.
      ...(notReturned && { skillkit_not_returned: notReturned }),
      content: outputs.map(({ name, content }) => ({
        type: "bash_code_execution_output",
        file_id: files.create({ filename: name, content, downloadable: true }).id,
      })),
    };
  } catch (error) {
    if (error instanceof SkillkitError && error.code === "command-invalid")
      return createErrorResult("invalid_tool_input");
    throw error;
  }
}

function createErrorResult(code: string): Block {
  return { type: "bash_code_execution_tool_result_error", error_code: code };
}
