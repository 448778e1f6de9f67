import { findPipelineStages, type Stage } from "../syntax/pipelines.js";
import { type Crashes, classifyCrashes } from "./crashes.js";
import { hasErrexitOption, planErrexit, type StopLocation } from "./errexit.js";
import { BROKEN_PIPE_ERROR } from "./execution.js";
import { type HookLogEntry, STAGE_VARIABLE } from "./hook-log.js";
import { HOOK_LOG_FILE } from "./layout.js";
import { getProgramName, isPredicate } from "./predicates.js";

/** A failed pipeline stage. bash reports only the last stage's exit code, so this failure would otherwise be lost. */
interface FailedStage {
  command: string;
  exitCode: number;
}

export interface InstrumentedCommand {
  /** Behaves like the original command, and also logs the exit code of each failed stage. */
  command: string;
  findFailedStages(logEntries: readonly HookLogEntry[]): FailedStage[];
  findCrashes(logEntries: readonly HookLogEntry[]): Crashes;
  findStop(logEntries: readonly HookLogEntry[]): StopLocation | undefined;
}

/** The failures that an instrumented command's exit code does not show. */
export interface FailureReport {
  /** The failed stages that pipelines hid, if any. A broken pipe and grep's "no match" are not failures. */
  failedStages?: FailedStage[];
  /** Describes a crash after which the command still succeeded. */
  hiddenCrash?: string;
  /** Describes a crash if the command failed, or tested the crashed program's exit code. */
  crash?: string;
  /** Names the statement at which the command failed, unless that is its last statement. */
  stopNotice?: string;
  /** True if the statement in `stopNotice` stopped the command by failing, and not with an explicit `exit`. */
  isAborted?: boolean;
}

const SIGPIPE_EXIT_CODE = 141;
/** Python's exit code if it cannot flush its output at exit. */
const PYTHON_FLUSH_EXIT_CODE = 120;
/** xargs's exit code when a command that it ran exited with 1. */
const XARGS_FAILURE_EXIT_CODE = 123;

/**
 * Wraps each pipeline stage of `command` so that it logs its exit code. If the stages cannot be located, it falls back to
 * `set -o pipefail`. That is worse, because it treats `yes | head` as a failure and can change which branch a command takes.
 */
export function instrumentCommand(command: string, { stopOnFailure = false } = {}): InstrumentedCommand {
  const locatedStages = findPipelineStages(command);
  const stages = locatedStages ?? [];
  const errexit = stopOnFailure ? planErrexit(command) : undefined;
  // A stage that only runs predicates does not get `set -e`. It would silently end `for f in *; do grep x $f; done | wc -l` at the first file with no match.
  const restoresErrexit = ({ commands }: Stage) => hasErrexitOption(command) || !isPredicate(commands);
  const insertions = [
    ...stages.flatMap((stage, index) => [
      { offset: stage.start, text: getStagePrefix(index, restoresErrexit(stage)) },
      { offset: stage.end, text: getStageSuffix(index) },
    ]),
    ...(errexit?.insertions ?? []),
    ...(locatedStages ? [] : [{ offset: 0, text: "set -o pipefail; " }]),
  ].sort((a, b) => b.offset - a.offset);
  return {
    command: insertions.reduce(
      (result, { offset, text }) => result.slice(0, offset) + text + result.slice(offset),
      command,
    ),
    findCrashes: (logEntries) => classifyCrashes(command, logEntries),
    findStop: (logEntries) => errexit?.findStop(logEntries),
    findFailedStages: (logEntries) =>
      logEntries.flatMap(({ kind, stage: index = -1, text }) => {
        const stage = stages[index];
        if (kind !== "exit" || stage === undefined) return [];
        const errors = logEntries.filter((entry) => entry.kind === "error" && entry.stage === index);
        const exitCode = Number(text);
        const source = command.slice(stage.start, stage.end);
        if (isHiddenDifference(stage, exitCode)) return { command: source, exitCode: 1 };
        return isStageFailure(stage, exitCode, errors) ? { command: source, exitCode } : [];
      }),
  };
}

export function createFailureReport(
  instrumented: InstrumentedCommand,
  logEntries: readonly HookLogEntry[],
  exitCode: number,
): FailureReport {
  const failedStages = instrumented.findFailedStages(logEntries);
  const { unchecked, tested } = instrumented.findCrashes(logEntries);
  const isHidden = unchecked !== undefined && exitCode === 0 && failedStages.length === 0;
  const crash = isHidden ? tested : (unchecked ?? tested);
  const stopLocation = exitCode === 0 ? undefined : instrumented.findStop(logEntries);
  return {
    ...(failedStages.length > 0 && { failedStages }),
    ...(isHidden && { hiddenCrash: unchecked }),
    ...(crash && { crash }),
    ...(stopLocation && { stopNotice: stopLocation.notice, isAborted: !stopLocation.hasExplicitExit }),
  };
}

/** The wrapper disables `set -e` for itself, so that it can log the exit code. It restores `set -e` and `$?` for the stage. */
function getStagePrefix(index: number, restoresErrexit: boolean): string {
  const saveState = `__status=$? __flags=$-; set +e; export ${STAGE_VARIABLE}=${index}`;
  const restoreState = `${restoresErrexit ? "[[ $__flags != *e* ]] || set -e; " : ""}(exit $__status) && :`;
  return `{ ${saveState}; ( ${restoreState}; `;
}

function getStageSuffix(index: number): string {
  return ` ); __status=$?; [ $__status = 0 ] || echo exit ${index} $__status >>${HOOK_LOG_FILE}; exit $__status; }`;
}

/** Whether `stage` is the `diff` in a pipeline such as `diff a b | head`, and found a difference. SIGPIPE counts too, because a long diff is killed when `head` exits. */
function isHiddenDifference({ commands: [words = []], isOnlyPrinted }: Stage, exitCode: number): boolean {
  if (!isOnlyPrinted || !["diff", "cmp"].includes(getProgramName(words))) return false;
  const printsEqualLines = words.some((word) => /^(-[a-zA-Z]*y|--side-by-side)/.test(word));
  return exitCode === 1 || (exitCode === SIGPIPE_EXIT_CODE && !printsEqualLines);
}

function isStageFailure(stage: Stage, exitCode: number, errors: readonly HookLogEntry[]): boolean {
  if (errors.length > 0) return !errors.every(({ text }) => BROKEN_PIPE_ERROR.test(text));
  if (exitCode === SIGPIPE_EXIT_CODE || exitCode === PYTHON_FLUSH_EXIT_CODE) return false;
  return !([1, XARGS_FAILURE_EXIT_CODE].includes(exitCode) && isPredicate(stage.commands));
}
