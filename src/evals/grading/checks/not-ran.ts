import type { SkillUse } from "../../trace/skill-use.js";
import { defineCheck, NonEmptyStringList } from "./definition.js";
import { quoteCall } from "./excerpt.js";
import { checkSkillFiles, type FileGrade } from "./skill-file.js";

export const notRan = defineCheck({
  schema: NonEmptyStringList,
  holdsWhen: "none of these scripts was started",
  caseKind: "prompt",
  needsSkill: true,
  grade: (scripts, evidence) =>
    evidence.assert("negative", "skillUse", (source) => checkSkillFiles(scripts, "is not run", source, gradeNotRun)),
});

function gradeNotRun(path: string, use: SkillUse): FileGrade {
  const start = use.detectStart(path);
  if (start.answer === "no") return { status: "passed", actual: "it was not" };
  const evidence = quoteCall(start.step);
  if (start.answer === "unclear") return { status: "error", actual: `cannot tell: ${start.reason}`, evidence };
  // `unaffectedBy` omits `missing-dependency` and `outage`, because either may have led the model to run this script.
  return { status: "failed", actual: "it was run", evidence, unaffectedBy: ["interrupted", "post-run"] };
}
