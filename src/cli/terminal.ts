import { formatHint, type Hint } from "../base/hint.js";
import type { SelectedTarget } from "../operations/context.js";
import type { ErrorReport } from "../operations/result.js";
import { waitForAnswer } from "./prompt-answer.js";
import { writeStdout } from "./stdout.js";
import {
  applyStyle,
  escapeNewlines,
  escapeRunnerCommands,
  renderJson,
  renderText,
  type Style,
  type Text,
} from "./text.js";

const VERB_WIDTH = 12;
const CLEAR_LINE = "\r\x1b[2K";

/** All CLI output. Results go to stdout and diagnostics to stderr. With `--json`, stdout contains only JSON. */
export class Terminal {
  readonly json: boolean;
  /** Set once the operation has selected a target. */
  target: SelectedTarget | undefined;
  private progressLine = "";

  constructor(json: boolean) {
    this.json = json;
  }

  /** Whether the user can be prompted. */
  get isInteractive(): boolean {
    return !this.json && process.stdin.isTTY && process.stderr.isTTY;
  }

  /** Prints `text` to stdout, unless `json` is set. */
  print(text: Text = ""): void {
    if (!this.json) this.writeLine(writeStdout, escapeRunnerCommands(renderText(text, supportsColour(process.stdout))));
  }

  /** Prints `lines` in a single write. */
  printLines(lines: readonly Text[]): void {
    if (lines.length > 0) this.print(lines.flatMap((line, index) => (index > 0 ? ["\n", line] : [line])));
  }

  /** Prints a right-aligned `verb`, followed by `text` on the same line. */
  printStep(verb: string, text: Text, style: Style = "green"): void {
    this.print([applyStyle(["bold", style], verb.padStart(VERB_WIDTH)), " ", escapeNewlines(text)]);
  }

  /** Prints `text` to stderr. */
  printNote(text: Text): void {
    this.writeLine(
      (line) => process.stderr.write(line),
      escapeRunnerCommands(renderText(text, supportsColour(process.stderr))),
    );
  }

  warn(text: Text): void {
    this.printNote([applyStyle(["bold", "yellow"], "warning"), ": ", escapeNewlines(text)]);
  }

  /** Prints nothing with `--json`, because the document contains the error. */
  printError(error: ErrorReport | undefined): void {
    if (!error || this.json) return;
    const { code, message, file, line, column, help } = error;
    const displayMessage = code === "internal" ? message : escapeNewlines(message);
    this.printNote([applyStyle(["bold", "red"], `error[${code}]`), applyStyle("bold", [": ", displayMessage])]);
    if (file !== undefined)
      this.printNote([applyStyle("blue", "  --> "), escapeNewlines([file, line, column].filter(Boolean).join(":"))]);
    if (help) this.printNote([applyStyle(["bold", "cyan"], "help"), ": ", escapeNewlines(help)]);
  }

  /** Adds the current `--target` to the commands in `hint`. */
  formatHint(hint: Hint): string {
    return formatHint(hint, this.target?.flag);
  }

  /** Prints output for a file or another program, without colour and without escaping CI runner commands. */
  printVerbatim(text: string): void {
    if (!this.json) this.writeLine(writeStdout, renderText(text, false));
  }

  /** Prints `value` to stdout, on one line unless `indent` is set. */
  printJson(value: unknown, indent?: number): void {
    this.writeLine(writeStdout, escapeRunnerCommands(renderJson(value, indent)));
  }

  /** Shows a transient progress line if stderr is a TTY. An empty `text` clears it. */
  showProgress(text: string): void {
    if (!process.stderr.isTTY || process.env.TERM === "dumb" || (text === "" && this.progressLine === "")) return;
    this.progressLine = renderText(text, false)
      .replaceAll("\n", " ")
      .slice(0, (process.stderr.columns || 80) - 1);
    process.stderr.write(CLEAR_LINE + this.progressLine);
  }

  /** The default answer is no. */
  async confirm(question: string): Promise<boolean> {
    this.showProgress("");
    const { confirm } = await import("@clack/prompts");
    return waitForAnswer(
      confirm({ message: renderText(question, false), initialValue: false, output: process.stderr }),
    );
  }

  private writeLine(write: (text: string) => unknown, line: string): void {
    if (this.progressLine) process.stderr.write(CLEAR_LINE);
    write(`${line}\n`);
    if (this.progressLine) process.stderr.write(this.progressLine);
  }
}

export function supportsColour(stream: NodeJS.WriteStream): boolean {
  if (process.env.NO_COLOR) return false;
  if (process.env.FORCE_COLOR !== undefined) return !["0", "false"].includes(process.env.FORCE_COLOR);
  return stream.isTTY && process.env.TERM !== "dumb";
}
