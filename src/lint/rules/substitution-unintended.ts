import type { SourceFile } from "../../skill/source-file.js";
import { getMatchSpan } from "../../syntax/lines.js";
import type { Markdown } from "../../syntax/markdown.js";
import { createSkillWithBody } from "../examples.js";
import type { Rule, Violation } from "../rule.js";
import { CLAUDE_CODE_CLIENT } from "../sources.js";

/**
 * Matches `$0` (the first argument) to `$3`.
 * Claude Code also replaces higher numbers, but that many arguments are rare.
 */
const POSITIONAL_ARGUMENT = /(?<!\\)\$[0-3](?!\w|[.,]\d)/g;
const PRICE_SUFFIX = /^(?:\+|\/(?:mo|month|yr|year|day|hr|hour|user|seat)\b| ?[-–~] ?\$?\d| (?:[mb]illion|per)\b)/;
/** Claude Code does not substitute inside a single-quoted, single-line awk program. */
const IN_AWK_PROGRAM = /\bawk\b.*'[^']*$/;
const SCRIPT_OR_FUNCTION = /^#!|^[ \t]*(?:function \w+|[\w-]+ ?\(\)) ?\{/m;
const LANGUAGE_WITH_DOLLARS =
  /^(?:\w*sql|postgres|[jt]sx?|javascript|typescript|go|php|perl|ruby|rust|nginx|awk|swift)$/;
const COMMAND = /(?<!\S)!`[^`\n]{1,200}`/g;

export const substitutionUnintended: Rule = {
  id: "substitution-unintended",
  summary: "Claude Code replaces or runs text that is intended literally",
  reason:
    "When the skill is invoked with arguments, Claude Code replaces `$1` with one of them, even in prices and sample code. It runs a command after `!` even where the command is only quoted, and the skill fails to load if the command is not allowed.",
  source: CLAUDE_CODE_CLIENT,
  severity: { "claude-code": "warning" },
  examples: {
    bad: createSkillWithBody("A refill costs $1 per cup."),
    good: createSkillWithBody("A refill costs \\$1 per cup."),
  },
  *check({ entry, bodyStart }) {
    if (entry?.kind !== "markdown") return;
    for (const violation of [...checkPositionalArguments(entry), ...checkQuotedCommands(entry)]) {
      if ((violation.span?.start ?? 0) >= bodyStart) yield violation;
    }
  },
};

function* checkPositionalArguments({ text, markdown }: SourceFile): Generator<Violation> {
  const usesParametersByFence = new Map<number, boolean>();
  for (const match of text.matchAll(POSITIONAL_ARGUMENT)) {
    const { start, end } = getMatchSpan(match);
    const fence = markdown.findFenceAt(start);
    if (fence && !usesParametersByFence.has(fence.start)) {
      const usesParameters =
        LANGUAGE_WITH_DOLLARS.test(fence.language ?? "") || SCRIPT_OR_FUNCTION.test(fence.contents[0] ?? "");
      usesParametersByFence.set(fence.start, usesParameters);
    }
    const isLiteral = (fence && usesParametersByFence.get(fence.start)) || PRICE_SUFFIX.test(text.slice(end, end + 12));
    const lineBefore =
      text
        .slice(Math.max(0, start - 200), start)
        .split("\n")
        .at(-1) ?? "";
    if (!isLiteral || IN_AWK_PROGRAM.test(lineBefore)) continue;
    yield {
      span: { start, end },
      cause: "number",
      message: `Claude Code replaces this ${match[0]} with one of the skill's arguments, if enough are passed`,
      help: `write \\${match[0]}, or move the text to another file`,
    };
  }
}

function* checkQuotedCommands({ text, markdown }: SourceFile): Generator<Violation> {
  for (const match of text.matchAll(COMMAND)) {
    if (!isQuoted(markdown, match.index)) continue;
    yield {
      span: getMatchSpan(match),
      cause: "command",
      message: "Claude Code runs this command as the skill loads, though it is only quoted here",
      help: "put a backslash before the `!`, or move the text to another file",
    };
  }
}

/**
 * Whether the command at `offset` is in a code span, a comment, or a fence whose language is `md` or `markdown`. Other
 * fences do not count, because authors use them to wrap the output of a command that is meant to run.
 */
function isQuoted(markdown: Markdown, offset: number): boolean {
  const span = markdown.findCodeSpanAt(offset);
  // In the text "`a !` and `b`", the backtick after the `!` closes the first code span, so no command is quoted.
  if (span) return span.end > offset + 2;
  return (
    markdown.classifyOffset(offset) === "comment" ||
    /^(?:md|markdown)$/.test(markdown.findFenceAt(offset)?.language ?? "")
  );
}
