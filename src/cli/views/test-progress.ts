import { formatCost, sumCosts } from "../../evals/cost/usage.js";
import type { TestEvent } from "../../evals/options.js";
import type { Step } from "../../evals/trace/steps.js";
import { describeStep, isToolStep } from "../../evals/trace/steps.js";
import type { Terminal } from "../terminal.js";
import type { Text } from "../text.js";
import { formatRunTitle, formatToolCall, formatToolOutput, printResultLine } from "./test-result.js";

export interface ProgressOptions {
  /** Streams the model's text and tool calls. Ignored for multiple runs, whose output would interleave. */
  isLive: boolean;
  /** Prints no line per result, because a table follows. */
  hideResultLines?: boolean;
}

/** Returns a listener that prints one line per result, and keeps a transient progress line up to date. */
export function createTestProgressListener(
  terminal: Terminal,
  { isLive, hideResultLines }: ProgressOptions,
): (event: TestEvent) => void {
  let total = 0;
  let hasTrials = false;
  let doneCount = 0;
  let spentUsd: number | null = 0;
  const updateProgress = (activity = "") =>
    terminal.showProgress(`Testing ${doneCount}/${total}${spentUsd ? `, ${formatCost(spentUsd)}` : ""}  ${activity}`);

  return (event) => {
    if (event.type === "planned") {
      ({ total, hasTrials } = event);
      updateProgress();
    }
    if (event.type === "progress") terminal.showProgress(event.message);
    if (event.type === "step") {
      const { run, step, finished } = event;
      if (isLive && total === 1) for (const line of formatLiveStep(step, finished)) terminal.print(line);
      else if (isToolStep(step)) updateProgress(`${formatRunTitle(run)}: ${describeStep(step).slice(0, 200)}`);
    }
    if (event.type === "result") {
      const { result } = event;
      doneCount += 1;
      spentUsd = sumCosts([spentUsd, result.spent.costUsd]);
      if (isLive && total > 1) terminal.print(result.answer.trim());
      if (!hideResultLines) printResultLine(terminal, result, hasTrials);
      if (doneCount < total) updateProgress();
      else terminal.showProgress("");
    }
  };
}

function formatLiveStep(step: Step, finished: boolean): Text[] {
  if (!isToolStep(step)) return [step.text.trim()];
  if (!finished) return formatToolCall(step);
  return step.kind === "view" && step.error === undefined ? [] : formatToolOutput(step);
}
