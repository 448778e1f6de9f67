import type { Shell } from "../shell/state.js";
import { toMessagePattern } from "../unknown.js";
import type { SourceCode } from "./arguments.js";

export const PRINTS_TRACEBACKS = /traceback|exc_info|\.exception\(/;

const RUNS_INLINE_CODE = /python3? +[-<]|["']-c["']/;

/** Whether an uncaught exception ended the program in a top-level statement from `firstLine` to `lastLine`. */
export function didRaiseBetween(
  firstLine: number,
  lastLine: number,
  { text, path }: Pick<SourceCode, "text" | "path">,
  { trace, stderr }: Shell,
): boolean {
  const file = path === undefined ? "<(?:stdin|string)>" : `.*${toMessagePattern(path)}`;
  const buildHeaderPattern = (line: string) => `last\\):\\n +File "${file}", line (${line}), in <module>`;
  const lines = Array.from(trace.output.matchAll(new RegExp(buildHeaderPattern("\\d+"), "g")), ([, line]) =>
    Number(line),
  );
  const line = lines.find((lineNumber) => lineNumber >= firstLine && lineNumber <= lastLine);
  if (line !== undefined) {
    // The traceback does not prove that this code ended there if the code can print tracebacks that it catches, or if it is
    // inline code and a mounted script runs inline code too. Both results are then explored.
    const isAmbiguous =
      path === undefined &&
      [...trace.disk.mounts.texts].some(
        ([file, mountedText]) => !file.endsWith(".md") && RUNS_INLINE_CODE.test(mountedText),
      );
    const isUncaughtHere = !isAmbiguous && !PRINTS_TRACEBACKS.test(text);
    return isUncaughtHere ? trace.didFailWith(new RegExp(buildHeaderPattern(String(line))), stderr) : trace.choose();
  }
  // Syntax errors, errors in an imported module and errors in a notebook cell have other formats.
  const hasOtherError = lines.length === 0 && /Error|Traceback|Killed/.test(trace.output);
  return (hasOtherError || !stderr.isVisible) && trace.choose();
}
