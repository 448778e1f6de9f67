import { posix } from "node:path";
import { detectLanguage, type Language } from "../../../syntax/language.js";
import { catchReturn, createChildState, runInSubshell, type Shell, withState } from "../shell/state.js";
import { createFailureStatus, type ExitStatus } from "../trace.js";
import { isDerived, resolvePath, toMessagePattern, UNKNOWN } from "../unknown.js";
import { traceJavaScript } from "./javascript.js";
import { tracePython } from "./python.js";
import { didRaiseBetween } from "./python-traceback.js";

/** One invocation of an interpreter. */
export interface InterpreterCall {
  language: Language | "other";
  /** The file argument as written in the command; `-` for standard input. */
  file?: string;
  args: string[];
  /** For a shell: its options. */
  options?: Set<string>;
  /** The current shell runs the file, as with `source`. */
  isSourced?: boolean;
  isImported?: boolean;
}

export function runFile(invocation: InterpreterCall & { file: string }, shell: Shell): ExitStatus {
  const { trace, stdin } = shell;
  const { disk } = trace;
  const { file } = invocation;
  if (file === "-" || file === "/dev/stdin") {
    const { text } = stdin;
    stdin.text = "";
    return runCode({ ...invocation, file: undefined }, text, shell);
  }
  const path = resolvePath(shell.cwd, file);
  const entry = disk.getEntryKind(path);
  if (entry === "missing") return createFailureStatus();
  if (entry === "directory") {
    trace.recordUntraced(
      "path",
      `${path}/${invocation.language === "python" ? "__main__.py" : UNKNOWN}`,
      "the script's directory was run",
    );
    return {};
  }
  if (entry === undefined) {
    const name = toMessagePattern(posix.basename(file));
    const notFoundPattern = new RegExp(
      `(?:can't open file|[Cc]annot (?:open|find module)) .*${name}|${name}['’]?: No such file`,
    );
    const hasMountedFileName = [...disk.mounts.texts.keys()].some(
      (mountedPath) => posix.basename(mountedPath) === posix.basename(path),
    );
    const couldExist =
      !hasMountedFileName || disk.mayContainCopies || disk.writtenFiles.has(path) || path.includes(UNKNOWN);
    if (!couldExist && !trace.disk.mounts.contains(path)) return failWithMissingFile(notFoundPattern, shell);
    if (trace.didFailWith(notFoundPattern, shell.stderr)) return createFailureStatus();
    if (path.includes(UNKNOWN)) trace.recordUntraced("path", path, "the path of the script that ran is computed");
    else if (hasMountedFileName && !trace.disk.mounts.contains(path))
      trace.recordUntraced("code", posix.basename(path), "a file with the script's name ran, and may be a copy of it");
  }
  const isMounted = trace.disk.mounts.contains(path) && !path.includes(UNKNOWN);
  return runCode(invocation, disk.read(path), shell, isMounted ? path : undefined);
}

/** Runs `text` as code. It counts as a skill's script if `mountedPath` is set, or if it is an exact copy of one. */
export function runCode(invocation: InterpreterCall, text: string, shell: Shell, mountedPath?: string): ExitStatus {
  const { trace } = shell;
  const { language } = invocation;
  trace.countCommand();
  const script = mountedPath ?? trace.disk.mounts.findOriginal(text);
  trace.disk.hasUnknownFiles ||= script !== undefined || language !== "shell";
  if (script === undefined) {
    trace.hasOtherOutputSource ||= language !== "shell";
    return traceCode(invocation, text, shell);
  }
  const scriptLanguage = detectLanguage(script, text);
  if (language !== "other" && scriptLanguage !== undefined && scriptLanguage !== language) return {};
  // A file with no `#!` line is executed as shell code, so a Python or JavaScript file without one does not start.
  if (language === "other" && scriptLanguage !== undefined && scriptLanguage !== "shell" && !isDerived(text))
    return { mayBeShellError: true };
  const syntaxError = `File ".*${toMessagePattern(posix.basename(script))}", line \\d+\\n(?: .*\\n){0,2}(?:Syntax|Indentation|Tab)Error`;
  if (new RegExp(syntaxError).test(trace.output)) return 1;
  trace.started.add(script);
  shell.stdout.write(UNKNOWN);
  const mayStartOthers = invocation.isSourced || mentionsAnotherScript(script, text, shell);
  const shouldTrace = mayStartOthers && trace.followsScripts;
  if (mayStartOthers && !shouldTrace)
    trace.recordUntraced("words", text, `the script is named in ${script}, which is too complex to trace`);
  const tracedStatus = shouldTrace ? traceCode(invocation, text, shell) : undefined;
  // Tracing a Python or JavaScript program shows what it starts, but not that it succeeds.
  const isStatusUnknown = tracedStatus === undefined || (tracedStatus === 0 && language !== "shell");
  const status = isStatusUnknown ? { mayBeShellError: language === "shell" || language === "other" } : tracedStatus;
  const mayShowCrash = !invocation.isImported && !shouldTrace && trace.output.includes(`File "${script}"`);
  const exitStatus = mayShowCrash && didRaiseBetween(0, Infinity, { text, path: script }, shell) ? 1 : status;
  if (!invocation.isImported) trace.exitStatuses.set(script, exitStatus);
  return exitStatus;
}

/** Fails a command whose file cannot exist. Rejects the trace if stderr is visible and the output does not match `message`. */
function failWithMissingFile(message: RegExp, { trace, stderr }: Shell): ExitStatus {
  if (stderr.isVisible && !message.test(trace.output)) trace.rejectTrace();
  return createFailureStatus();
}

/** Whether `text`, the source of `script`, contains the name of another mounted script. Only then is `script` traced. */
function mentionsAnotherScript(script: string, text: string, { trace }: Shell): boolean {
  return [...trace.disk.mounts.texts].some(
    ([path, mountedText]) =>
      path !== script && detectLanguage(path, mountedText) && text.includes(posix.parse(path).name),
  );
}

function traceCode(invocation: InterpreterCall, text: string, shell: Shell): ExitStatus {
  const { language, file, args, options = new Set(), isSourced, isImported } = invocation;
  if (language === "other" || isDerived(text)) {
    shell.trace.recordUntraced("code", text, "the script is named in code that skillkit cannot trace");
    shell.trace.hasOtherOutputSource = true;
    shell.stdout.write(UNKNOWN);
    return { mayBeShellError: true };
  }
  if (language === "shell") {
    const parameters = [file ?? "bash", ...args];
    const runSource = (subshell: Shell) => shell.run.source(text, subshell);
    if (!isSourced) return runInSubshell(shell, { ...createChildState(shell, parameters), options }, runSource);
    return withState(shell, args.length > 0 ? { parameters } : {}, () => catchReturn(() => runSource(shell)));
  }
  shell.stdout.write(UNKNOWN);
  const path = file === undefined ? undefined : resolvePath(shell.cwd, file);
  if (isImported && path) {
    if (shell.trace.imported.has(path)) return {};
    shell.trace.imported.add(path);
  }
  return runInSubshell(shell, {}, (subshell) => {
    const load = (module: string) => runFile({ language, file: module, args: [], isImported: true }, subshell);
    return (language === "python" ? tracePython : traceJavaScript)({ text, path, isImported, load }, subshell);
  });
}
