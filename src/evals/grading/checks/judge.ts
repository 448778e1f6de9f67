import { findMissingFile } from "../judge/missing-file.js";
import { defineCheck, NonEmptyStringList } from "./definition.js";
import type { Verdict } from "./evidence.js";
import type { JudgeSource } from "./sources.js";

export const judge = defineCheck({
  schema: NonEmptyStringList,
  holdsWhen: "[a model](#the-judge) judges each statement to be true",
  includesEarlierTurns: true,
  grade: (statements, evidence) =>
    evidence.assert("negative", "judge", (source) => statements.map((statement) => checkStatement(statement, source))),
});

function checkStatement(expected: string, source: JudgeSource): Verdict {
  const verdict = source.rulings.findLast(({ statement }) => statement === expected);
  // In a replay, a statement may have been added or reworded since the recording.
  if (!verdict)
    return { expected, status: "error", actual: "the recording has no verdict on this statement; record again" };
  const { status, reason, evidence, files = [] } = verdict;
  const missingFile = status === "passed" ? findMissingFile(expected, files, source) : undefined;
  if (missingFile === undefined) return { expected, status, actual: reason, evidence, unaffectedBy: ["post-run"] };
  return {
    expected,
    status: "failed",
    actual: `${missingFile} was not returned, so the judge's pass has no file to support it`,
    evidence,
  };
}
