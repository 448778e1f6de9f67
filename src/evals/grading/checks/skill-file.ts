import { posix } from "node:path";
import type { SkillUse } from "../../trace/skill-use.js";
import type { Verdict } from "./evidence.js";
import { ALL_RUN_ERROR_KINDS } from "./graded-check.js";
import type { SkillUseSource } from "./sources.js";

export type FileGrade = Omit<Verdict, "expected">;

/**
 * Calls `grade` for each of `names`: a path relative to the skill under test, or an absolute path in any mounted skill.
 * A file that is not in the bundle always fails, so that a misspelled name cannot pass a negative check.
 * `predicate` is the text that follows the name in each verdict's `expected`, such as "is run".
 */
export function checkSkillFiles(
  names: readonly string[],
  predicate: string,
  { subjects: [skill = ""], use }: SkillUseSource,
  grade: (path: string, use: SkillUse) => FileGrade,
): Verdict[] {
  return names.map((name) => {
    const expected = `${name} ${predicate}`;
    const normalized = posix.normalize(name.replaceAll("\\", "/"));
    const path = use.resolvePath(skill, normalized);
    if (!use.isMissing(path)) return { expected, ...grade(path, use) };
    return { expected, status: "failed", actual: "it is not in the bundle", unaffectedBy: ALL_RUN_ERROR_KINDS };
  });
}
