import { posix } from "node:path";
import { BROKEN_PIPE_ERROR } from "../../sandbox/execution.js";

/** The last line of a Python traceback, or the line above a Node stack trace. */
const EXCEPTION = /^[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::.*)?$/gm;
const FRAME = /^Traceback \(most recent call last\)|^ +File ".*", line \d+|^ +at .*:\d+:\d+/m;

/** Matches the traceback of an uncaught exception, which starts at a program's top level. Captures its stack and its last line. */
const PYTHON_CRASH =
  /^Traceback \(most recent call last\):\n( +File .*, in (?:<module>|_run_module_as_main)\n(?: .*\n)*)(\S.*)/gm;
/** Node prints its version after the stack of an uncaught exception. */
const NODE_CRASH = /^([\w.]*(?:Error|Exception)\b.*)\n((?: .*\n)+)\}?\n*Node\.js v\d/gm;

/** A traceback from its header to its exception, or Python's report of a failed flush at exit. */
const COMPLETE_TRACEBACK = /^(?:Traceback \(most recent call last\):\n(?: .*\n)+|Exception ignored .*\n)\S.*/gm;
/** Lines that remain of a stack trace after `head`, `tail` or `grep`. A plain `Error: …` is excluded: scripts print that themselves. */
const TRACEBACK_LINES = [
  FRAME,
  /^(?:[\w.]+(?:Error|Exception)(?: \[\w+\])?|[a-z_][\w.]*\.[A-Z][a-z]\w+|StopIteration)(?:: |$)/,
  /^Node\.js v\d|^(?:file:\/\/)?\/\S+\.[cm]?js:\d+$/,
];

/** The messages of a shell or an interpreter that could not start a program. */
const START_FAILURE =
  /^.*(?:can't open file|command not found|: \d+: \S+ not found|syntax error near|unexpected EOF while looking|python[\d.]*: (?:No module named|Error while finding module)).*/m;

export interface Crash {
  /** The line that names the exception. */
  exception: string;
  /** The base names of the files in its stack. */
  fileNames: string[];
}

/** Returns the exception line if `output` shows a crash other than a broken pipe. */
export function findCrashLine(output: string): string | undefined {
  return FRAME.test(output) ? output.match(EXCEPTION)?.findLast((line) => !BROKEN_PIPE_ERROR.test(line)) : undefined;
}

/** Returns the uncaught exceptions in `output`, except for broken pipes. */
export function findCrashes(output: string): Crash[] {
  const toCrash = (exception = "", stack = ""): Crash => ({
    exception,
    fileNames: [...stack.matchAll(/^ +(?:File "(.*)", line|at .*?([^\s(]+):\d+:\d+)/gm)].map(([, python, node = ""]) =>
      posix.basename(python ?? node),
    ),
  });
  return [
    ...[...output.matchAll(PYTHON_CRASH)].map(([, stack, exception]) => toCrash(exception, stack)),
    ...[...output.matchAll(NODE_CRASH)].map(([, exception, stack]) => toCrash(exception, stack)),
  ].filter(({ exception }) => !BROKEN_PIPE_ERROR.test(exception));
}

/** Returns the lines of `output` that belong to a truncated stack trace. */
export function findPartialTraceback(output: string): string[] {
  const lines = output.replace(COMPLETE_TRACEBACK, "").replace(NODE_CRASH, "").split("\n");
  if (lines.some((line) => BROKEN_PIPE_ERROR.test(line))) return [];
  return lines.filter((line) => TRACEBACK_LINES.some((pattern) => pattern.test(line)));
}

/** Returns the line of `output` that says that a program could not be started. */
export function findStartFailure(output: string): string | undefined {
  return START_FAILURE.exec(output)?.[0];
}
