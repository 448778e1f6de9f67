import { runFile } from "../programs/scripts.js";
import { createFailureStatus, type ExitStatus } from "../trace.js";
import { isKnown, resolvePath, START_DIRECTORY, toMessagePattern, toSubstitutionValue, UNKNOWN } from "../unknown.js";
import { runTest } from "./conditions.js";
import { applyOptions } from "./options.js";
import { Jump, type Shell } from "./state.js";

type Builtin = (args: string[], shell: Shell) => ExitStatus;

/** Commands that act on the shell itself. Those that a wrapper can also start, such as `echo`, are in `programs/`. */
export const BUILTINS = new Map<string, Builtin>(
  Object.entries<Builtin>({
    ":": () => 0,
    "[": (args, shell) => runTest(args.slice(0, -1), shell),
    test: runTest,
    cd: changeDirectory,
    pushd: (args, shell) => {
      const { cwd } = shell;
      const status = changeDirectory(args, shell);
      if (status === 0) shell.directoryStack.push(cwd);
      return status;
    },
    popd: (_, shell) => {
      const directory = shell.directoryStack.pop();
      shell.cwd = directory ?? shell.cwd;
      return directory === undefined ? 1 : 0;
    },
    exit: ([code], shell) => throwJump("exit", parseExitStatus(code, shell)),
    return: ([code], shell) => throwJump("return", parseExitStatus(code, shell)),
    break: ([levels]) => throwJump("break", 0, Number(levels ?? 1)),
    continue: ([levels]) => throwJump("continue", 0, Number(levels ?? 1)),
    set: (args, shell) => {
      const rest = applyOptions(args, shell.options);
      if (rest.length > 0 || args.includes("--")) shell.parameters = [...shell.parameters.slice(0, 1), ...rest];
      return 0;
    },
    shift: ([amount], shell) => {
      shell.parameters = shell.parameters.toSpliced(1, Number(amount ?? 1));
      return 0;
    },
    export: (names, shell) => {
      for (const name of names) shell.exported.add(name);
      return 0;
    },
    local: (names, shell) => {
      shell.locals.push(...names);
      return 0;
    },
    declare: () => 0,
    readonly: () => 0,
    shopt: ([flag, ...names], { options }) => {
      for (const name of names) options[flag === "-s" ? "add" : "delete"](name);
      return 0;
    },
    // The killed process may be the shell itself.
    kill: (_, { trace }) => (trace.choose() ? throwJump("exit", createFailureStatus()) : {}),
    unset: (names, shell) => {
      for (const name of names) shell.variables.set(name, []);
      return 0;
    },
    read: readLine,
    mapfile: invalidateVariables,
    readarray: invalidateVariables,
    getopts: invalidateVariables,
    let: invalidateVariables,
    wait: (args, shell) => {
      for (const script of shell.jobs.splice(0)) shell.trace.started.add(script);
      return args.length === 0 ? 0 : { mayBeShellError: true };
    },
    eval: (args, shell) => shell.run.source(args.join(" "), shell),
    exec: (args, shell) => throwJump("exit", shell.run.program(args, shell)),
    source: (args, shell) =>
      shell.options.has("posix") && shell.trace.choose() ? createFailureStatus() : sourceFile(args, shell),
    ".": sourceFile,
    trap: ([code = ""], shell) => {
      if (/\bexit\b/.test(code)) throw new RangeError("a trap that exits cannot be traced");
      shell.trace.recordUntraced("code", code, "the script is named in a trap");
      return 0;
    },
  }),
);

/** Marks every variable named in `texts` as unknown. Used for untraced assignments, such as arithmetic. */
export function invalidateVariables(texts: string[], { variables }: Shell): ExitStatus {
  for (const name of texts.join(" ").match(/[A-Za-z_]\w*/g) ?? []) variables.delete(name);
  return {};
}

function throwJump(kind: Jump["kind"], status: ExitStatus, levels?: number): never {
  throw new Jump(kind, status, levels);
}

function parseExitStatus(code: string | undefined, shell: Shell): ExitStatus {
  if (code === undefined) return shell.lastStatus;
  return /^\d+$/.test(code) ? Number(code) % 256 : { mayBeShellError: true };
}

function sourceFile([file = "", ...args]: string[], shell: Shell): ExitStatus {
  return runFile({ language: "shell", file, args, isSourced: true }, shell);
}

function changeDirectory(args: string[], shell: Shell): ExitStatus {
  const { trace, variables } = shell;
  const [name = START_DIRECTORY] = args.filter((arg) => !/^-[LP-]$/.test(arg));
  const path = name === "-" ? (variables.get("OLDPWD")?.[0] ?? UNKNOWN) : resolvePath(shell.cwd, name);
  const entry = trace.disk.getEntryKind(path);
  const message = new RegExp(`(?:cd|pushd): .*${toMessagePattern(name === "-" ? "" : name)}(?::|$)`, "m");
  if (entry === undefined ? trace.didFailWith(message, shell.stderr) : entry !== "directory")
    return { isSuccess: false };
  if (!path.includes(UNKNOWN)) trace.disk.createDirectory(path);
  variables.set("OLDPWD", [shell.cwd]);
  shell.cwd = path;
  return 0;
}

function readLine(args: string[], { stdin, variables }: Shell): ExitStatus {
  const names = args.filter((arg) => /^[A-Za-z_]\w*$/.test(arg));
  const hasOnlyKnownFlags = args.every((arg) => arg === "-r" || names.includes(arg));
  const end = stdin.text.indexOf("\n");
  const line = stdin.text.slice(0, end === -1 ? undefined : end);
  if (!hasOnlyKnownFlags || (!isKnown(line) && (end === -1 || toSubstitutionValue(line).startsWith(UNKNOWN)))) {
    stdin.text = UNKNOWN;
    for (const name of names) variables.set(name, [UNKNOWN]);
    return {};
  }
  stdin.text = end === -1 ? "" : stdin.text.slice(end + 1);
  const words = line.trim().split(/\s+/);
  const isSplitAtSpaces = names.length === 1 || !variables.has("IFS");
  for (const [index, name] of names.entries()) {
    const value = words.slice(index, index === names.length - 1 ? undefined : index + 1).join(" ");
    variables.set(name, [isSplitAtSpaces ? value : UNKNOWN]);
  }
  return Number(end === -1);
}
