import type { SkillUse } from "../../trace/skill-use.js";
import { defineCheck, NonEmptyStringList } from "./definition.js";
import { quoteCall } from "./excerpt.js";
import { gradeStart } from "./ran.js";
import { checkSkillFiles, type FileGrade } from "./skill-file.js";

export const succeeded = defineCheck({
  schema: NonEmptyStringList,
  holdsWhen: "each of these scripts was started, and its last run exited with 0",
  caseKind: "prompt",
  needsSkill: true,
  grade: (scripts, evidence) =>
    evidence.assert("positive", "skillUse", (source) => checkSkillFiles(scripts, "succeeds", source, gradeLastExit)),
});

function gradeLastExit(path: string, use: SkillUse): FileGrade {
  const start = gradeStart(path, use);
  const lastExit = use.getLastExit(path);
  if (start.status !== "passed" || !lastExit) return start;
  const evidence = quoteCall(lastExit.step);
  if (lastExit.hasSucceeded === undefined) {
    return {
      status: "error",
      actual: "cannot tell: the command's result does not show the script's exit code",
      evidence,
    };
  }
  if (lastExit.hasSucceeded) return { status: "passed", actual: "it exited with 0", evidence };
  return { status: "failed", actual: "it failed the last time that it ran", evidence, unaffectedBy: ["post-run"] };
}
