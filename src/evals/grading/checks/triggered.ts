import * as v from "valibot";
import { pickStrongest } from "../../trace/script-starts.js";
import type { Trigger } from "../../trace/skill-use.js";
import { defineCheck } from "./definition.js";
import type { Verdict } from "./evidence.js";
import { quoteCall } from "./excerpt.js";
import { ALL_RUN_ERROR_KINDS } from "./graded-check.js";
import type { SkillUseSource } from "./sources.js";

export const triggered = defineCheck({
  schema: v.boolean(),
  holdsWhen:
    "the model read the skill's instructions or ran one of its scripts; with `false`, it answered without doing either. Default: `true`",
  caseKind: "prompt",
  needsSkill: true,
  grade: (isExpected, evidence) =>
    isExpected
      ? evidence.assert("positive", "skillUse", (source) => checkTriggered(true, source))
      : evidence.assert("negative", "skillUseInAnswer", (source) => checkTriggered(false, source)),
});

function checkTriggered(isExpected: boolean, { subjects, use, wasStopped }: SkillUseSource): Verdict {
  const trigger: Trigger = pickStrongest(subjects.map((skill) => use.getTrigger(skill)));
  const hasTriggered = trigger.answer === "yes";
  const otherSkills = use.skillsTriggered.filter((skill) => !subjects.includes(skill));
  const usedFile = use.filesUsed.find((path) =>
    subjects.some((skill) => use.toRelativePath(path).startsWith(`${skill}/`)),
  );
  const actual = [
    describeTrigger(trigger),
    trigger.answer === "no" && usedFile && `${usedFile} was used`,
    otherSkills.length > 0 && `${otherSkills.join(" and ")} triggered ${hasTriggered ? "too" : "instead"}`,
    hasTriggered && wasStopped && !isExpected && "the run was stopped there, so it has no answer",
  ];
  return {
    status: trigger.answer === "unclear" ? "error" : hasTriggered === isExpected ? "passed" : "failed",
    expected: `${subjects.length === 1 ? subjects[0] : "a skill"} ${isExpected ? "triggers" : "does not trigger"}`,
    actual: actual.filter(Boolean).join("; "),
    evidence: trigger.answer === "no" ? undefined : quoteCall(trigger.step),
    // A skill that triggered did so regardless of any run error. If it did not trigger, a missing dependency is not the
    // cause, because the model could still have read SKILL.md.
    unaffectedBy: hasTriggered ? ALL_RUN_ERROR_KINDS : ["missing-dependency", "post-run"],
  };
}

function describeTrigger(trigger: Trigger): string {
  const { script } = trigger;
  if (trigger.answer === "no") return "its SKILL.md was not read";
  if (trigger.answer === "yes") return script ? `${script} was run` : "its SKILL.md was read";
  return `cannot tell whether ${script ? `${script} was run` : "its SKILL.md was read"}: ${trigger.reason}`;
}
