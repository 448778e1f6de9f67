import type { ContainerDisk } from "./disk.js";
import { canAppearInOutput } from "./unknown.js";

/** The destination of a program's output. */
export interface Stream {
  /** Everything written to this stream appears in the tool result. */
  isVisible: boolean;
  /** The stream is a pipe whose reader may exit early, which kills the writer. */
  mayClose?: boolean;
  write(text: string): void;
}

/** A known exit code, or an unknown one whose `isSuccess` is resolved when control flow depends on it. */
export type ExitStatus = number | { isSuccess?: boolean; mayBeShellError?: boolean };

/** Code that ran but cannot be traced. It may have started a script that `text` refers to. */
export interface UntracedExecution {
  /** How `text` can refer to a script: as its `path`, as `code` with its file name, or as `words` with its stem. */
  kind: "path" | "code" | "words";
  text: string;
  reason: string;
}

/** The shell's exit codes for a program that it could not start. */
export const CANNOT_EXECUTE = 126;
export const NOT_FOUND = 127;

const MAX_COMMANDS = 5000;

export const createFailureStatus = (): ExitStatus => ({ isSuccess: false, mayBeShellError: true });

/** Thrown to abort a trace that is inconsistent with the call's output. */
export class Contradiction {}

/** One possible execution path of a tool call. */
export class Trace {
  readonly disk: ContainerDisk;
  /** The call's actual output. */
  readonly output: string;
  /** False if the call failed with a tool error, and so has no output to compare with. */
  private readonly hasResult: boolean;
  /** The mounted files that were executed. */
  readonly started = new Set<string>();
  /** The files whose content a program received. */
  readonly read = new Set<string>();
  /** The exit status of each started script's last run as a program. */
  readonly exitStatuses = new Map<string, ExitStatus>();
  readonly untracedExecutions: UntracedExecution[] = [];
  /** The modules that have been traced. Guards against import cycles. */
  readonly imported = new Set<string>();
  /** Caches whether a program is missing, by PATH and program. Nothing can be installed, because the container has no network. */
  readonly missingPrograms = new Map<string, boolean>();
  /** The lines that the command itself printed, as with `echo`. */
  readonly echoedLines = new Set<string>();
  /** A program other than the skills' scripts ran, and could have printed any text. */
  hasOtherOutputSource = false;
  /** Whether to trace into a skill's scripts, to find the other scripts that they start. */
  followsScripts = true;
  /** The results of `choose`: the prefix passed to the constructor, then `false` for each further call. */
  readonly choices: boolean[];
  choiceIndex = 0;
  commandCount = 0;

  /**
   * Maps each error pattern found in `output` to whether a command in this trace produced it. The trace is consistent with
   * `output` only if every value is true.
   */
  private readonly errorMessages = new Map<string, boolean>();

  constructor(disk: ContainerDisk, output: string | undefined, choices: boolean[] = []) {
    this.disk = disk;
    this.output = output ?? "";
    this.hasResult = output !== undefined;
    this.choices = choices;
  }

  /** Branches on a condition that the transcript does not determine. `exploreTraces` tries both results. */
  choose(): boolean {
    if (this.choiceIndex === this.choices.length) this.choices.push(false);
    return this.choices[this.choiceIndex++] ?? false;
  }

  countCommand(): void {
    if (++this.commandCount > MAX_COMMANDS) throw new RangeError("too many commands");
  }

  resolveSuccess(status: ExitStatus): boolean {
    if (typeof status === "number") return status === 0;
    status.isSuccess ??= this.choose();
    return status.isSuccess;
  }

  /**
   * Whether a command failed in this trace. `message` matches the error that only this failure prints to `stderr`. If the
   * error is in `output`, or `stderr` is not visible, both results are explored.
   */
  didFailWith(message: RegExp, stderr: Stream): boolean {
    const isInOutput = message.test(this.output);
    const hasFailed = (isInOutput || !stderr.isVisible) && this.choose();
    if (isInOutput && stderr.isVisible)
      this.errorMessages.set(message.source, hasFailed || !!this.errorMessages.get(message.source));
    else if (isInOutput && hasFailed) this.errorMessages.set(message.source, true);
    return hasFailed;
  }

  /** Like `didFailWith`, for a `message` that another program could also have printed. */
  mayHaveFailedWith(message: RegExp, stderr: Stream): boolean {
    return (!stderr.isVisible || message.test(this.output)) && this.choose();
  }

  print(text: string, stream: Stream): void {
    stream.write(text);
    for (const line of text.split("\n")) this.echoedLines.add(line);
    if (stream.isVisible && !canAppearInOutput(this.output, text)) this.rejectTrace();
  }

  /** Aborts this trace as inconsistent with `output`. Does nothing if the call has no result. */
  rejectTrace(): void {
    if (this.hasResult) throw new Contradiction();
  }

  recordUntraced(kind: UntracedExecution["kind"], text: string, reason: string): void {
    this.untracedExecutions.push({ kind, text, reason });
  }

  /** Runs `body`, and returns the scripts that it started instead of adding them to `started`. */
  captureStarts(body: () => void): string[] {
    const before = new Set(this.started);
    body();
    const added = [...this.started].filter((script) => !before.has(script));
    for (const script of added) this.started.delete(script);
    return added;
  }

  /** Whether this trace, ending with `status`, is consistent with the call's `output` and `exitCode`. */
  isConsistentWith(status: ExitStatus, exitCode: number): boolean {
    if ([...this.errorMessages.values()].includes(false)) return false;
    if (typeof status === "number") return status === exitCode;
    if (!status.mayBeShellError && (exitCode === CANNOT_EXECUTE || exitCode === NOT_FOUND)) return false;
    return status.isSuccess === undefined || status.isSuccess === (exitCode === 0);
  }
}
