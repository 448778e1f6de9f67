import { ContainerDisk } from "./disk.js";
import type { ToolStep } from "./steps.js";
import { Contradiction, type ExitStatus, Trace } from "./trace.js";
import { canEqual, isDerived } from "./unknown.js";

/** A trace that was interpreted to the end of the command. */
export interface CompletedTrace {
  trace: Trace;
  status: ExitStatus;
  cwd: string;
}

/** The shell errors that the interpreter models. After any other shell error, no trace is reliable. */
const MODELED_SHELL_ERROR =
  /No such file|not found|denied|Read-only|directory|cannot (open|create|execute)|cd: |unbound|warning|Killed|Terminated/i;
const MAX_TRACES = 2000;
/** Lower than `MAX_TRACES`, because tracing into a skill's scripts takes far longer than tracing a command line. */
const MAX_TRACES_IN_SCRIPTS = 32;
const MAX_TOTAL_COMMANDS = 200_000;

/** Runs `interpret` once for every sequence of choices. Returns undefined if a limit is exceeded. */
export function exploreTraces(
  step: ToolStep,
  disk: ContainerDisk,
  followsScripts: boolean,
  interpret: (trace: Trace) => CompletedTrace,
): CompletedTrace[] | undefined {
  const completedTraces: CompletedTrace[] = [];
  const maxTraces = followsScripts ? MAX_TRACES_IN_SCRIPTS : MAX_TRACES;
  let choices: boolean[] = [];
  for (
    let traceCount = 0, commandCount = 0;
    traceCount < maxTraces && commandCount < MAX_TOTAL_COMMANDS;
    traceCount += 1
  ) {
    const trace = new Trace(ContainerDisk.merge([disk]), step.error ? undefined : step.output, choices);
    trace.followsScripts = followsScripts;
    try {
      completedTraces.push(interpret(trace));
    } catch (error) {
      // Every interpreter limit throws a RangeError, as do stack overflow and an oversized string.
      if (error instanceof RangeError) return undefined;
      if (!(error instanceof Contradiction)) throw error;
    }
    commandCount += trace.commandCount;
    const lastFalseIndex = choices.lastIndexOf(false);
    if (lastFalseIndex === -1) return completedTraces;
    choices = [...choices.slice(0, lastFalseIndex), true];
  }
  return undefined;
}

/** Returns the traces that are consistent with the call's `exitCode` and `output`. */
export function filterConsistentTraces(
  completedTraces: CompletedTrace[],
  { exitCode, output }: ToolStep,
): CompletedTrace[] {
  const shellErrors = output.match(/^(?:ba)?sh: (?:line )?\d+: .*/gm) ?? [];
  if (exitCode === undefined || shellErrors.some((line) => !MODELED_SHELL_ERROR.test(line))) return [];
  return filterByEchoedLines(
    completedTraces.filter(({ trace, status }) => trace.isConsistentWith(status, exitCode)),
    output,
  );
}

/** If `output` has a line that some traces echo, drops the traces in which nothing could have printed that line. */
function filterByEchoedLines(completedTraces: CompletedTrace[], output: string): CompletedTrace[] {
  const lines = new Set(output.split("\n"));
  const allEchoedLines = new Set(completedTraces.flatMap(({ trace }) => [...trace.echoedLines]));
  // Lines without three consecutive letters are ignored, because a script could print the same number or short value itself.
  const observedEchoes = [...allEchoedLines].filter((line) => lines.has(line) && /\p{L}{3}/u.test(line));
  const canPrintLine = ({ hasOtherOutputSource, echoedLines, started, disk }: Trace, line: string) =>
    hasOtherOutputSource ||
    [...echoedLines].some((echoedLine) => canEqual(echoedLine, line)) ||
    [...started].some((script) => isDerived(disk.read(script)) || disk.read(script).includes(line.split(" ")[0] ?? ""));
  return completedTraces.filter(({ trace }) => observedEchoes.every((line) => canPrintLine(trace, line)));
}
