import { runInSubshell, type Shell } from "../shell/state.js";
import { createFailureStatus, type ExitStatus } from "../trace.js";
import { resolvePath, toSubstitutionValue, UNKNOWN } from "../unknown.js";
import { type ProgramHandler, parseLeadingOptions } from "./arguments.js";
import { locateProgram } from "./printers.js";

const TIMED_OUT = 124;
const KILLED = 137;
const UV_VALUE_FLAGS =
  "--with -w --with-requirements --with-editable --python -p --project --directory --extra --group --index --env-file";

/** Programs that start the command in their arguments. */
export const WRAPPER_HANDLERS = new Map<string, ProgramHandler>(
  Object.entries<ProgramHandler>({
    env: runEnv,
    xargs: runXargs,
    uv: runUv,
    nohup: createWrapperHandler(""),
    setsid: createWrapperHandler(""),
    nice: createWrapperHandler("-n --adjustment"),
    stdbuf: createWrapperHandler("-i -o -e"),
    time: createWrapperHandler("-f -o"),
    sudo: (args, shell) =>
      shell.trace.mayHaveFailedWith(/sudo: /, shell.stderr)
        ? createFailureStatus()
        : createWrapperHandler("-u -g")(args, shell),
    command: (args, shell) =>
      /^-[vV]$/.test(args[0] ?? "") ? locateProgram(args.slice(1), shell) : createWrapperHandler("")(args, shell),
    timeout: (args, shell) => {
      const [duration = "", ...command] = parseLeadingOptions(args, "-s -k --signal --kill-after").rest;
      if (/^[a-z/]/i.test(duration)) return createFailureStatus();
      // A timeout under one second may expire before a script starts, and `sh -c` can be killed at any command.
      const isShellLine = /^(ba)?sh$/.test(command[0] ?? "") && /^-\w*c/.test(command[1] ?? "");
      const mayStopEarly = isShellLine || !/^[1-9][\d.]*[smhd]?$/.test(duration);
      if (mayStopEarly && shell.trace.choose()) return shell.trace.choose() ? TIMED_OUT : KILLED;
      const status = shell.run.program(command, shell);
      return status === 0 && command[0] === "sleep" ? {} : status;
    },
  }),
);

function createWrapperHandler(valueFlags: string): ProgramHandler {
  return (args, shell) => {
    const { rest } = parseLeadingOptions(args, valueFlags);
    return rest.length > 0 ? shell.run.program(rest, shell) : {};
  };
}

function runEnv(args: string[], shell: Shell): ExitStatus {
  const { options, rest } = parseLeadingOptions(args, "-u --unset -C --chdir -S");
  const words = [...(options.get("-S")?.split(" ") ?? []), ...rest];
  const directory = options.get("-C") ?? options.get("--chdir") ?? ".";
  const cwd = resolvePath(shell.cwd, directory);
  if (directory !== "." && shell.trace.disk.getEntryKind(cwd) !== "directory") {
    if (shell.trace.didFailWith(/env: cannot change directory/, shell.stderr)) return createFailureStatus();
  }
  return runInSubshell(shell, { cwd, ...(options.has("-i") && { exported: new Set() }) }, (subshell) => {
    subshell.exported.delete(options.get("-u") ?? "");
    while (/^\w+=/.test(words[0] ?? "")) {
      const [name = "", ...value] = words.shift()?.split("=") ?? [];
      subshell.variables.set(name, [value.join("=")]);
      subshell.exported.add(name);
    }
    if (words.length > 0) return shell.run.program(words, subshell);
    subshell.stdout.write(UNKNOWN);
    return 0;
  });
}

function runUv([subcommand, ...args]: string[], shell: Shell): ExitStatus {
  shell.trace.disk.hasUnknownFiles = true;
  if (subcommand !== "run") return {};
  const { options, rest } = parseLeadingOptions(args, UV_VALUE_FLAGS);
  // `uv run` first creates a virtual environment, which can fail.
  if (shell.trace.mayHaveFailedWith(/^\s*(?:error:|×)/m, shell.stderr)) return createFailureStatus();
  const python = options.has("-m") ? ["python3", "-m"] : rest[0]?.endsWith(".py") ? ["python3"] : [];
  const cwd = resolvePath(shell.cwd, options.get("--directory") ?? ".");
  return runInSubshell(shell, { cwd }, (subshell) => shell.run.program([...python, ...rest], subshell));
}

function runXargs(args: string[], shell: Shell): ExitStatus {
  const { trace } = shell;
  const { options, rest } = parseLeadingOptions(args, "-I -n -P -L -d -a -s -E --max-args --max-procs --delimiter");
  const command = rest.length > 0 ? rest : ["echo"];
  const placeholder = options.get("-I");
  const input = options.has("-a") || options.has("-d") ? UNKNOWN : toSubstitutionValue(shell.stdin.text);
  const items = input
    .split(options.has("-0") ? "\0" : placeholder ? "\n" : /\s+/)
    .filter((item) => item !== "" && (item !== UNKNOWN || trace.choose()));

  const batchSize = Number(options.get("-n") ?? options.get("--max-args") ?? options.get("-L")) || items.length;
  const commands = items.flatMap((item, index) => {
    if (placeholder) return [command.map((word) => word.replaceAll(placeholder, () => item))];
    return index % batchSize === 0 ? [[...command, ...items.slice(index, index + batchSize)]] : [];
  });
  const runsWithoutInput = !placeholder && !options.has("-r") && !options.has("--no-run-if-empty");
  if (commands.length === 0 && runsWithoutInput) commands.push(command);
  const statuses = commands.map((words) =>
    runInSubshell(shell, { stdin: { text: "" } }, (subshell) => shell.run.program(words, subshell)),
  );
  return statuses.every((status) => trace.resolveSuccess(status)) ? 0 : createFailureStatus();
}
