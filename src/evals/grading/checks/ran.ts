import { posix } from "node:path";
import { findCrashes, findPartialTraceback } from "../../trace/crash-line.js";
import type { SkillUse } from "../../trace/skill-use.js";
import type { ToolStep } from "../../trace/steps.js";
import { defineCheck, NonEmptyStringList } from "./definition.js";
import { createExcerpt, quoteCall } from "./excerpt.js";
import { checkSkillFiles, type FileGrade } from "./skill-file.js";

const FILTERS_STDERR = /(?:[2&]>|\|&).*\b(?:head|tail|grep|sed|awk)\b/s;
const REDIRECTS_STDERR = /[2&]>(?!&)|>.*2>&1/;

export const ran = defineCheck({
  schema: NonEmptyStringList,
  holdsWhen:
    "each of these scripts of the skill was started, and its last run did not crash. A deliberate non-zero exit code is not a crash",
  caseKind: "prompt",
  needsSkill: true,
  grade: (scripts, evidence) =>
    evidence.assert("positive", "skillUse", (source) => checkSkillFiles(scripts, "is run", source, gradeScriptRun)),
});

function gradeScriptRun(path: string, use: SkillUse): FileGrade {
  const start = gradeStart(path, use);
  const lastExit = use.getLastExit(path);
  if (start.status !== "passed" || !lastExit || lastExit.hasSucceeded) return start;
  const { step, hasSucceeded } = lastExit;
  const evidence = quoteCall(step);
  if (step.error) return { status: "error", actual: `cannot tell: its last call failed with ${step.error}`, evidence };
  const name = posix.basename(path);
  const crashes = findCrashes(step.output);
  // A copy of the script has a different name in the stack trace. So if a single command failed with exactly one crash,
  // that crash is attributed to the script, whatever file it names.
  const onlyCrash =
    hasSucceeded === false && crashes.length === 1 && !/[;|\n]/.test(step.input.trim()) ? crashes[0] : undefined;
  const crash = crashes.findLast(({ fileNames }) => fileNames.includes(name)) ?? onlyCrash;
  const partialLines = crash || !FILTERS_STDERR.test(step.input) ? [] : findPartialTraceback(step.output);
  const hasTopLevelFrame = partialLines.some((line) => line.includes(`/${name}", line `) && line.endsWith("<module>"));
  if (!crash && !hasTopLevelFrame) {
    const cause = partialLines.at(-1) ?? findLoggedCrash(name, step, use);
    if (cause === undefined) return start;
    return {
      status: "error",
      actual: `cannot tell whether its last run crashed: ${createExcerpt(cause.trim())}`,
      evidence,
    };
  }
  const exception = crash ? createExcerpt(crash.exception) : "a traceback that the command truncated";
  const mayHaveRestarted = hasSucceeded === undefined && step.exitCode === 0 && step.input.split(name).length > 2;
  if (mayHaveRestarted)
    return {
      status: "error",
      actual: `cannot tell whether its last run is the one that crashed with ${exception}`,
      evidence,
    };
  if (hasSucceeded === undefined && use.mayPrintTraceback(path))
    return { status: "error", actual: `cannot tell whether it caught the exception: ${exception}`, evidence };
  return { status: "failed", actual: `its last run crashed with ${exception}`, evidence, unaffectedBy: ["post-run"] };
}

/** If `step` redirected stderr, returns an exception of the script `name` that a later call shows, as `cat log` does. */
function findLoggedCrash(name: string, step: ToolStep, use: SkillUse): string | undefined {
  if (!REDIRECTS_STDERR.test(step.input)) return undefined;
  const crashes = use.getStepsAfter(step).flatMap(({ output }) => findCrashes(output));
  return crashes.findLast(({ fileNames }) => fileNames.includes(name))?.exception;
}

export function gradeStart(path: string, use: SkillUse): FileGrade {
  const start = use.detectStart(path);
  if (start.answer === "no") {
    const otherScriptsNote = use.scriptsStarted.length > 0 ? `; ${use.scriptsStarted.join(", ")} ran` : "";
    const actual = `it was ${use.filesUsed.includes(path) ? "read, but " : ""}not run${otherScriptsNote}`;
    return { status: "failed", actual, unaffectedBy: ["post-run"] };
  }
  const evidence = quoteCall(start.step);
  if (start.answer === "unclear") return { status: "error", actual: `cannot tell: ${start.reason}`, evidence };
  return { status: "passed", actual: `the command exited with ${start.step.exitCode}`, evidence };
}
