import { memoizeByKey } from "../../base/memoize.js";
import type { SourceFile } from "../../skill/source-file.js";

const WRITING_CALL =
  /(?:write\w*|save\w*|dump|to_(?:csv|json|excel|html|markdown)|createWriteStream|appendFile\w*|touch|open)\s*\(/gi;
/** An `open` call without a write mode. */
const READ_ONLY_OPEN = /^open\s*\((?!.*["'][wax][bt+]{0,2}["'])/;
const SHELL_TARGET = /(?:>|\btee(?: -a)?|\btouch|\s-o|--output)[ =]*(\S+)/g;
const ASSIGNMENT = /^\s*(?:(?:const|let|var|local|export|readonly) )?([\w.]+)(?:: ?\w+)? ?=(?!=)/;

/** The maximum number of lines with the file name that are checked for a variable assignment. */
const MAX_INSPECTED_LINES = 10;

/** Whether the script `file` writes a file called `name`, directly or through a variable. */
export function isFileWrittenBy(file: SourceFile, name: string): boolean {
  if (!file.script || !file.text.includes(name)) return false;
  const variableNames = findLinesContaining(file, name).flatMap((line) => ASSIGNMENT.exec(line)?.[1] ?? []);
  return getWriteTargets(file).some((text) => [name, ...variableNames].some((word) => hasWord(text, word)));
}

function findLinesContaining({ text, lines }: SourceFile, name: string): string[] {
  const matchingLines: string[] = [];
  for (let index = text.indexOf(name); index !== -1 && matchingLines.length < MAX_INSPECTED_LINES; ) {
    const { start, end } = lines.getLineSpanAt(index);
    matchingLines.push(text.slice(start, Math.min(end, start + 300)));
    index = text.indexOf(name, end + 1);
  }
  return matchingLines;
}

/** Returns the source text of each write destination. Only parsed calls and commands are considered. */
const getWriteTargets = memoizeByKey((file: SourceFile) => [
  ...new Set(file.kind === "shell" ? listShellTargets(file) : listCallTargets(file)),
]);

function listShellTargets({ script, text, lines }: SourceFile): string[] {
  return (script?.commands ?? []).flatMap(({ words: [program] }) => {
    const line = program
      ? text.slice(program.start, Math.min(lines.getLineSpanAt(program.start).end, program.start + 300))
      : "";
    return Array.from(line.matchAll(SHELL_TARGET), ([, target = ""]) => target);
  });
}

function listCallTargets({ script, text, lines }: SourceFile): string[] {
  return (script?.findCallsUpTo(WRITING_CALL) ?? []).flatMap(({ name, start, end }) => {
    const method = name.slice(name.lastIndexOf(".") + 1);
    const line = lines.getLineSpanAt(end);
    const rest = text.slice(end, Math.min(line.end, end + 300));
    if (`${method}(`.search(WRITING_CALL) === -1 || READ_ONLY_OPEN.test(method + rest)) return [];
    const receiver = text.slice(Math.max(line.start, start - 100), end);
    // For these methods the receiver is the path. `write` and `dump` use a file that was opened earlier.
    if (/^(?:write_(?:text|bytes)|touch)$/.test(method)) return [receiver];
    return /^(?:write|writelines|dump)$/.test(method)
      ? []
      : [receiver, rest.replace(/^(\((?:[^,()]|\([^()]*\))*).*/, "$1")];
  });
}

function hasWord(text: string, word: string): boolean {
  for (let index = text.indexOf(word); index !== -1; index = text.indexOf(word, index + 1)) {
    if (!/\w/.test(text[index - 1] ?? "") && !/\w/.test(text[index + word.length] ?? "")) return true;
  }
  return false;
}
