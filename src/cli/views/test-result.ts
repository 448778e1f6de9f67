import type { Check, RunIdentity, Status, TestResult } from "../../evals/results/result.js";
import { dedupeEvidence, formatVariantLabel } from "../../evals/results/result.js";
import { describeCost } from "../../evals/results/statistics/summary.js";
import { findCrashLine } from "../../evals/trace/crash-line.js";
import type { Step, ToolStep } from "../../evals/trace/steps.js";
import { describeStep, filterToolSteps, findLastPassage, splitTurns } from "../../evals/trace/steps.js";
import type { Terminal } from "../terminal.js";
import { applyStyle, type Style, type Text } from "../text.js";

export const STATUS_STYLE: Record<Status, Style> = { passed: "green", failed: "red", error: "yellow", skipped: "dim" };
const VERBS: Record<Status, string> = { passed: "Passed", failed: "Failed", error: "Error", skipped: "Skipped" };
const MAX_STEPS = 12;
const MAX_LINES = 8;
const MAX_LINE_LENGTH = 200;

/** Prints the result line and, for a failure or an error, the expected and actual values and the commands that ran. */
export function printResult(terminal: Terminal, result: TestResult): void {
  printResultLine(terminal, result);
  if (result.status === "failed" || result.status === "error")
    terminal.print([...formatResultDetails(result), ""].map(indentLine));
}

export function printResultLine(terminal: Terminal, result: TestResult, showTrial = false): void {
  const { status, kind, replayed, reused, durationMs, reason, baseline } = result;
  const cost =
    (kind === "prompt" || result.usage.output_tokens > 0) &&
    `${result.costUsd === null ? "cost " : ""}${describeCost(result)}`;
  const metrics = [`${(durationMs / 1000).toFixed(1)} s`, cost].filter(Boolean).join(", ");
  const detail = status === "skipped" ? reason?.message : reused ? "regraded" : replayed ? "replayed" : metrics;
  const style = baseline && status !== "error" ? "dim" : STATUS_STYLE[status];
  terminal.printStep(VERBS[status], [formatRunTitle(result, showTrial), applyStyle("dim", `  (${detail})`)], style);
}

export function formatRunTitle(run: RunIdentity, showTrial = false): string {
  const variant = formatVariantLabel(run).replace(/^folder( · |$)/, "");
  return [run.skill, run.case, variant && `[${variant}]`, showTrial && `#${run.trial}`].filter(Boolean).join(" ");
}

/** Returns the lines that explain a failure or an error. */
export function formatResultDetails({ kind, input, reason, checks, steps }: TestResult): Text[] {
  const unmetChecks = checks.filter(({ status }) => status !== "passed");
  const calls = filterToolSteps(steps);
  const isJudgedScript = kind === "script" && unmetChecks.some((check) => check.kind === "judge");
  const omittedCount = calls.length - MAX_STEPS;
  return [
    ...(kind === "prompt" && steps.length > 0 ? formatConversation(input, steps, unmetChecks) : []),
    ...(reason ? [[formatLabel("cause"), reason.message]] : []),
    ...dedupeEvidence(unmetChecks).flatMap(formatCheck),
    ...(calls.length > 0
      ? [[applyStyle("bold", "commands:"), omittedCount > 0 ? ` (${omittedCount} earlier ones are in the report)` : ""]]
      : []),
    ...calls
      .slice(-MAX_STEPS)
      .flatMap((step) => [
        ...formatToolCall(step),
        ...(isFailedStep(step) || isJudgedScript ? formatToolOutput(step) : []),
      ]),
    ...(reason?.help ? [[applyStyle(["bold", "cyan"], "help"), `: ${reason.help}`]] : []),
  ];
}

/** Formats each prompt and its answer. An answer that one of `unmetChecks` quotes is omitted. */
function formatConversation(input: string, steps: Step[], unmetChecks: Check[]): Text[] {
  const turns = splitTurns(steps);
  return turns.flatMap((turnSteps, index) => {
    const prompt = turnSteps[0]?.kind === "user" ? turnSteps[0].text : input;
    const answer = findLastPassage(turnSteps).trim();
    const isQuoted = unmetChecks.some(({ kind, turn = turns.length }) => kind === "text" && turn === index + 1);
    return [
      [formatLabel(turns.length > 1 ? `turn ${index + 1}` : "prompt"), truncateLine(prompt.replace(/\s+/g, " "))],
      ...(answer === "" || isQuoted ? [] : [applyStyle("bold", "answer:"), ...takeFirstLines(answer).map(quoteLine)]),
    ];
  });
}

export function formatToolCall(step: ToolStep): Text[] {
  return takeFirstLines(describeStep(step)).map((line) => ["  ", applyStyle("cyan", line)]);
}

/** Formats the last `MAX_LINES` lines of `output`. A crash's error message is also kept, because Node prints it above a long stack trace. */
export function formatToolOutput({ output, exitCode, error }: ToolStep): Text[] {
  const lines = output.trim() === "" ? [] : output.trimEnd().split("\n");
  const lastLines = lines.slice(-MAX_LINES);
  const crashLine = findCrashLine(output);
  const exitText = error ?? (exitCode ? `exit code ${exitCode}` : undefined);
  return [
    ...[
      ...(crashLine && !lastLines.includes(crashLine) ? [crashLine] : []),
      ...(lines.length > MAX_LINES ? ["…"] : []),
      ...lastLines,
    ].map(quoteLine),
    ...(exitText ? [["    ", applyStyle("yellow", exitText)]] : []),
  ];
}

export function indentLine(line: Text): Text {
  return line === "" ? "" : ["    ", line, "\n"];
}

function formatCheck({ status, turn, expected, actual, evidence = "" }: Check): Text[] {
  return [
    [formatLabel(turn ? `expected in turn ${turn}` : "expected"), expected],
    [formatLabel("got"), applyStyle(STATUS_STYLE[status], actual)],
    ...(evidence === "" ? [] : takeFirstLines(evidence).map(quoteLine)),
  ];
}

function isFailedStep({ exitCode, error }: ToolStep): boolean {
  return Boolean(exitCode || error);
}

function formatLabel(name: string): Text {
  return applyStyle("bold", `${name}: `);
}

function quoteLine(line: string): Text {
  return [applyStyle("blue", "    | "), truncateLine(line)];
}

function takeFirstLines(text: string): string[] {
  const lines = text.split("\n");
  return [...lines.slice(0, MAX_LINES).map(truncateLine), ...(lines.length > MAX_LINES ? ["…"] : [])];
}

function truncateLine(line: string): string {
  return line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line;
}
