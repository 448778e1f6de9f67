import type { ParameterExpansionPart, ParsedScript, Word, WordPart } from "unbash";
import { createFailureStatus } from "../trace.js";
import { FAILURE_CODE, isKnown, START_DIRECTORY, toSubstitutionValue, UNKNOWN } from "../unknown.js";
import { escapeGlob, expandGlob, matchesPattern } from "./glob.js";
import { createBufferStream, Jump, runInSubshell, type Shell } from "./state.js";

/**
 * A segment of an expanded word. A `quoted` segment is used as it is, a `glob` is matched against paths, and an `unquoted`
 * expansion is split at whitespace and then matched against paths. Null separates the items of "$@".
 */
type Segment = { text: string; kind: "quoted" | "glob" | "unquoted" } | null;

const MAX_WORD_LENGTH = 1_000_000;
const MAX_WORDS = 1000;

/** Expands `word` to arguments: braces, variables and substitutions, then field splitting and globs. */
export function expandWord(word: Word, shell: Shell): string[] {
  return expandBraces(getWordParts(word)).flatMap((parts) =>
    splitFields(parts.flatMap((part) => expandPart(part, shell, false))).flatMap(({ text, pattern }) =>
      pattern === escapeGlob(text) ? [text] : expandGlob(text, pattern, shell),
    ),
  );
}

/** Expands `word` without field splitting, as in an assignment or a here-document. */
export function expandText(word: Word | readonly WordPart[], shell: Shell): string {
  const parts = "type" in word ? getWordParts(word) : word;
  const text = parts.flatMap((part) => expandPart(part, shell, true).map((segment) => segment?.text ?? " ")).join("");
  return text.length > MAX_WORD_LENGTH ? UNKNOWN : text;
}

/** Expands `word` as the pattern of a `case` or of `==`. */
export function expandPattern(word: Word, shell: Shell): string {
  return getWordParts(word)
    .flatMap((part) => expandPart(part, shell, false))
    .map((segment) => (segment?.kind === "quoted" ? escapeGlob(segment.text) : (segment?.text ?? " ")))
    .join("");
}

function getWordParts({ parts, text, value, pos, end }: Word): readonly WordPart[] {
  const [first, ...rest] = parts ?? [{ type: "Literal", text, value, pos, end }];
  if (first?.type !== "Literal" || !/^~(\/|$)/.test(first.text)) return first ? [first, ...rest] : [];
  return [{ ...first, value: START_DIRECTORY + first.value.slice(1) }, ...rest];
}

function expandBraces(parts: readonly WordPart[]): WordPart[][] {
  let words: WordPart[][] = [[]];
  for (const part of parts) {
    const alternatives: WordPart[] =
      part.type === "BraceExpansion"
        ? parseBraceItems(part.text.slice(1, -1)).map((value) => ({ ...part, type: "Literal", value }))
        : [part];
    words = words.flatMap((word) => alternatives.map((alternative) => [...word, alternative]));
    if (words.length > MAX_WORDS) throw new RangeError("too many words");
  }
  return words;
}

function parseBraceItems(inner: string): string[] {
  if (/^[\w./-]*(,[\w./-]*)+$/.test(inner)) return inner.split(",");
  // For a range, only the first item is computed. `UNKNOWN` represents the rest.
  return /^\w+\.\./.test(inner) ? [inner.split("..")[0] ?? "", UNKNOWN] : [UNKNOWN];
}

