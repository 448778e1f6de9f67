import type { Env, StateBlock } from "markdown-it";

/**
 * Authors often put code fences inside a fenced sample document without lengthening the outer fence. CommonMark ends the
 * sample at the first inner closing fence, but a model reads on to the outer one. This parser does as the model does,
 * provided that the fences are balanced.
 */
export class FenceNestingState {
  /** At least one fence was parsed as containing other fences. */
  isUsed = false;
  /** Nesting left a closing fence unmatched, so the document must be parsed again as plain CommonMark. */
  isUnbalanced = false;
  /** Limits the failed searches for a closing fence, because each scans to the end of the file. */
  remainingFailures = 20;
}

interface NestingEnv extends Env {
  nesting?: FenceNestingState;
}

const FENCE_LINE = /^(?:(`{3,})(?!`)([^`]*)|(~{3,})(.*))$/s;
const SAMPLE_LANGUAGE = /^(?:markdown|md|mdx|text|)$/;

/** A markdown-it block rule for a fence that contains other fences. The built-in rule handles every other fence. */
export function parseNestedFence(state: StateBlock, startLine: number, endLine: number): boolean {
  const { nesting }: NestingEnv = state.env;
  const opener = nesting && nesting.remainingFailures > 0 ? parseFenceLine(state, startLine) : undefined;
  if (!nesting || !opener || !SAMPLE_LANGUAGE.test(parseFenceLanguage(opener.info))) return false;

  let depth = 1;
  let containsFence = false;
  let line = startLine + 1;
  for (; line < endLine && (state.isEmpty(line) || getRelativeIndent(state, line) >= 0); line++) {
    const inner = parseFenceLine(state, line);
    if (!inner?.marker.startsWith(opener.marker)) continue;
    containsFence ||= inner.info !== "";
    depth += inner.info === "" ? -1 : 1;
    if (depth === 0) break;
  }
  if (depth > 0) {
    if (containsFence) nesting.remainingFailures -= 1;
    if (opener.info === "" && nesting.isUsed) nesting.isUnbalanced = true;
  }
  if (depth > 0 || !containsFence) return false;

  nesting.isUsed = true;
  state.line = line + 1;
  const token = state.push("fence", "code", 0);
  token.info = opener.info;
  token.map = [startLine, state.line];
  token.content = state.getLines(startLine + 1, line, state.sCount[startLine] ?? 0, true);
  return true;
}

/** Returns the first word of a fence's `info` string in lower case, or "" if there is none. */
export function parseFenceLanguage(info: string): string {
  return /[\w+#-]+/.exec(info)?.[0].toLowerCase() ?? "";
}

function parseFenceLine(state: StateBlock, line: number): { marker: string; info: string } | undefined {
  const start = (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0);
  const first = state.src[start];
  if ((first !== "`" && first !== "~") || getRelativeIndent(state, line) >= 4) return undefined;
  const match = FENCE_LINE.exec(state.src.slice(start, state.eMarks[line]));
  return match ? { marker: match[1] ?? match[3] ?? "", info: (match[2] ?? match[4] ?? "").trim() } : undefined;
}

/** The indent is relative to the content of the open list item, so it is negative on a line that ends the item. */
function getRelativeIndent(state: StateBlock, line: number): number {
  return (state.sCount[line] ?? 0) - state.blkIndent;
}
