import { forEachChild, parse, type Command as ShellCommand, type SyntaxNode, type WordPart } from "unbash";
import { LineIndex } from "./lines.js";
import { createLocatedText, ExtractedText, type LocatedText, toFileSpan } from "./located-text.js";
import type { Command, Import, ScriptParts } from "./script-parts.js";
import { findShellParseLimit } from "./shell-limits.js";

/** The `$` prompt, and the programs that run their remaining arguments as a command. */
const WRAPPER = /^(?:\$|sudo|env|exec|nohup)$/;
const WRAPPER_OPTION = /^-|^\w+=/;
/** Common expressions for the script's own directory. */
const SCRIPT_DIRECTORY =
  /^(?:\$\(\s*dirname\s+(?:--\s+)?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\s*\)|\$\{?(?:\w*SCRIPT_?DIR|DIR|HERE)\}?|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\})$/i;

export function parseShell(text: string): ScriptParts {
  return parseLocatedShell(
    text.includes("\r\n")
      ? new ExtractedText(text.replaceAll("\r\n", "\n"), new LineIndex(text), 1)
      : createLocatedText(text, 0),
  );
}

/** Returns the commands in a code block. If it is not valid shell, as when it includes output, each line is parsed alone. */
export function parseSampleCommands(sample: LocatedText): Command[] {
  const parts = parseLocatedShell(sample);
  if (parts.unreadFrom === undefined || findShellParseLimit(sample.text) !== undefined) return parts.commands;
  // A backslash joins a line to the next.
  return Array.from(sample.text.matchAll(/(?:.*\\\n){0,100}.+/g)).flatMap(({ 0: text, index }) => {
    return parseLocatedShell({ text, toFileOffset: (offset) => sample.toFileOffset(index + offset) }).commands;
  });
}

function parseLocatedShell(source: LocatedText): ScriptParts {
  const limitOffset = findShellParseLimit(source.text);
  const script = parse(source.text.slice(0, limitOffset));
  const commands: Command[] = [];
  const imports: Import[] = [];
  const pending: { node: SyntaxNode; isOptional: boolean }[] = [{ node: script, isOptional: false }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node } = next;
    // Escaped backticks are parsed from a decoded copy, whose offsets are not the file's.
    if (node.type === "Script" && node.source !== undefined) continue;
    if (node.type === "Command") {
      commands.push(...toCommand(node, source));
      imports.push(...toImport(node, source, next.isOptional));
    }
    const isOptional = next.isOptional || isConditional(node);
    forEachChild(node, (child) => pending.push({ node: child, isOptional }));
  }
  // This error is ignored: a `<placeholder>` at the end of a line parses as a redirect with no target, and the parser recovers.
  const errorOffset = script.errors?.find(({ message }) => message !== "expected redirect target")?.pos ?? limitOffset;
  return {
    imports: imports.sort((a, b) => a.start - b.start),
    calls: [],
    commands: commands.sort((a, b) => (a.words[0]?.start ?? 0) - (b.words[0]?.start ?? 0)),
    unreadFrom: errorOffset === undefined ? undefined : source.toFileOffset(errorOffset),
  };
}

/** Whether `node` is an `if`, a `case`, or a list such as `[ -f a ] && . a` or `. a || true`. */
function isConditional(node: SyntaxNode): boolean {
  if (node.type !== "AndOr") return node.type === "If" || node.type === "Case";
  return node.commands.some(
    (operand) =>
      operand.type === "TestCommand" ||
      (operand.type === "Command" && /^(?:\[|test|true|:)$/.test(operand.name?.value ?? "")),
  );
}

function toCommand({ name, args }: ShellCommand, source: LocatedText): Command[] {
  const words = (name ? [name, ...args] : []).map((word) => ({
    ...toFileSpan(source, word.pos, word.end),
    value: word.type === "Word" ? word.value : word.text,
  }));
  const first = words.findIndex(({ value }, i) => !WRAPPER.test(value) && (i === 0 || !WRAPPER_OPTION.test(value)));
  const program = words[first];
  if (!program) return [];
  // A leading `!` is removed, because notebooks use it to run a shell command.
  const withoutBang = program.value.startsWith("!") && {
    ...program,
    start: program.start + 1,
    value: program.value.slice(1),
  };
  return [{ words: [withoutBang || program, ...words.slice(first + 1)] }];
}

/**
 * Returns an import for `source` or `.` with a literal path under the script's own directory. Any other path is ignored,
 * because it depends on the working directory.
 */
function toImport({ name, args: [path] }: ShellCommand, source: LocatedText, optional: boolean): Import[] {
  if ((name?.value !== "source" && name?.value !== ".") || path?.type !== "Word") return [];
  const [directory, ...rest] = (path.parts ?? []).flatMap<WordPart>((part) =>
    part.type === "DoubleQuoted" ? part.parts : part,
  );
  const literals = rest.filter((part) => part.type === "Literal" || part.type === "SingleQuoted");
  const tail = literals.map(({ value }) => value).join("");
  const [first] = literals;
  if (!first || !SCRIPT_DIRECTORY.test(directory?.text ?? "") || literals.length < rest.length || !/^\/./.test(tail))
    return [];
  const span = toFileSpan(source, first.pos + first.text.indexOf("/") + 1, (literals.at(-1) ?? first).end);
  return [{ ...span, specifier: tail.slice(1), names: [], optional }];
}
