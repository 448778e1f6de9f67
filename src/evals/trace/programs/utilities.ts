import { posix } from "node:path";
import { isWithin } from "../disk.js";
import { createFileStream } from "../shell/redirect.js";
import type { Shell } from "../shell/state.js";
import { createFailureStatus, type ExitStatus } from "../trace.js";
import { createDerivedText, INPUT_DIRECTORY, isKnown, resolvePath, toMessagePattern, UNKNOWN } from "../unknown.js";
import { filterOperands, type ProgramHandler } from "./arguments.js";

// Common programs that start no other program. `CONTENT_PRINTERS` and `METADATA_UTILITIES` always print an error on failure.
const CONTENT_PRINTERS = /^(cat|head|tail|nl|tac|sed|cut|sort|uniq|tr|fold|less|more|strings|od|xxd|base64|column)$/;
const METADATA_UTILITIES = /^(ls|wc|stat|du|file|chmod|mktemp|date|uname|whoami|id|(md5|sha\d+)sum|cksum)$/;
const SEARCH_UTILITIES = /^(grep|egrep|fgrep|rg|awk|diff|cmp|jq)$/;

const FILE_MUTATOR_HANDLERS = new Map<string, ProgramHandler>(
  Object.entries<ProgramHandler>({
    cp: runCopy,
    tee: (args, shell) => {
      const files = resolveOperands(args, shell).map((path) => createFileStream(path, args.includes("-a"), shell));
      for (const stream of [shell.stdout, ...files]) stream.write(shell.stdin.text);
      return inferExitStatus("tee", args, shell);
    },
    mkdir: (args, shell) => {
      const paths = resolveOperands(args, shell);
      const mustSucceed = args.includes("-p") && paths.every((path) => shell.trace.disk.canWrite(path));
      const status = mustSucceed && !shell.trace.output.includes("mkdir: ") ? 0 : inferExitStatus("mkdir", args, shell);
      if (status === 0) for (const path of paths) shell.trace.disk.createDirectory(path);
      return status;
    },
    touch: createInvalidatingHandler("touch"),
    rm: createInvalidatingHandler("rm"),
    rmdir: createInvalidatingHandler("rmdir"),
    mv: createInvalidatingHandler("mv"),
    ln: createInvalidatingHandler("ln"),
  }),
);

export function findUtilityHandler(name: string): ProgramHandler | undefined {
  if (CONTENT_PRINTERS.test(name) || SEARCH_UTILITIES.test(name)) return (args, shell) => runReader(name, args, shell);
  if (!METADATA_UTILITIES.test(name)) return FILE_MUTATOR_HANDLERS.get(name);
  return (args, shell) => {
    const listsFiles = name === "ls" && args.length > 0 && areAllFiles(args, shell);
    const listsNothing =
      name === "ls" &&
      args.length === 1 &&
      shell.trace.disk.getEntryKind(resolveOperands(args, shell)[0] ?? "") === "missing";
    if (shell.stdout.isVisible) shell.trace.echoedLines.add(UNKNOWN);
    if (!listsNothing) shell.stdout.write(listsFiles ? `${args.toSorted().join("\n")}\n` : UNKNOWN);
    return inferExitStatus(name, args, shell);
  };
}

function runReader(name: string, args: string[], shell: Shell): ExitStatus {
  const { trace, stdin, stdout } = shell;
  const { disk } = trace;
  const isSearch = SEARCH_UTILITIES.test(name);
  const isRecursive = name === "rg" || (isSearch && args.some((arg) => /^-\w*[rR]/.test(arg)));
  const showsNothing = isSearch && args.some((arg) => /^-[a-z]*[lLcq]|^--(files-with|count|quiet)/.test(arg));
  // The first operand of these programs is a pattern or a script, not a file.
  const operands = filterOperands(args).slice(/grep|rg|awk|sed|jq|tr/.test(name) ? 1 : 0);
  const files = operands.filter((operand) => !/^\+?\d+$/.test(operand));
  const paths = resolveOperands(files.length === 0 && isRecursive ? ["."] : files, shell);

  if (!showsNothing) {
    for (const path of paths.filter((candidate) => disk.mounts.contains(candidate))) {
      for (const file of isRecursive ? [path, ...disk.mounts.listFilesWithin(path)] : [path]) trace.read.add(file);
    }
    trace.hasOtherOutputSource ||= paths.length > 0;
  }
  disk.hasUnknownFiles ||= name === "awk" || args.includes("-o");
  if (name === "awk" && /system|\|/.test(args.join()))
    trace.recordUntraced("code", args.join(" "), "awk may have started it");
  if (name === "sed" && args.some((arg) => /^-\w*i|^--in-place/.test(arg)))
    for (const path of paths) disk.invalidate(path);

  const texts = paths.length > 0 ? paths.map((path) => disk.read(path)) : [stdin.text];
  stdout.write(simulateOutput([name, ...args.filter((arg) => !files.includes(arg))].join(" "), texts, shell));
  if (paths.length === 0) stdin.text = name === "cat" ? "" : UNKNOWN;
  return isSearch ? inferSearchStatus(name, args, texts) : inferExitStatus(name, files, shell);
}

