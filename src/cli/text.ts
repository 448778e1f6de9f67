import { styleText } from "node:util";
import getDisplayWidth from "fast-string-width";
import type { ProcessEnv } from "../base/context.js";
import { createRedactor, type Redactor } from "../base/credentials.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "cyan";

/** Printable text. Styles are nodes instead of escape codes, so that every string can be sanitized. */
export type Text = string | { styles: Style[]; text: Text } | Text[];

export function applyStyle(style: Style | Style[], text: Text): Text {
  return { styles: Array.isArray(style) ? style : [style], text };
}

// Control characters other than tab and newline, and bidirectional formatting characters.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Commands that a CI runner executes from a job's output: `::error::` at the start of a line, or `##[error]` anywhere. */
const RUNNER_COMMAND = /^[ \t]*:(?=:[\w-]+(?: |::))|#(?=#(?:vso)?\[)/gm;

// Scanning `process.env` for credentials is too slow to repeat for each string.
let redactor: Redactor | undefined;

/** Sets the credentials that are redacted from all rendered text. The default is those in `process.env`. */
export function setRedactedCredentials(processEnv: ProcessEnv): void {
  redactor = createRedactor(processEnv);
}

export function renderText(text: Text, useColour: boolean): string {
  if (typeof text === "string") return sanitize(text.replaceAll("\r\n", "\n"));
  if (Array.isArray(text)) return text.map((part) => renderText(part, useColour)).join("");
  const innerText = renderText(text.text, useColour);
  return useColour ? styleText(text.styles, innerText, { validateStream: false }) : innerText;
}

/** Replaces each newline with `\n`. Use it for untrusted text, such as a file name or a server response, in which a newline could imitate a new message. */
export function escapeNewlines(text: Text): Text {
  if (typeof text === "string") return text.replace(/\r?\n/g, "\\n");
  return Array.isArray(text) ? text.map(escapeNewlines) : { ...text, text: escapeNewlines(text.text) };
}

/** Escapes one character of each CI runner command in the rendered `lines`. */
export function escapeRunnerCommands(lines: string): string {
  return lines.replace(RUNNER_COMMAND, (match) => match.slice(0, -1) + escapeCharacter(match.slice(-1)));
}

/** Serializes `value` with credentials redacted and terminal control characters escaped. */
export function renderJson(value: unknown, indent?: number): string {
  return sanitize(JSON.stringify(value, null, indent));
}

/** Returns one line per row of `cells`, padded into columns. */
export function formatTable(cells: Text[][]): Text[] {
  const rows = cells.map((row) => row.map(escapeNewlines).map((text) => ({ text, width: measureWidth(text) })));
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, { width }] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width);
  }
  return rows.map((row) => {
    const lastColumn = row.findLastIndex(({ width }) => width > 0);
    return row
      .slice(0, lastColumn + 1)
      .map(({ text, width }, column) =>
        column === lastColumn ? text : [text, " ".repeat((widths[column] ?? 0) - width + 2)],
      );
  });
}

function measureWidth(text: Text): number {
  const rendered = renderText(text, false);
  // `getDisplayWidth` is slow for a table with thousands of rows, in which most cells are printable ASCII.
  return /^[ -~]*$/.test(rendered) ? rendered.length : getDisplayWidth(rendered);
}

function sanitize(text: string): string {
  redactor ??= createRedactor(process.env);
  return redactor(text).replace(UNPRINTABLE, escapeCharacter);
}

function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
