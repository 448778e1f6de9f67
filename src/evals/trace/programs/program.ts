import { posix } from "node:path";
import type { Shell } from "../shell/state.js";
import { CANNOT_EXECUTE, createFailureStatus, type ExitStatus, NOT_FOUND } from "../trace.js";
import { createDerivedText, isKnown, resolvePath, toMessagePattern, UNKNOWN } from "../unknown.js";
import { runFind } from "./find.js";
import { findInterpreterHandler } from "./interpreters.js";
import { PRINTER_HANDLERS } from "./printers.js";
import { runFile } from "./scripts.js";
import { findUtilityHandler } from "./utilities.js";
import { WRAPPER_HANDLERS } from "./wrappers.js";

/** These programs are assumed to be installed unless the output shows otherwise. */
const ASSUMED_INSTALLED = /^(python3?|node|bash|sh|env|timeout|nohup|nice|stdbuf|xargs|command)$/;
const SYSTEM_DIRECTORY = /^(\/usr(\/local)?)?\/s?bin$/;
/** These run commands from files that their arguments do not name. */
const TASK_RUNNERS = /^(make|npm|npx|yarn|pytest|tox|just|unittest)$/;

/** Simulates starting a program, as the shell or a wrapper does. */
export function runProgram([file = "", ...args]: string[], shell: Shell): ExitStatus {
  const { trace, stderr } = shell;
  trace.countCommand();
  if (file === "") return NOT_FOUND;
  const name = posix.basename(file);
  const directory = posix.dirname(file);
  const isOnPath = !file.includes("/") || SYSTEM_DIRECTORY.test(directory) || directory === UNKNOWN;
  const utility = PRINTER_HANDLERS.get(name) ?? (name === "find" ? runFind : findUtilityHandler(name));
  if (utility && isOnPath) return utility(args, shell);

  const handler = WRAPPER_HANDLERS.get(name) ?? findInterpreterHandler(name);
  if (!handler && (file.includes("/") || !isKnown(file)) && !SYSTEM_DIRECTORY.test(directory))
    return executeFile(file, args, shell);

  const notFoundPattern = new RegExp(
    `(?<![\\w./-])${toMessagePattern(file)}['’]?: (?:(?:command )?not found|No such file)`,
  );
  const searchPath = shell.variables.get("PATH")?.[0] ?? UNKNOWN;
  const cacheKey = `${searchPath} ${file}`;
  const isAssumedInstalled =
    searchPath.includes(UNKNOWN) && ASSUMED_INSTALLED.test(directory === UNKNOWN ? name : file);
  const isMissing =
    trace.missingPrograms.get(cacheKey) ??
    ((!isAssumedInstalled || notFoundPattern.test(trace.output)) && trace.didFailWith(notFoundPattern, stderr));
  if (isKnown(file)) trace.missingPrograms.set(cacheKey, isMissing);
  if (isMissing) return NOT_FOUND;
  if (!handler) return runUnknownProgram(name, args, shell);
  return hasRejectedOption(args, shell) ? createFailureStatus() : handler(args, shell);
}

/** Whether an interpreter or wrapper rejected one of its own options, in which case it starts nothing. */
function hasRejectedOption(args: string[], { trace, stderr }: Shell): boolean {
  const end = args.findIndex((arg) => !arg.startsWith("-"));
  return args.slice(0, Math.max(end, 0)).some((option) => {
    const name = `(?:${toMessagePattern(option)}|-- '${toMessagePattern(option.slice(1))}')(?![\\w-])`;
    const message = new RegExp(`(?:[Uu]nknown|bad|invalid|unrecognized) option:? '?${name}|${name}: invalid option`);
    return message.test(trace.output) && trace.didFailWith(message, stderr);
  });
}

/** Runs `file` by its path. A permission error is traced too, because an upload is not documented to keep the executable bit. */
function executeFile(file: string, args: string[], shell: Shell): ExitStatus {
  const { trace } = shell;
  const path = resolvePath(shell.cwd, file);
  if (trace.disk.getEntryKind(path) === "missing") return NOT_FOUND;
  const notExecutablePattern = new RegExp(
    `${toMessagePattern(file)}['’]?: (?:Permission denied|cannot execute|.*bad interpreter)`,
  );
  if (trace.didFailWith(notExecutablePattern, shell.stderr)) return trace.choose() ? CANNOT_EXECUTE : NOT_FOUND;
  if (trace.disk.getEntryKind(path) === "directory") return CANNOT_EXECUTE;
  if (path.includes(UNKNOWN))
    trace.recordUntraced("code", args.join(" "), "the script is passed to a program whose name is computed");

  const [, interpreter, argument] = /^#![ \t]*(\S+)[ \t]*([^\n]*)/.exec(trace.disk.read(path)) ?? [];
  if (interpreter === undefined) return runFile({ language: "other", file, args }, shell);
  const words = [interpreter.replace(/^(\/usr)?\/bin\/(?=env$|bash$|sh$)/, ""), ...(argument?.split(" ") ?? [])];
  return runProgram([...words.filter(Boolean), file, ...args], shell);
}

/** An unknown program may run, copy or change any file that `args` names. */
function runUnknownProgram(name: string, args: string[], { trace, cwd, stdin, stdout }: Shell): ExitStatus {
  const { disk } = trace;
  const paths = args.map((arg) => resolvePath(cwd, arg));
  const texts = [...disk.writtenFiles].filter(([path]) => TASK_RUNNERS.test(name) || paths.includes(path));
  const inputs = [name, ...paths, stdin.text, ...texts.map(([, text]) => disk.mounts.findOriginal(text) ?? text)];
  trace.recordUntraced("code", inputs.join(" "), `the script is passed to ${name}, which skillkit cannot trace`);
  for (const path of paths) {
    if (disk.getEntryKind(path) === "file") disk.invalidate(path);
    if (!trace.disk.mounts.contains(path)) continue;
    trace.read.add(path);
    disk.mayContainCopies = true;
  }
  trace.hasOtherOutputSource = true;
  disk.hasUnknownFiles = true;
  stdout.write(createDerivedText(...paths));
  return {};
}
