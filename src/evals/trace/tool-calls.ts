import { ContainerDisk, type InputTexts, type Mounts } from "./disk.js";
import { type CompletedTrace, exploreTraces, filterConsistentTraces } from "./explore.js";
import { runCode } from "./programs/scripts.js";
import { INTERPRETER } from "./shell/interpreter.js";
import { createShell, runInSubshell } from "./shell/state.js";
import type { ToolStep } from "./steps.js";
import { Trace } from "./trace.js";
import { createDerivedText, OUTPUT_DIRECTORY, resolvePath, START_DIRECTORY, UNKNOWN } from "./unknown.js";

/** Variables that a container has before any command sets them. */
const PREDEFINED_VARIABLE = /^(\w*PATH|HOME|USER|SHELL|LANG|TZ|TMPDIR|INPUT_DIR|OUTPUT_DIR|IFS)$/;

/** A tool call with each of its possible execution paths, one of which is the real one. */
export interface TracedCall {
  step: ToolStep;
  traces: Trace[];
}

/** Traces `steps` in order, because each call can depend on the files and working directory that earlier calls left. */
export function traceCalls(steps: readonly ToolStep[], mounts: Mounts, inputs: InputTexts): TracedCall[] {
  const session: SessionState = {
    disk: new ContainerDisk(mounts, inputs),
    lastDirectory: START_DIRECTORY,
    assignedVariables: new Set(),
  };
  return steps.map((step) => {
    const isCommand = (step.kind === "bash" || step.kind === "code") && step.error !== "invalid_tool_input";
    return { step, traces: isCommand ? traceCommand(step, session) : [traceEditor(step, session.disk)] };
  });
}

/** The state that persists between tool calls. */
interface SessionState {
  disk: ContainerDisk;
  lastDirectory: string;
  /** The shell variables that earlier calls assigned. */
  assignedVariables: Set<string>;
}

function traceCommand(step: ToolStep, session: SessionState): Trace[] {
  // Each call has a new $OUTPUT_DIR.
  session.disk.invalidate(OUTPUT_DIRECTORY);
  const variableNames = (step.input.match(/\b\w+(?==)/g) ?? []).filter((name) => !PREDEFINED_VARIABLE.test(name));
  const unsetVariables = variableNames.filter((name) => !session.assignedVariables.has(name));
  for (const name of variableNames) session.assignedVariables.add(name);

  const exploreCommand = (followsScripts: boolean) =>
    exploreTraces(step, session.disk, followsScripts, (trace) =>
      interpretCall(step, trace, session.lastDirectory, unsetVariables),
    );
  // Retry without tracing script code, so that detecting a start does not depend on interpreting the script correctly.
  let completedTraces = exploreCommand(true);
  if (!completedTraces || (!step.error && filterConsistentTraces(completedTraces, step).length === 0))
    completedTraces = exploreCommand(false);
  const [first, ...others] = filterConsistentTraces(completedTraces ?? [], step);
  if (!first) {
    session.disk = ContainerDisk.merge([session.disk, ...(completedTraces ?? []).map(({ trace }) => trace.disk)]);
    session.disk.mayContainCopies = true;
    session.disk.hasUnknownFiles = true;
    return [createFallbackTrace(step, session.disk, completedTraces)];
  }
  // The call's exit code resolves the last program's unknown status.
  for (const { status } of [first, ...others]) if (typeof status !== "number") status.isSuccess = step.exitCode === 0;
  session.disk = ContainerDisk.merge([first.trace.disk, ...others.map(({ trace }) => trace.disk)]);
  session.lastDirectory = [first, ...others].find(({ cwd }) => cwd !== START_DIRECTORY)?.cwd ?? START_DIRECTORY;
  return [first, ...others].map(({ trace }) => trace);
}

/** `unsetVariables` are the variables that this command assigns and no earlier call did, so they start out empty. */
function interpretCall(
  { kind, input }: ToolStep,
  trace: Trace,
  lastDirectory: string,
  unsetVariables: string[],
): CompletedTrace {
  // Whether the working directory persists between calls is not documented, so both cases are explored.
  let cwd = lastDirectory !== START_DIRECTORY && trace.choose() ? lastDirectory : START_DIRECTORY;
  const status = runInSubshell(createShell(INTERPRETER, trace, cwd), {}, (shell) => {
    for (const name of unsetVariables) shell.variables.set(name, []);
    try {
      return kind === "bash"
        ? INTERPRETER.source(input, shell)
        : runCode({ language: "python", args: [] }, input, shell);
    } finally {
      cwd = shell.cwd;
    }
  });
  return { trace, status, cwd };
}

/** For a call with no consistent trace: any script that it names, or that a rejected trace started, may have started. */
function createFallbackTrace(
  step: ToolStep,
  disk: ContainerDisk,
  completedTraces: CompletedTrace[] | undefined,
): Trace {
  const trace = new Trace(disk, step.output);
  const mismatchReason = step.error
    ? `the call failed with ${step.error}`
    : "the call's result does not match any traced execution of the command";
  const reason = completedTraces ? mismatchReason : "the command is too complex to trace";
  const traces = completedTraces?.map((completed) => completed.trace) ?? [];
  for (const script of new Set(traces.flatMap(({ started }) => [...started])))
    trace.recordUntraced("path", script, reason);
  trace.untracedExecutions.push(...traces.flatMap((candidate) => candidate.untracedExecutions));
  if (!completedTraces || !step.error) trace.recordUntraced("code", step.input, reason);
  if (!completedTraces) trace.recordUntraced("path", UNKNOWN, reason);
  for (const path of traces.flatMap(({ read }) => [...read])) trace.read.add(path);
  trace.hasOtherOutputSource = true;
  return trace;
}

function traceEditor({ kind, input, error, change }: ToolStep, disk: ContainerDisk): Trace {
  const trace = new Trace(disk, "");
  const path = resolvePath(START_DIRECTORY, input);
  if (error !== undefined) return trace;
  if (kind === "view") trace.read.add(path);
  if (kind === "create") disk.write(path, change?.after ?? createDerivedText());
  if (kind === "edit") {
    const { before = "", after = "" } = change ?? {};
    const text = disk.read(path);
    const original = disk.mounts.findOriginal(text);
    const canApplyEdit = !original && before !== "" && text.includes(before);
    disk.write(path, canApplyEdit ? text.replace(before, () => after) : createDerivedText(original ?? text, after));
  }
  return trace;
}
