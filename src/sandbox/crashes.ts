import { findCommandsWithIgnoredFailure, findCommandsWithTestedStatus } from "../syntax/pipelines.js";
import { BROKEN_PIPE_ERROR } from "./execution.js";
import type { HookLogEntry } from "./hook-log.js";

/** Each value is a message that names a program and its uncaught exception. */
export interface Crashes {
  /** The command did not check the exit code, as in `a.py; ls` and `echo $(a.py)`. */
  unchecked?: string;
  /** The command tested the exit code with `!`, `if`, `while` or `$?`, which cannot distinguish a crash from a deliberate failure. */
  tested?: string;
}

export function classifyCrashes(command: string, logEntries: readonly HookLogEntry[]): Crashes {
  const crashes = logEntries
    .filter(({ kind }) => kind === "crash")
    .map(({ text }) => ({ script: text.slice(0, text.indexOf("/")), cause: text.slice(text.indexOf("/") + 1) }))
    .filter(({ cause }) => !BROKEN_PIPE_ERROR.test(cause));
  if (crashes.length === 0) return {};
  const [testedCommands, ignoredCommands] = [
    findCommandsWithTestedStatus(command),
    findCommandsWithIgnoredFailure(command),
  ];
  // If `command` does not contain the script's name, as in a loop over a glob, the script may have run in any of `subcommands`.
  const mayRunInCommands = (subcommands: string[], script: string) =>
    subcommands.some((subcommand) => subcommand.includes(script) || !command.includes(script));
  const unchecked = crashes.find(({ script }) => !mayRunInCommands(testedCommands, script));
  // Only script files count, because inline code raises an exception on purpose to mean false, as in `if python3 -c 'import yaml'`.
  const tested = crashes.find(
    ({ script }) =>
      isScriptFile(script) && mayRunInCommands(testedCommands, script) && !mayRunInCommands(ignoredCommands, script),
  );
  return { unchecked: unchecked && formatCrash(unchecked), tested: tested && formatCrash(tested) };
}

/** False for inline code, whose `script` is `-c`, `-` or empty. */
function isScriptFile(script: string): boolean {
  return /^\w/.test(script);
}

function formatCrash({ script, cause }: { script: string; cause: string }): string {
  return `${isScriptFile(script) ? script : "a program"} crashed with ${cause}`;
}

/**
 * Whether a program in `command` could crash without affecting the command's exit code and output. True if `command` has a
 * negation, several statements, a pipe, a subshell, a background job or a redirection of stderr. It may give false positives.
 */
export function mayHideCrash(command: string): boolean {
  return /^!|&& *! |[;\n|`(]|(?<![&>])&(?![&>])|(?!2>&1)[2&]>|>.*2>&1/.test(command.trim());
}
