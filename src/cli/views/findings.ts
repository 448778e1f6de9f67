import getDisplayWidth from "fast-string-width";
import type { Excerpt, Severity } from "../../lint/finding.js";
import type { FindingReport, LocationReport } from "../../operations/findings.js";
import type { Terminal } from "../terminal.js";
import { applyStyle, escapeNewlines, renderText, type Style, type Text } from "../text.js";

export const SEVERITY_STYLE: Record<Severity, Style> = { error: "red", warning: "yellow", note: "cyan" };

const MAX_PRINTED_LOCATIONS = 3;

/** Prints each finding with its source excerpt and help, followed by a blank line. */
export function printFindings(
  terminal: Terminal,
  findings: readonly FindingReport[],
  { useStderr = false } = {},
): void {
  if (terminal.json) return;
  for (const finding of findings) {
    const text = formatFinding(finding).map((line) => [line, "\n"]);
    if (useStderr) terminal.printNote(text);
    else terminal.print(text);
  }
}

export function formatLocation({ file, line, column }: LocationReport): Text {
  return escapeNewlines(`${file}:${line}:${column}`);
}

function formatFinding(finding: FindingReport): Text[] {
  const { rule, severity, message, line, excerpt, help, otherPlaces: otherLocations = [] } = finding;
  const style = SEVERITY_STYLE[severity];
  const gutter = " ".repeat(Math.max(String(line).length, 2));
  return [
    [applyStyle(["bold", style], `${severity}[${rule}]`), applyStyle("bold", escapeNewlines(`: ${message}`))],
    [applyStyle("blue", `${gutter}--> `), formatLocation(finding)],
    ...(excerpt ? formatExcerpt(excerpt, String(line).padStart(gutter.length), style) : []),
    ...otherLocations
      .slice(0, MAX_PRINTED_LOCATIONS)
      .map((location) => [applyStyle("blue", `${gutter}::: `), formatLocation(location)]),
    [applyStyle(["bold", "cyan"], "help"), escapeNewlines(`: ${help}`)],
  ];
}

function formatExcerpt(excerpt: Excerpt, lineNumber: string, style: Style): Text[] {
  const before = escapeInvisibleCharacters(excerpt.before);
  const marked = escapeInvisibleCharacters(excerpt.marked);
  const margin = applyStyle("blue", `${" ".repeat(lineNumber.length)} |`);
  const carets = applyStyle(["bold", style], "^".repeat(Math.max(getDisplayWidth(marked), 1)));
  return [
    margin,
    [applyStyle("blue", `${lineNumber} | `), before, marked, escapeInvisibleCharacters(excerpt.after)],
    [margin, " ".repeat(getDisplayWidth(before) + 1), carets],
  ];
}

/** Expands tabs and escapes zero-width characters, so that the carets align with `text`. */
function escapeInvisibleCharacters(text: string): string {
  const escapeCodePoint = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return renderText(text.replaceAll("\t", "    ").replace(/(?!\u200d)[\p{Cf}\p{Zl}\p{Zp}]/gu, escapeCodePoint), false);
}
