import type { Statement, SyntaxNode } from "unbash";
import type { ExitStatus, Stream, Trace } from "../trace.js";
import { INPUT_DIRECTORY, OUTPUT_DIRECTORY, START_DIRECTORY, UNKNOWN } from "../unknown.js";

/** Word expansion, builtins and programs all run commands recursively. They call the interpreter through this interface. */
export interface Interpreter {
  node(node: SyntaxNode, shell: Shell): ExitStatus;
  list(statements: readonly Statement[], shell: Shell): ExitStatus;
  source(text: string, shell: Shell): ExitStatus;
  program(words: string[], shell: Shell): ExitStatus;
}

/** The state of one shell process. */
export interface Shell {
  run: Interpreter;
  trace: Trace;
  cwd: string;
  directoryStack: string[];
  /** A scalar variable is stored as a one-item array. */
  variables: Map<string, string[]>;
  exported: Set<string>;
  /** `$0`, `$1` and so on. */
  parameters: string[];
  functions: Map<string, SyntaxNode>;
  /** The variables that the running function has declared `local`. */
  locals: string[];
  /** The enabled options, by their `set -o` names. */
  options: Set<string>;
  /** True inside a condition, where `set -e` does not apply. */
  isInCondition: boolean;
  lastStatus: ExitStatus;
  /** The scripts started by background jobs that have not been waited for. */
  jobs: string[];
  stdin: { text: string };
  stdout: Stream;
  stderr: Stream;
}

/** Thrown by `exit`, `return`, `break` and `continue`. */
export class Jump {
  readonly kind: "exit" | "return" | "break" | "continue";
  readonly status: ExitStatus;
  /** The number of enclosing loops that `break` or `continue` applies to. */
  readonly levels: number;

  constructor(kind: Jump["kind"], status: ExitStatus, levels = 1) {
    this.kind = kind;
    this.status = status;
    this.levels = levels;
  }
}

export const DISCARDED: Stream = { isVisible: false, write() {} };
const VISIBLE: Stream = { isVisible: true, write() {} };

export function createShell(run: Interpreter, trace: Trace, cwd: string): Shell {
  const environment = { INPUT_DIR: INPUT_DIRECTORY, OUTPUT_DIR: OUTPUT_DIRECTORY, HOME: START_DIRECTORY };
  return {
    run,
    trace,
    cwd,
    directoryStack: [],
    variables: new Map(Object.entries(environment).map(([name, value]) => [name, [value]])),
    exported: new Set(Object.keys(environment)),
    parameters: ["bash"],
    functions: new Map(),
    options: new Set(),
    isInCondition: false,
    lastStatus: 0,
    jobs: [],
    locals: [],
    stdin: { text: UNKNOWN },
    stdout: VISIBLE,
    stderr: VISIBLE,
  };
}

/** Runs `body` in a copy of `shell` with `changes`, which isolates its variables, working directory and `exit`. */
export function runInSubshell(
  shell: Shell,
  changes: Partial<Shell>,
  body: (subshell: Shell) => ExitStatus,
): ExitStatus {
  const subshell: Shell = {
    ...shell,
    directoryStack: [...shell.directoryStack],
    variables: new Map(shell.variables),
    exported: new Set(shell.exported),
    functions: new Map(shell.functions),
    options: new Set(shell.options),
    jobs: [],
    locals: [],
    ...changes,
  };
  try {
    return body(subshell);
  } catch (thrown) {
    if (thrown instanceof Jump) return thrown.status;
    throw thrown;
  } finally {
    for (const script of subshell.jobs)
      shell.trace.recordUntraced("path", script, "the script was run in the background, with no `wait`");
  }
}

/** Returns the state that a new shell process inherits. */
export function createChildState({ variables, functions, exported }: Shell, parameters: string[]): Partial<Shell> {
  return {
    variables: new Map([...variables].map(([name, value]) => [name, exported.has(name) ? value : []])),
    parameters,
    functions: new Map([...functions].filter(([name]) => exported.has(name))),
    options: new Set(),
    isInCondition: false,
    lastStatus: 0,
  };
}

/** Runs `body` with `changes` applied to `shell`, and then restores the changed keys. */
export function withState<Result>(shell: Shell, changes: Partial<Shell>, body: () => Result): Result {
  const savedState = Object.fromEntries(Object.keys(changes).map((key) => [key, shell[key as keyof Shell]]));
  Object.assign(shell, changes);
  try {
    return body();
  } finally {
    Object.assign(shell, savedState);
  }
}

/** Runs `body`, a function body or a sourced file, and returns the status of its `return`. */
export function catchReturn(body: () => ExitStatus): ExitStatus {
  try {
    return body();
  } catch (thrown) {
    if (thrown instanceof Jump && thrown.kind === "return") return thrown.status;
    throw thrown;
  }
}

/** Creates a stream that accumulates its input in `text`. */
export function createBufferStream(): Stream & { text: string } {
  return {
    isVisible: false,
    text: "",
    write(text) {
      this.text += text;
    },
  };
}