function expandPart(part: WordPart, shell: Shell, isQuoted: boolean): Segment[] {
  const toSegments = (items: string[]): Segment[] =>
    items.flatMap((text, index) => [...(index > 0 ? [null] : []), { text, kind: isQuoted ? "quoted" : "unquoted" }]);
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [{ text: part.value, kind: "quoted" }];
    case "Glob":
    case "BraceExpansion":
      return [{ text: part.text, kind: "glob" }];
    case "DoubleQuoted":
    case "LocaleString": {
      const segments = part.parts.flatMap((inner) => expandPart(inner, shell, true));
      return segments.length > 0 || part.text.includes("@") ? segments : [{ text: "", kind: "quoted" }];
    }
    case "SimpleExpansion":
      return toSegments(lookUpParameter(part.text.slice(1), undefined, shell));
    case "ParameterExpansion":
      return toSegments(expandParameter(part, shell));
    case "CommandExpansion":
      return toSegments([toSubstitutionValue(runSubstitution(part.script, shell))]);
    case "ProcessSubstitution": {
      const path = `/dev/fd/${part.pos}`;
      shell.trace.disk.write(path, runSubstitution(part.script, shell));
      return toSegments([path]);
    }
    default:
      if (/\$\((?!\()|`/.test(part.text))
        shell.trace.recordUntraced(
          "code",
          part.text,
          "the script is named in a command substitution inside arithmetic",
        );
      return toSegments([UNKNOWN]);
  }
}

function runSubstitution(script: ParsedScript | undefined, shell: Shell): string {
  const stdout = createBufferStream();
  shell.lastStatus = runInSubshell(shell, { stdout }, (subshell) => {
    if (!subshell.options.has("posix")) subshell.options.delete("errexit");
    return shell.run.list(script?.commands ?? [], subshell);
  });
  return stdout.text;
}

function lookUpParameter(name: string, index: string | undefined, shell: Shell): string[] {
  const { parameters, variables, lastStatus, trace, options } = shell;
  if (name === "@") return parameters.slice(1);
  if (name === "*") return [parameters.slice(1).join(" ")];
  if (name === "#") return [String(parameters.length - 1)];
  if (name === "?")
    return [
      typeof lastStatus === "number" ? String(lastStatus) : trace.resolveSuccess(lastStatus) ? "0" : FAILURE_CODE,
    ];
  if (name === "PWD") return [shell.cwd];
  if (name === "BASH_SOURCE") return [parameters[0] ?? UNKNOWN];
  const items = /^\d+$/.test(name) ? parameters.slice(Number(name)) : variables.get(name);
  const isUnbound = () => trace.mayHaveFailedWith(/unbound variable|parameter not set/, shell.stderr);
  if (options.has("nounset") && !items?.length && isUnbound()) throw new Jump("exit", createFailureStatus());
  // A variable that the command did not set may come from the container's environment.
  if (!items) return [UNKNOWN];
  if (index === "@" || index === "*") return items;
  return [/^\d*$/.test(index ?? "") ? (items[Number(index ?? 0)] ?? "") : UNKNOWN];
}

function expandParameter({ parameter, index, prefix, operation }: ParameterExpansionPart, shell: Shell): string[] {
  const items = lookUpParameter(parameter, index?.text, shell);
  const [value = ""] = items;
  if (prefix) return [UNKNOWN];
  if (!operation) return items;
  if (operation.type === "Default") {
    const isSet = value === UNKNOWN ? shell.trace.choose() : value !== "";
    if (operation.operator.endsWith("+")) return [isSet ? expandText(operation.operand, shell) : ""];
    if (isSet) return items;
    if (operation.operator.endsWith("?")) throw new Jump("exit", createFailureStatus());
    const fallback = expandText(operation.operand, shell);
    if (operation.operator.endsWith("=")) shell.variables.set(parameter, [fallback]);
    return [fallback];
  }
  if (operation.type !== "Remove" || !isKnown(value) || value.length > 1000) return [UNKNOWN];
  const pattern = expandPattern(operation.operand, shell);
  const isPrefix = operation.operator.startsWith("#");
  const splitOffsets = Array.from({ length: value.length + 1 }, (_, offset) => offset).filter((offset) =>
    matchesPattern(isPrefix ? value.slice(0, offset) : value.slice(offset), pattern),
  );
  const splitOffset = splitOffsets.at(operation.operator === "#" || operation.operator === "%%" ? 0 : -1);
  if (splitOffset === undefined) return [isKnown(pattern) ? value : UNKNOWN];
  return [isPrefix ? value.slice(splitOffset) : value.slice(0, splitOffset)];
}

function splitFields(segments: Segment[]): { text: string; pattern: string }[] {
  const fields = [{ text: "", pattern: "", isKept: false }];
  for (const segment of segments) {
    const splitTexts =
      segment === null ? ["", ""] : segment.kind === "unquoted" ? segment.text.split(/[ \t\n]+/) : [segment.text];
    for (const [index, text] of splitTexts.entries()) {
      const field = (index === 0 && fields.pop()) || { text: "", pattern: "", isKept: false };
      const isQuoted = segment?.kind === "quoted";
      fields.push({
        text: field.text + text,
        pattern: field.pattern + (isQuoted ? escapeGlob(text) : text),
        isKept: field.isKept || isQuoted || text !== "",
      });
    }
  }
  return fields.filter(({ isKept }) => isKept);
}
