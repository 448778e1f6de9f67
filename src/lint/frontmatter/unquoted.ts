import { parseDocument } from "yaml";
import { PORTABLE_KEYS } from "../../platform/api-limits.js";
import { CLAUDE_CODE_KEYS } from "../../platform/claude-code.js";
import type { SourceFile } from "../../skill/source-file.js";
import { quoteYaml } from "../../syntax/fields.js";
import type { Span } from "../../syntax/lines.js";
import type { Violation } from "../rule.js";

const KEY = /^( *)([\w-]+):[ \t]+(?=\S)/;
const LABELLED_LINE = /\n[ \t]+([^\s:][^\n:]{0,40}):(?=\s|$)/;
const QUOTE_HELP = "put the value in quotes, or run `skillkit lint --fix`";

/** The source text of a value, including its indented continuation lines. */
interface RawValue extends Span {
  key: string;
  rawText: string;
}

export interface UnquotedTextViolation extends Violation {
  /**
   * True if Claude Code accepts the value by adding the quotes itself.
   * It does so for a single-line value of a top-level field.
   */
  isTolerated?: boolean;
}

/** Returns a violation if the YAML error at `offset` is in a plain-text value that needs quotes. */
export function checkUnquotedText(
  file: SourceFile,
  offset: number,
  yamlEnd: number,
): UnquotedTextViolation | undefined {
  const value = findEnclosingValue(file, offset, yamlEnd);
  // A block scalar or flow map is intentional syntax, so quoting it is not a safe fix.
  if (!value || /^(?:[|>][+\d-]*[ \t]*(?:\r?\n|$)|\{)/.test(value.rawText)) return undefined;
  const { key, rawText, start, end } = value;
  const labelViolation = checkIndentedLabel(value);
  if (labelViolation || /^["']/.test(rawText)) return labelViolation;
  const syntaxMatch = /^[@`*%[\]!&>|,]|^[-?] |:(?=\s|$)/.exec(rawText);
  if (!syntaxMatch) return undefined;
  return {
    span: { start: start + syntaxMatch.index, end: start + syntaxMatch.index + 1 },
    message: `the frontmatter is not valid YAML: the unquoted "${syntaxMatch[0].trim()}" in ${key} is read as syntax`,
    help: QUOTE_HELP,
    fix: [{ start, end, text: quoteYaml(rawText) }],
    isTolerated: !rawText.includes("\n") && file.lines.getPosition(start).column === key.length + 3,
  };
}

function findEnclosingValue({ text, lines }: SourceFile, offset: number, yamlEnd: number): RawValue | undefined {
  const getLineText = (line: number) => text.slice(lines.getLineSpan(line).start, lines.getLineSpan(line).end);
  const measureIndent = (line: number) => getLineText(line).search(/\S/);
  // Find the outermost key above `offset` whose value starts on the key's line.
  let firstLine: number | undefined;
  for (
    let line = lines.getPosition(offset).line, innerIndent = Number.POSITIVE_INFINITY;
    line > 1 && innerIndent > 0;
    line--
  ) {
    const indent = measureIndent(line);
    if (indent === -1 || indent >= innerIndent) continue;
    innerIndent = indent;
    if (KEY.test(getLineText(line))) firstLine = line;
  }
  const key = firstLine === undefined ? null : KEY.exec(getLineText(firstLine));
  if (firstLine === undefined || !key) return undefined;
  const indent = measureIndent(firstLine);
  let lastLine = firstLine;
  while (
    lines.getLineSpan(lastLine + 1).start < yamlEnd &&
    (measureIndent(lastLine + 1) > indent || measureIndent(lastLine + 1) === -1)
  )
    lastLine += 1;
  const start = lines.getLineSpan(firstLine).start + key[0].length;
  const rawText = text.slice(start, lines.getLineSpan(lastLine).end).trimEnd();
  return { key: key[2] ?? "", rawText, start, end: start + rawText.length };
}

/** Detects an indented line such as `Keywords: tea`, which YAML parses as a nested field. */
function checkIndentedLabel({ key, rawText, start, end }: RawValue): Violation | undefined {
  const match = LABELLED_LINE.exec(rawText);
  if (!match) return undefined;
  const [line, label = ""] = match;
  const labelEnd = start + match.index + line.length;
  const violation = {
    span: { start: labelEnd - label.length - 1, end: labelEnd },
    message: `the frontmatter is not valid YAML: "${label}:" is indented under ${key}, and is read as a field inside its text`,
  };
  // The label may be a field that was indented by mistake.
  // Quoting would turn that field into text, so no fix is offered for it.
  const labels = Array.from(rawText.matchAll(new RegExp(LABELLED_LINE, "g")), (labelMatch) => labelMatch[1] ?? "");
  const isField = (name: string) => [...PORTABLE_KEYS, ...CLAUDE_CODE_KEYS].includes(name);
  const mayBeField =
    labels.some(isField) || (key !== "description" && labels.some((name) => /^[a-z][\w-]*$/.test(name)));
  const text = mayBeField ? undefined : stripQuotes(rawText.slice(0, match.index));
  if (text === undefined) {
    return {
      ...violation,
      help: "if it is a field, align it with the other keys; otherwise put the whole value in quotes",
    };
  }
  return { ...violation, help: QUOTE_HELP, fix: [{ start, end, text: quoteYaml(text + rawText.slice(match.index)) }] };
}

/** Removes the quotes around the text before the label. Returns undefined if that would change its value. */
function stripQuotes(rawText: string): string | undefined {
  if (!/^["']/.test(rawText)) return rawText;
  const quoted = rawText.trimEnd();
  const { errors, contents } = parseDocument(quoted, { logLevel: "silent" });
  const isPlain = errors.length === 0 && contents?.toJSON() === quoted.slice(1, -1);
  return isPlain ? quoted.slice(1, -1) + rawText.slice(quoted.length) : undefined;
}
