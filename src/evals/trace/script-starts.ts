import { posix } from "node:path";
import type { Mounts } from "./disk.js";
import type { ToolStep } from "./steps.js";
import type { TracedCall } from "./tool-calls.js";
import type { Trace, UntracedExecution } from "./trace.js";
import { canEqual, toMessagePattern } from "./unknown.js";

/** Whether a transcript shows that something happened. For `unclear`, `reason` says why it cannot be decided. */
export type Detection =
  { answer: "yes"; step: ToolStep } | { answer: "unclear"; step: ToolStep; reason: string } | { answer: "no" };

const MIN_MESSAGE_LENGTH = 10;

/** Returns the first `yes` in `detections`, else the first `unclear`, else `no`. */
export function pickStrongest(detections: readonly Detection[]): Detection {
  const findByAnswer = (expected: Detection["answer"]) => detections.find(({ answer }) => answer === expected);
  return findByAnswer("yes") ?? findByAnswer("unclear") ?? { answer: "no" };
}

/** Detects whether the call started `script`, an absolute path, in all, some or none of its `traces`. */
export function detectStart({ step, traces }: TracedCall, script: string, mounts: Mounts): Detection {
  const findUntraced = (trace: Trace) =>
    trace.untracedExecutions.find((execution) => mayStartScript(execution, script, mounts));
  const mayHaveStarted = (trace: Trace) => trace.started.has(script) || findUntraced(trace) !== undefined;
  if (!traces.some(mayHaveStarted)) return { answer: "no" };

  const tracesWithoutStart = traces.filter(({ started }) => !started.has(script));
  if (tracesWithoutStart.length === 0 || isInTraceback(script, step.output)) return { answer: "yes", step };
  if (
    !tracesWithoutStart.some(({ hasOtherOutputSource }) => hasOtherOutputSource) &&
    hasPrintedUniqueMessage(script, step, mounts)
  )
    return { answer: "yes", step };
  const reason =
    tracesWithoutStart.map(findUntraced).find(Boolean)?.reason ??
    "the result does not show whether the command reached the script";
  return { answer: "unclear", step, reason };
}

/** Whether `script` exited with 0 in this call. Returns undefined if the result does not show its exit code. */
export function didScriptSucceed({ traces }: TracedCall, script: string): boolean | undefined {
  const answers = traces.map(({ exitStatuses }) => {
    const status = exitStatuses.get(script);
    return typeof status === "number" ? status === 0 : status?.isSuccess;
  });
  return new Set(answers).size === 1 ? answers[0] : undefined;
}

function mayStartScript({ kind, text }: UntracedExecution, script: string, mounts: Mounts): boolean {
  if (kind === "path") return canEqual(text, script);
  const { base, name } = posix.parse(script);
  const containsWord = (word: string) => new RegExp(`(?<![\\w-])${toMessagePattern(word)}(?![\\w-])`).test(text);
  if (kind === "words") return containsWord(name);
  return (
    containsWord(base) ||
    (text.includes(`${mounts.root}/${mounts.splitPath(script)[0]}`) &&
      new RegExp(`["'. ]${toMessagePattern(name)}["']`).test(text))
  );
}

/** Whether `output` has a Python or Node stack frame in `script`, which proves that its code ran. */
function isInTraceback(script: string, output: string): boolean {
  const path = toMessagePattern(script);
  return new RegExp(`^ +(?:File "${path}", line \\d+, in |at .*${path}:\\d+:\\d+)`, "m").test(output);
}

/** Whether a line of `output` starts with a string literal that occurs only in `script`. */
function hasPrintedUniqueMessage(script: string, { input, output }: ToolStep, mounts: Mounts): boolean {
  const otherTexts = [...mounts.texts].flatMap(([path, text]) =>
    path === script || path.endsWith(".md") ? [] : [text],
  );
  const stringLiterals = mounts.texts.get(script)?.matchAll(/["'`]([^"'`\n\\{$%]+)/g) ?? [];
  return [...stringLiterals]
    .map(([, message = ""]) => message.trim())
    .filter((message) => message.length >= MIN_MESSAGE_LENGTH && /\p{L} /u.test(message))
    .some(
      (message) =>
        `\n${output}`.includes(`\n${message}`) && ![input, ...otherTexts].some((text) => text.includes(message)),
    );
}
