import { SkillkitError } from "../base/error.js";
import { toSkillkitError } from "../base/system-error.js";
import { OperationError, type Result, reportError } from "../operations/result.js";
import { COMMAND_NAMES, loadCommand } from "./catalog.js";
import { createCliContext } from "./context.js";
import { type ParsedCommand, parseCommandLine } from "./parse.js";
import { Terminal } from "./terminal.js";
import { setRedactedCredentials } from "./text.js";

/** Runs one command line and returns its exit code. */
export async function runProgram(argv: string[]): Promise<number> {
  setRedactedCredentials(process.env);
  // Until `argv` is parsed, `--json` is detected heuristically, so that a parse error is reported in the right format.
  let terminal = new Terminal(argv.includes("--json"));
  let command: ParsedCommand | undefined;
  try {
    command = await parseCommandLine(argv);
    if (!command) return 0;
    const { definition, args, flags } = command;
    terminal = new Terminal(flags.json || (definition.requestsJson?.(flags) ?? false));
    const invocation = {
      args,
      flags,
      terminal,
      catalog: { names: COMMAND_NAMES, load: loadCommand },
      context: createCliContext(terminal, definition.shutdownMessage),
    };
    const result = await definition.run(invocation);
    terminal.showProgress("");
    await definition.show(result, invocation);
    if (terminal.json && !definition.streamsEvents) terminal.printJson(result, 2);
    if (!result.error) return 0;
    return definition.checkFailureCodes?.includes(result.error.code) ? 1 : 2;
  } catch (error) {
    const { ok, ...fields } = toErrorResult(error);
    terminal.showProgress("");
    terminal.printError(fields.error);
    if (terminal.json && command?.definition.streamsEvents) terminal.printJson({ event: "error", ...fields });
    else if (terminal.json) terminal.printJson({ ok, ...fields }, 2);
    return 2;
  }
}

function toErrorResult(error: unknown): Result<object> {
  if (error instanceof OperationError) return error.result;
  return { ok: false, error: reportError(normalizeError(error), process.cwd()) };
}

function normalizeError(error: unknown): SkillkitError {
  try {
    return toSkillkitError(error, process.cwd());
  } catch {
    const stack = error instanceof Error ? error.stack : undefined;
    return new SkillkitError("internal", stack ?? String(error), {
      help: "this is a bug in skillkit; please report it",
    });
  }
}
