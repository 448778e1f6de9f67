import * as v from "valibot";
import { NonBlankString } from "../../../base/schema.js";
import { findCrashLine, findStartFailure } from "../../trace/crash-line.js";
import { defineCheck, NonEmptyStringList } from "./definition.js";
import type { Verdict } from "./evidence.js";
import { createExcerpt, truncateMiddle } from "./excerpt.js";
import type { GraderRun } from "./graded-check.js";
import { findMaskedFailure } from "./masked-failure.js";

/** Exceptions that indicate a bug in the grader. A failed `assert` or a missing file indicates wrong output instead. */
const GRADER_BUG_PATTERNS = [
  /^(ModuleNotFound|Import|Name|Indentation|Tab|Reference)Error\b/,
  /^SyntaxError\b(?!.*JSON)/,
  /^Error\b.*Cannot find (module|package)/,
];
/** Matches the summary that unittest or pytest prints if it found no test. unittest exits with 0 in that case. */
const NO_TESTS = /^Ran 0 tests in|^[= ]*no tests ran in/m;
/** 126 and 127: the shell could not start the program. 137: the process was killed. */
const ABNORMAL_EXIT_CODES = [126, 127, 137];
const TAIL_LINE_COUNT = 6;

const Commands = v.union([NonBlankString, NonEmptyStringList], "should be a command, or a list of commands");

/** The `check` key of `expect`. */
export const grader = defineCheck({
  schema: Commands,
  holdsWhen: "this command, [your own grader](#your-own-grader), exits with 0. Use a list for several commands",
  includesEarlierTurns: true,
  grade: (commands, evidence) =>
    evidence.assert("negative", "graders", ({ graderRuns, skillsDirectory }) =>
      [commands].flat().map((command) => ({
        expected: `\`${createExcerpt(command)}\` passes`,
        ...toVerdict(
          graderRuns.find((run) => run.command === command),
          skillsDirectory,
        ),
      })),
    ),
});

function toVerdict(run: GraderRun | undefined, skillsDirectory: string): Omit<Verdict, "expected"> {
  if (!run) return { status: "error", actual: "it was not run" };
  const { command, exitCode, output, error } = run;
  const outputTail = truncateMiddle(output.trimEnd().split("\n").slice(-TAIL_LINE_COUNT).join("\n"));
  if (error !== undefined) return { status: "error", actual: error, evidence: outputTail || undefined };
  if (NO_TESTS.test(output)) return { status: "error", actual: "the grader ran no tests", evidence: outputTail };
  if (exitCode === 0) {
    const maskedFailure = findMaskedFailure(command, output, skillsDirectory);
    if (maskedFailure === undefined) return { status: "passed", actual: outputTail || "it exited with 0" };
    return {
      status: "passed",
      actual: "it exited with 0",
      gap: `a command that it tests failed with "${createExcerpt(maskedFailure)}"`,
    };
  }
  const crash = findCrashLine(output);
  const startFailure = findStartFailure(output);
  if (
    ABNORMAL_EXIT_CODES.includes(exitCode) ||
    startFailure ||
    GRADER_BUG_PATTERNS.some((pattern) => pattern.test(crash ?? ""))
  ) {
    const cause = truncateMiddle(crash ?? startFailure ?? outputTail) || `exit code ${exitCode}`;
    return { status: "error", actual: `the grader could not run: ${cause}` };
  }
  if (crash !== undefined) return { status: "failed", actual: truncateMiddle(crash), evidence: outputTail };
  return { status: "failed", actual: truncateMiddle(output) || `it exited with ${exitCode}, and printed nothing` };
}
