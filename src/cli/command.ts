import type { Argument, Option } from "commander";
import type { ErrorCode } from "../base/error-codes.js";
import type { CallerContext } from "../operations/context.js";
import type { Result } from "../operations/result.js";
import type { Terminal } from "./terminal.js";

interface Invocation<Args, Flags> {
  /** One value per declared argument; an array for a variadic argument. */
  args: Args;
  flags: Flags;
  context: CallerContext;
  terminal: Terminal;
  catalog: Catalog;
}

/** Gives the `completion` command access to the other commands. */
export interface Catalog {
  names: string[];
  load(name: string): Promise<CommandDefinition>;
}

/** A command's flags, help, operation and view. Its name and summary are in `CATALOG`. */
export interface CommandDefinition<Args = unknown, Flags = unknown, Document extends Result<object> = Result<object>> {
  /** One or two sentences that `--help` prints after the summary. */
  details?: string;
  examples: [commandLine: string, comment: string][];
  arguments?: Argument[];
  /** `--json` is added to every command. */
  options?: Option[];
  /** With `--json`, the command prints one JSON event per line instead of a result document. */
  streamsEvents?: boolean;
  /** Returns whether another flag, such as `--format json`, implies `--json`. */
  requestsJson?(flags: Flags): boolean;
  /** Describes the cleanup after Ctrl-C. If set, the first Ctrl-C aborts `context.signal` instead of killing the process. */
  shutdownMessage?: string;
  /** Codes of `result.error` that mean a failed check, such as `lint-failed`. They exit with 1; all other errors exit with 2. */
  checkFailureCodes?: ErrorCode[];
  /** Calls the operation, whose result is the `--json` document. */
  run(invocation: Invocation<Args, Flags>): Promise<Document>;
  /** Prints `result`, including its error. */
  show(result: Document, invocation: Invocation<Args, Flags>): void | Promise<void>;
}
