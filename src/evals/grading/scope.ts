import type { RunRequest } from "../planning/plan.js";
import { type RunFile, type RunStatus, selectLatestFiles } from "../runners/run-record.js";
import { findLastPassage, splitTurns } from "../trace/steps.js";
import type { Expectations } from "./checks/catalog.js";
import type { GradingRecord } from "./grading-record.js";

/** One `expect` of a run, with the part of the run that it applies to. */
export interface Scope {
  /** 1-based. Undefined for the case's own `expect`, which applies to the whole run. */
  turn?: number;
  expect: Expectations;
  /** The part of the run in `turn`, or the whole run if `turn` is undefined. */
  turnRecord: GradingRecord;
  /** The run from its start to the end of `turn`, or the whole run if `turn` is undefined. */
  cumulativeRecord: GradingRecord;
  /** The files of earlier turns that a later file with the same name replaced. */
  replacedFiles: RunFile[];
}

/** Returns a scope for each turn that started, followed by one for the whole run. */
export function listScopes({ expect, turns }: RunRequest, record: GradingRecord): Scope[] {
  if (!turns) return [{ expect, turnRecord: record, cumulativeRecord: record, replacedFiles: [] }];
  const stepsByTurn = splitTurns(record.steps);
  const turnEnds = record.responses.flatMap(({ endsTurn }, index) => (endsTurn ? index + 1 : []));
  const getStatus = (lastTurn: number): RunStatus => {
    // A turn that another turn follows counts as completed, because a later error cannot have affected its result.
    if (lastTurn < stepsByTurn.length) return { kind: "completed" };
    return record.status.kind === "error" ? { ...record.status, hasEnded: turnEnds.length >= lastTurn } : record.status;
  };
  const sliceTurns = (firstTurn: number, lastTurn: number): GradingRecord => {
    const steps = stepsByTurn.slice(firstTurn - 1, lastTurn).flat();
    return {
      ...record,
      status: getStatus(lastTurn),
      steps,
      answer: findLastPassage(steps),
      files: selectLatestFiles(record.files.filter(({ turn = 1 }) => turn >= firstTurn && turn <= lastTurn)),
      responses: record.responses.slice(turnEnds[firstTurn - 2] ?? 0, turnEnds[lastTurn - 1]),
    };
  };
  const turnScopes = turns.slice(0, stepsByTurn.length).map((definition, index): Scope => {
    const turn = index + 1;
    const records = { turnRecord: sliceTurns(turn, turn), cumulativeRecord: sliceTurns(1, turn) };
    return { turn, expect: definition.expect, ...records, replacedFiles: [] };
  });
  const allTurns = sliceTurns(1, turns.length);
  const replacedFiles = record.files.filter((file) => !allTurns.files.includes(file));
  return [...turnScopes, { expect, turnRecord: allTurns, cumulativeRecord: allTurns, replacedFiles }];
}
