import { posix } from "node:path";
import { Jump, type Shell } from "../shell/state.js";
import { createFailureStatus, type ExitStatus } from "../trace.js";
import { isKnown, resolvePath, UNKNOWN } from "../unknown.js";
import { filterOperands, type ProgramHandler } from "./arguments.js";

/** Programs whose output depends only on their arguments. Finding that output in a tool result shows which branch was taken. */
export const PRINTER_HANDLERS = new Map<string, ProgramHandler>(
  Object.entries<ProgramHandler>({
    true: () => 0,
    false: () => 1,
    sleep: ([duration = ""]) => (/^[\d.]+[smhd]?$/.test(duration) ? 0 : {}),
    echo: (args, shell) => {
      const flags = /^-[neE]+$/.test(args[0] ?? "") ? (args[0] ?? "") : "";
      const text = args.slice(flags ? 1 : 0).join(" ");
      // Whether `echo` in `sh` interprets escapes depends on the implementation.
      const escaped = flags.includes("e") ? decodeEscapes(text) : text;
      const printed = shell.options.has("posix") && (flags || text.includes("\\")) ? UNKNOWN : escaped;
      return printText(flags.includes("n") ? printed : `${printed}\n`, shell);
    },
    printf: runPrintf,
    pwd: (_, shell) => writeUnverifiedLine(shell.cwd, shell),
    dirname: ([path = ""], shell) => writeUnverifiedLine(path.endsWith(UNKNOWN) ? UNKNOWN : posix.dirname(path), shell),
    basename: ([path = "", suffix], shell) =>
      writeUnverifiedLine(path.startsWith("-") ? UNKNOWN : posix.basename(path, suffix), shell),
    realpath: runRealpath,
    readlink: runRealpath,
    which: locateProgram,
    type: locateProgram,
    seq: (args, shell) => {
      const [first = 1, last = 0] = (args.length === 1 ? ["1", ...args] : args).map(Number);
      return writeUnverifiedLine(args.length <= 2 && first <= last ? `${first}\n${UNKNOWN}` : UNKNOWN, shell);
    },
  }),
);

/** Simulates `which` and `command -v`. */
export function locateProgram([name = ""]: string[], shell: Shell): ExitStatus {
  const isFound = /^(python3|bash|sh)$/.test(name) || shell.trace.choose();
  if (!isFound) return { isSuccess: false, mayBeShellError: true };
  // The output is an unknown path that ends in `name`.
  if (shell.stdout.isVisible) shell.trace.print(name, shell.stdout);
  else shell.stdout.write(`${UNKNOWN}/${name}\n`);
  return 0;
}

function printText(text: string, { trace, stdout }: Shell): ExitStatus {
  if (stdout.mayClose && !stdout.isVisible && trace.choose()) throw new Jump("exit", createFailureStatus());
  trace.print(text, stdout);
  return 0;
}

/** Writes `line` to stdout. Unlike `printText`, does not require it to appear in the call's output, because `line` may be inexact. */
function writeUnverifiedLine(line: string, { stdout, trace }: Shell): ExitStatus {
  if (stdout.isVisible) trace.echoedLines.add(UNKNOWN);
  stdout.write(`${line}\n`);
  return 0;
}

function runRealpath(args: string[], shell: Shell): ExitStatus {
  const path = resolvePath(shell.cwd, filterOperands(args)[0] ?? UNKNOWN);
  const exists = ["file", "directory"].includes(shell.trace.disk.getEntryKind(path) ?? "");
  writeUnverifiedLine(exists ? path : UNKNOWN, shell);
  return exists ? 0 : {};
}

function runPrintf([format = "", ...args]: string[], shell: Shell): ExitStatus {
  if (format === "-v") shell.variables.delete(args[0] ?? "");
  if (format.startsWith("-") || !isKnown(format) || /%(?![s%])/.test(format.replaceAll("%%", ""))) {
    shell.stdout.write(UNKNOWN);
    return {};
  }
  let text = "";
  const rest = [...args];
  do text += decodeEscapes(format).replace(/%[s%]/g, (field) => (field === "%%" ? "%" : (rest.shift() ?? "")));
  while (rest.length > 0 && rest.length < args.length);
  return printText(text, shell);
}

function decodeEscapes(text: string): string {
  const escapes: Record<string, string> = { "\\n": "\n", "\\t": "\t", "\\\\": "\\" };
  return text.replace(/\\(?:[0-7]{1,4}|[xuU][\da-fA-F]+|c.*|.)/gs, (sequence) => escapes[sequence] ?? UNKNOWN);
}