/** The exit status is known only for a `grep` of a literal string in known `texts`. */
function inferSearchStatus(name: string, args: string[], texts: string[]): ExitStatus {
  const [word = ""] = filterOperands(args);
  const isLiteralSearch =
    name === "grep" && /^[\w ]+$/.test(word) && args.every((arg) => /^[^-]|^-[qnclsF]+$/.test(arg));
  return isLiteralSearch && texts.every(isKnown) ? Number(!texts.some((text) => text.includes(word))) : {};
}

/** `filter` is the command without its file operands. */
function simulateOutput(filter: string, texts: string[], { trace }: Shell): string {
  const text = texts.join("");
  if (filter === "cat") return text;
  // These filters leave a single line unchanged, as in `find … | head -1`.
  if (/^((head|tail)( -n| -n?[1-9]\d*)?|sort|uniq)$/.test(filter) && isKnown(text) && /^(.*\n)?$/.test(text))
    return text;
  return createDerivedText(...texts.map((inputText) => trace.disk.mounts.findOriginal(inputText) ?? inputText));
}

function runCopy(args: string[], shell: Shell): ExitStatus {
  const { disk } = shell.trace;
  const sources = resolveOperands(args, shell);
  const target = sources.pop() ?? UNKNOWN;
  disk.hasUnknownFiles ||= isWithin(target, INPUT_DIRECTORY);
  const hasOnlyKnownFlags = args.every((arg) => !arg.startsWith("-") || /^-[rRapfv]+$/.test(arg));
  const mustSucceed =
    hasOnlyKnownFlags && areAllFiles(sources, shell) && (disk.canWrite(target) || disk.canWrite(`${target}/x`));
  const status = mustSucceed && !shell.trace.output.includes("cp: ") ? 0 : inferExitStatus("cp", args, shell);
  const isIntoDirectory = disk.getEntryKind(target) === "directory" || args.at(-1)?.endsWith("/");
  for (const source of sources) {
    const copyPath = isIntoDirectory ? `${target}/${posix.basename(source)}` : target;
    const isCopyKnown = status === 0 && hasOnlyKnownFlags && disk.getEntryKind(source) !== undefined;
    if (!isCopyKnown) disk.invalidate(copyPath);
    else if (disk.writtenFiles.has(source)) disk.write(copyPath, disk.read(source));
    else
      for (const file of disk.mounts.listFilesWithin(source))
        disk.write(copyPath + file.slice(source.length), disk.read(file));
    // The copy's path is uncertain, because `target` may be a directory that the tracer does not know about.
    disk.mayContainCopies ||= disk.mounts.contains(source) || disk.writtenFiles.size > 0;
  }
  return status;
}

function createInvalidatingHandler(name: string): ProgramHandler {
  return (args, shell) => {
    const { disk } = shell.trace;
    const paths = resolveOperands(args, shell);
    const sourcePaths = name === "mv" || name === "ln" ? paths.slice(0, -1) : [];
    for (const path of paths) disk.invalidate(path.split(UNKNOWN)[0]?.replace(/\/$/, "") ?? path);
    const target = paths.at(-1) ?? UNKNOWN;
    if (sourcePaths.length > 0)
      disk.writtenFiles.set(target, createDerivedText(...sourcePaths.map((path) => disk.read(path)), ...sourcePaths));
    disk.mayContainCopies ||= sourcePaths.length > 0;
    return inferExitStatus(name, args, shell);
  };
}

/** The utility `name` can have failed only if the output has its error message, or if stderr is not visible. */
function inferExitStatus(name: string, args: string[], shell: Shell): ExitStatus {
  const { trace, stderr } = shell;
  const operands = filterOperands(args);
  const onlyReads = /^(cat|head|tail|wc|ls)$/.test(name);
  if (onlyReads && areAllFiles(operands, shell) && !trace.output.includes(`${name}: `)) return 0;
  if (onlyReads && resolveOperands(operands, shell).some((path) => trace.disk.getEntryKind(path) === "missing"))
    return createFailureStatus();
  const operandPatterns = operands.map(toMessagePattern).filter((operand) => operand.length > 2);
  const errorPattern = new RegExp(`\\b${name}: .*(?:${operandPatterns.join("|")})['’]?(?::| for)`);
  if (operandPatterns.length > 0 && errorPattern.test(trace.output))
    return trace.didFailWith(errorPattern, stderr) ? createFailureStatus() : 0;
  return stderr.isVisible && !trace.output.includes(`${name}: `) ? 0 : {};
}

function resolveOperands(args: string[], { cwd }: Shell): string[] {
  return filterOperands(args).map((operand) => resolvePath(cwd, operand));
}

function areAllFiles(words: string[], { trace, cwd }: Shell): boolean {
  return words.every((word) => trace.disk.getEntryKind(resolvePath(cwd, word)) === "file");
}
