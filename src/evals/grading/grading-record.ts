import type { SkillkitError } from "../../base/error.js";
import type { RunRecord } from "../runners/run-record.js";
import type { GraderRun } from "./checks/graded-check.js";
import type { Judgement } from "./judge/judgement.js";

/** A run's record, with the results of its judge and its graders. */
export interface GradingRecord extends RunRecord {
  /** The judgements that this process paid for. Earlier ones are in `stored`. */
  judgements?: Judgement[];
  /** Why the run's `judge` statements were not sent to a model. */
  judgeSkipReason?: SkillkitError;
  /** The error in `status` arose in the judge, so the run itself can be stored and graded again. */
  isJudgeError?: boolean;
  graderRuns?: GraderRun[];
}

/** Returns the stored judgements, followed by the new ones. */
export function listJudgements({ stored, judgements = [] }: GradingRecord): Judgement[] {
  return [...(stored?.judgements ?? []), ...judgements];
}
