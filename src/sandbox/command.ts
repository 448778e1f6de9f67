import { SkillkitError } from "../base/error.js";
import { formatBytes } from "../base/format.js";
import { type ExecutionResult, KILLED_EXIT_CODE, type SandboxJob } from "./execution.js";
import { type ContainerFile, collectOutputs, listNotReturned } from "./files.js";
import { clearHookLog, readHookLog } from "./hook-log.js";
import { type ContainerLayout, createOutputDir } from "./layout.js";
import {
  DEFAULT_TIMEOUT_MS,
  hasExceededFileSizeLimit,
  MAX_COMMAND_BYTES,
  MAX_STREAM_BYTES,
  type SizeLimit,
} from "./limits.js";
import { explainMissingDependency, explainUnsupported } from "./missing-dependency.js";
import type { Sandbox } from "./sandbox.js";
import { createFailureReport, type FailureReport, type InstrumentedCommand, instrumentCommand } from "./stages.js";

export interface CommandOptions {
  timeoutMs?: number;
  /** Aborts the command. `run` then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** If true, the result includes `failedStages` and `hiddenCrash`. If false, the command is passed to bash unmodified. */
  watchPipelines?: boolean;
  /** With `watchPipelines`, stops at the first statement with an unhandled failure, and reports `stopNotice`. */
  stopOnFailure?: boolean;
}

export interface RunResult extends FailureReport {
  stdout: string;
  stderr: string;
  exitCode: number;
  /** The regular files at the top level of this command's $OUTPUT_DIR, sorted by name. */
  outputs: ContainerFile[];
  /** The paths in $OUTPUT_DIR that are not in `outputs`: symlinks, and files in subdirectories. Undefined if there are none. */
  notReturned?: string[];
  /** The limit that the command exceeded. `stdout` and `stderr` are then truncated, and `outputs` is empty. */
  limit?: "time" | "output";
  /** Which size limit was exceeded, if `limit` is "output". */
  sizeLimit?: SizeLimit;
  /** An explanation with help text, if any part of the command failed on a dependency that only the API's container has. */
  missingDependency?: string;
}

export async function runCommand(sandbox: Sandbox, job: SandboxJob, options: CommandOptions): Promise<RunResult> {
  const { layout, signal } = job;
  signal.throwIfAborted();
  validateCommand(job.command);
  const instrumented = options.watchPipelines ? instrumentCommand(job.command, options) : undefined;
  if (instrumented) validateCommand(instrumented.command);
  layout.outputDir = createOutputDir(layout.root);
  clearHookLog(layout);

  const timeoutController = new AbortController();
  const timer = setTimeout(() => timeoutController.abort(), options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const execution = await sandbox
    .run({
      command: instrumented?.command ?? job.command,
      layout,
      signal: AbortSignal.any([signal, timeoutController.signal]),
    })
    .finally(() => clearTimeout(timer));
  signal.throwIfAborted();

  const result = toRunResult(layout, execution, timeoutController.signal.aborted);
  if (execution.unsupported)
    return { ...result, missingDependency: explainUnsupported(sandbox, execution.unsupported) };
  return result.limit ? result : addHiddenFailures(result, sandbox, layout, instrumented);
}

function toRunResult(layout: ContainerLayout, execution: ExecutionResult, timedOut: boolean): RunResult {
  const stdout = execution.stdout.toString("utf8", 0, MAX_STREAM_BYTES);
  const stderr = execution.stderr.toString("utf8", 0, MAX_STREAM_BYTES);
  if (execution.overflowed)
    return { stdout, stderr, exitCode: KILLED_EXIT_CODE, outputs: [], limit: "output", sizeLimit: "stream" };
  if (timedOut) return { stdout, stderr, exitCode: KILLED_EXIT_CODE, outputs: [], limit: "time" };
  const { exitCode } = execution;
  if (hasExceededFileSizeLimit(exitCode, stderr))
    return { stdout, stderr, exitCode, outputs: [], limit: "output", sizeLimit: "file" };
  const outputs = collectOutputs(layout);
  if (!outputs) return { stdout, stderr, exitCode, outputs: [], limit: "output", sizeLimit: "output-directory" };
  const notReturned = listNotReturned(layout);
  return { stdout, stderr, exitCode, outputs, ...(notReturned.length > 0 && { notReturned }) };
}

function addHiddenFailures(
  result: RunResult,
  sandbox: Sandbox,
  layout: ContainerLayout,
  instrumented?: InstrumentedCommand,
): RunResult {
  const { stdout, stderr, exitCode } = result;
  const logEntries = readHookLog(layout);
  const report = instrumented && createFailureReport(instrumented, logEntries, exitCode);
  const hasFailed = exitCode !== 0 || report?.failedStages !== undefined;
  const errorOutput = [...logEntries.map(({ text }) => text), ...(hasFailed ? [stdout, stderr] : [])].join("\n");
  const missingDependency = explainMissingDependency(sandbox, { errors: errorOutput, stderr });
  return { ...result, ...(missingDependency && { missingDependency }), ...report };
}

function validateCommand(command: string): void {
  if (command.includes("\0")) throw new SkillkitError("command-invalid", "the command contains a NUL character");
  if (Buffer.byteLength(command) <= MAX_COMMAND_BYTES) return;
  throw new SkillkitError("command-invalid", `the command exceeds the limit of ${formatBytes(MAX_COMMAND_BYTES)}`, {
    help: "put the command in a script file, and run that file",
  });
}
