import { posix } from "node:path";
import { isWithin } from "../disk.js";
import { matchesPattern } from "../shell/glob.js";
import { runInSubshell, type Shell } from "../shell/state.js";
import type { ExitStatus } from "../trace.js";
import { isKnown, resolvePath, UNKNOWN } from "../unknown.js";

const ACTION = /^-(exec|execdir|print0?)$/;

/** Simulates `find`. In a directory whose contents are unknown, it finds either one unknown path or nothing. */
export function runFind(args: string[], shell: Shell): ExitStatus {
  const { trace } = shell;
  const firstFlagIndex = args.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = firstFlagIndex === -1 ? args : args.slice(0, firstFlagIndex);
  const expression = args.slice(roots.length);
  const actionIndex = expression.findIndex((arg) => ACTION.test(arg));
  const tests = actionIndex === -1 ? expression : expression.slice(0, actionIndex);
  const [action = "-print", ...actionArgs] = expression.slice(tests.length);
  const pathsByRoot = (roots.length > 0 ? roots : ["."]).map((root) => findPaths(root, tests, shell));
  const foundPaths = pathsByRoot.flatMap((paths) => paths ?? [UNKNOWN]);
  if (!action.startsWith("-exec")) {
    if (shell.stdout.isVisible) trace.echoedLines.add(UNKNOWN);
    if (actionArgs.length > 0)
      trace.recordUntraced("code", `${actionArgs.join(" ")} ${foundPaths}`, "find has more than one action");
    shell.stdout.write(
      (actionArgs.length > 0 ? [UNKNOWN] : foundPaths)
        .map((path) => path + (action === "-print0" ? "\0" : "\n"))
        .join(""),
    );
    return pathsByRoot.includes(undefined) ? {} : 0;
  }

  const end = actionArgs.findIndex((word) => word === ";" || word === "+");
  if (end === -1) return 1;
  if (end < actionArgs.length - 1)
    trace.recordUntraced("code", `${actionArgs.join(" ")} ${foundPaths}`, "find has more than one action");
  const paths = foundPaths.filter((path) => path !== UNKNOWN || trace.choose());
  // With `+`, the reverse order is traced too: `find` may pass the paths in any order, and an interpreter runs only the first.
  const isBatch = actionArgs[end] === "+" && paths.length > 1;
  if (isBatch && trace.choose()) paths.reverse();
  for (const group of isBatch ? [paths] : paths.map((path) => [path])) {
    const command = actionArgs
      .slice(0, end)
      .flatMap((word) => (word.includes("{}") ? group.map((path) => word.replaceAll("{}", () => path)) : [word]));
    const cwd = action === "-execdir" ? UNKNOWN : shell.cwd;
    runInSubshell(shell, { cwd }, (subshell) => shell.run.program(command, subshell));
  }
  if (isBatch && paths.length > 2 && !/^(cat|head|grep|wc|ls)$/.test(actionArgs[0] ?? "")) {
    for (const path of paths)
      trace.recordUntraced("path", resolvePath(shell.cwd, path), "find passes files in an unspecified order");
  }
  // The command's exit status affects that of `find` only with `+`.
  return pathsByRoot.includes(undefined) || (actionArgs[end] === "+" && paths.length > 0) ? {} : 0;
}

/** Returns undefined if the contents of `root` are unknown, or one of `tests` is not supported. */
function findPaths(root: string, tests: string[], { cwd, trace }: Shell): string[] | undefined {
  const { disk } = trace;
  const directory = resolvePath(cwd, root);
  const isComplete =
    disk.isFullyKnown(directory) && (directory !== disk.mounts.root || disk.mounts.skills.every(({ files }) => files));
  if (!isComplete || !isKnown(tests.join())) return undefined;
  let paths = disk.listPaths().filter((path) => isWithin(path, directory));
  const toOutputPath = (path: string) => root.replace(/\/$/, "") + path.slice(directory.length);
  for (let index = 0; index < tests.length; index += 2) {
    const value = tests[index + 1] ?? "";
    const test = new Map<string, (path: string) => boolean>([
      ["-name", (path) => matchesPattern(posix.basename(path), value)],
      ["-iname", (path) => matchesPattern(posix.basename(path).toLowerCase(), value.toLowerCase())],
      ["-path", (path) => matchesPattern(toOutputPath(path), value)],
      ["-type", (path) => value === (disk.getEntryKind(path) === "file" ? "f" : "d")],
      ["-maxdepth", (path) => path.slice(directory.length).split("/").length - 1 <= Number(value)],
    ]).get(tests[index] ?? "");
    if (!test) return undefined;
    paths = paths.filter(test);
  }
  return paths.map(toOutputPath);
}
