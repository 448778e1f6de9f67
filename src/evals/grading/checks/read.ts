import type { SkillUse } from "../../trace/skill-use.js";
import { defineCheck, NonEmptyStringList } from "./definition.js";
import { quoteCall } from "./excerpt.js";
import { checkSkillFiles, type FileGrade } from "./skill-file.js";

export const read = defineCheck({
  schema: NonEmptyStringList,
  holdsWhen: "a tool result showed the model each of these files of the skill",
  caseKind: "prompt",
  needsSkill: true,
  includesEarlierTurns: true,
  grade: (files, evidence) =>
    evidence.assert("positive", "skillUse", (source) => checkSkillFiles(files, "is read", source, gradeRead)),
});

function gradeRead(path: string, use: SkillUse): FileGrade {
  const detection = use.detectShown(path);
  if (detection.answer === "no") {
    const actual = use.filesUsed.includes(path)
      ? "a command used it, but the model was not shown it"
      : "it was not read";
    return { status: "failed", actual, unaffectedBy: ["post-run"] };
  }
  const evidence = quoteCall(detection.step);
  if (detection.answer === "unclear") return { status: "error", actual: `cannot tell: ${detection.reason}`, evidence };
  return { status: "passed", actual: "the model was shown it", evidence };
}
