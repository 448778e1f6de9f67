import { isScalar, type Scalar, type YAMLSeq } from "yaml";
import { createYamlError, createYamlWarning, formatQuoteHelp, TEXT_CHECKS, type YamlDiagnostic } from "./diagnostic.js";

/** Matches a comment that is probably text, as in `Order #42` or `Invoice # 7`. A real comment has a space after `#`, or several before it. */
const TEXT_LIKE_COMMENT = /^ #(\S| \d+$)/;

/** Diagnoses a prompt, a judge statement or a search string. */
export function diagnoseText(node: Scalar, key: string, text: string): YamlDiagnostic | undefined {
  const { literal, comment } = getScalarSource(node, text);
  if (node.type === "PLAIN" && TEXT_LIKE_COMMENT.test(literal === "" ? ` ${comment.trimStart()}` : comment)) {
    const fullText = (literal + comment).trim().replace(/\s+/g, " ");
    return createYamlError(
      node,
      `has text that YAML truncates at "#", which starts a comment`,
      `${formatQuoteHelp(fullText)}; a comment needs a space after its "#"`,
    );
  }
  if (key === "prompt" || key === "system") return undefined;
  if (node.type === "PLAIN" && /\n *- /.test(literal)) {
    return createYamlError(node, "has a list item that YAML joins to the one above it", "indent the items equally");
  }
  if (node.type === "QUOTE_DOUBLE" && TEXT_CHECKS.has(key) && hasAccidentalEscape(literal)) {
    return createYamlError(node, "has a backslash that YAML turns into a control character", "use single quotes");
  }
  // The remaining diagnostics apply only to `excludes`. If YAML alters a string, `contains` fails visibly, but `excludes` passes silently.
  if (key !== "excludes") return undefined;
  const patternDiagnostic = diagnoseExcludedPattern(node);
  if (patternDiagnostic) return patternDiagnostic;
  if (node.type === "PLAIN" && literal.includes("\n")) {
    return createYamlWarning(
      node,
      "has several lines under `excludes` that YAML joins into one string",
      "make each line an item, or quote the entire string",
    );
  }
  const endsInNewline = node.type?.startsWith("BLOCK") && String(node.value).endsWith("\n");
  return endsInNewline
    ? createYamlWarning(
        node,
        "has an `excludes` string with a trailing newline, so it matches only at the end of a line",
        "start it with `|-`",
      )
    : undefined;
}

/** `excludes` searches for literal text, so a regular expression in it never matches. */
function diagnoseExcludedPattern(node: Scalar): YamlDiagnostic | undefined {
  const fragment = String(node.value);
  const flags = /^\(\?[is]+\)(?=.)/.exec(fragment)?.[0] ?? "";
  const pattern = `${flags}^(?!.*(?:${fragment.slice(flags.length)}))`;
  const help = `to forbid a pattern, write matches: ['${pattern.replaceAll("'", "''")}']`;
  if (flags !== "" || /^\\b.+\\b$/.test(fragment)) {
    return createYamlError(node, "has a regular expression under `excludes`, which takes literal text", help);
  }
  const message = "has what may be a regular expression under `excludes`, which takes literal text";
  if (!fragment.startsWith("|") && /\w\|\w/.test(fragment))
    return createYamlWarning(node, message, "make each alternative an item");
  return /\\[dsw][+*{]|\w\.\*\w/.test(fragment) ? createYamlWarning(node, message, help) : undefined;
}

/** In a flow sequence, every comma ends an item, including a comma inside a number or a sentence. */
export function diagnoseCommas({ flow, items }: YAMLSeq, key: string, text: string): YamlDiagnostic | undefined {
  if (!flow || !(TEXT_CHECKS.has(key) || key === "judge")) return undefined;
  const diagnostics = items.flatMap((right, index) => {
    const left = items[index - 1];
    if (!isPlain(left) || !isPlain(right)) return [];
    const [leftText, rightText] = [getScalarSource(left, text).literal, getScalarSource(right, text).literal];
    const separator = text.slice(left.range?.[1], right.range?.[0]);
    const diagnosticArgs = [
      left,
      `has text that YAML splits at its comma`,
      `${formatQuoteHelp(leftText + separator + rightText)}, or quote each part`,
    ] as const;
    if (separator === "," && /\d$/.test(leftText) && /^\d/.test(rightText)) return [createYamlError(...diagnosticArgs)];
    const isOneSentence = key === "judge" && separator === ", " && /^\p{Ll}/u.test(rightText);
    return separator === "," || isOneSentence ? [createYamlWarning(...diagnosticArgs)] : [];
  });
  return diagnostics.find(({ isWarning }) => !isWarning) ?? diagnostics[0];
}

/** Returns the source text of a scalar, and any comment after it on the same line, including the leading whitespace. */
export function getScalarSource({ range }: Scalar, text: string): { literal: string; comment: string } {
  const [start = 0, end = 0] = range ?? [];
  const commentPattern = /[ \t]*#.*/y;
  commentPattern.lastIndex = end;
  return { literal: text.slice(start, end), comment: commentPattern.exec(text)?.[0].trimEnd() ?? "" };
}

function isPlain(node: unknown): node is Scalar {
  return isScalar(node) && node.type === "PLAIN";
}

/** Whether `quoted` has a regex `\b` or a Windows path such as `C:\temp`, which YAML reads as an escape. */
function hasAccidentalEscape(quoted: string): boolean {
  return /\\b|\b[A-Z]:\\[aefnrtv][a-z]/.test(quoted.replaceAll("\\\\", " "));
}
