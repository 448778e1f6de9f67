import type { Check } from "../../results/result.js";

/** One run of a `check` command. */
export interface GraderRun {
  /** Set if the check belongs to one turn. */
  turn?: number;
  command: string;
  exitCode: number;
  output: string;
  /** Why the grader could not run properly. If set, `exitCode` is meaningless. */
  error?: string;
}

/**
 * Run errors that the skill did not cause.
 * - `interrupted`: the run ended early, as after a timeout, a truncated stream or a call to a client tool.
 * - `outage`: the server did not execute a tool call.
 * - `missing-dependency`: the local sandbox does not have something that the API's container has.
 * - `post-run`: the run finished, and a later step such as downloading its files failed.
 */
export type RunErrorKind = "interrupted" | "outage" | "missing-dependency" | "post-run";

export const ALL_RUN_ERROR_KINDS: readonly RunErrorKind[] = ["interrupted", "outage", "missing-dependency", "post-run"];

/** A check's result. For a failure, `unaffectedBy` lists the kinds of run error that cannot have caused it. */
export interface GradedCheck extends Check {
  unaffectedBy?: readonly RunErrorKind[];
}
