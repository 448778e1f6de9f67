import { SkillkitError } from "../../base/error.js";
import type { SandboxInfo } from "../../platform/sandbox-info.js";
import type { ContainerFile } from "../../sandbox/files.js";
import type { Judgement } from "../grading/judge/judgement.js";
import type { MountedSkill } from "../trace/disk.js";
import type { SkillUse } from "../trace/skill-use.js";
import { findLastPassage, type Step } from "../trace/steps.js";
import type { ModelResponse } from "./model-client.js";

export type RunStatus =
  | { kind: "completed" }
  /** A skill in `RunRequest.stopsOn` triggered, and the run was stopped before its answer. */
  | { kind: "stopped" }
  /** The run never started. */
  | { kind: "skipped"; error: SkillkitError }
  /** `hasEnded` is true if the error came after the answer, as a failed download does. */
  | { kind: "error"; error: SkillkitError; hasEnded: boolean };

export interface RunFile extends ContainerFile {
  /** The 1-based turn that returned the file, in a case with `turns`. */
  turn?: number;
}

/** What a run did, in terms that are the same for every runtime. */
export interface RunOutput {
  status: RunStatus;
  /** The steps of all turns. A later turn starts with a `user` step: see `splitTurns`. */
  steps: Step[];
  answer: string;
  files: RunFile[];
  responses: ModelResponse[];
  /** A response was lost in this process before its usage was reported. */
  usageIncomplete?: boolean;
  /** Where its commands ran. */
  sandbox?: SandboxInfo;
  /** The model that ran a script case on the target. */
  scriptModel?: string;
  /** Set if the run was read from disk. */
  stored?: StoredOrigin;
}

export interface StoredOrigin {
  /** The run was first graded from a recording. */
  isRecording: boolean;
  /** The id of the stored test run that it was read from. */
  runId?: string;
  judgements: Judgement[];
  usageIncomplete?: boolean;
}

/** The result of `Runner.runCase`. Grading, results and reporters see nothing else of a run. */
export interface RunRecord extends RunOutput {
  /** The mounted skills. */
  skills: readonly MountedSkill[];
  /** Returns the evidence of each skill's use in `steps`, which are this record's or a redacted copy of them. */
  traceSkillUse(steps: readonly Step[]): SkillUse;
}

export function createEmptyOutput(status: RunStatus): RunOutput {
  return { status, steps: [], answer: "", files: [], responses: [] };
}

/** Returns `completed` if `error` is undefined. */
export function createRunStatus(error: SkillkitError | undefined, hasEnded = false): RunStatus {
  return error ? { kind: "error", error, hasEnded } : { kind: "completed" };
}

/** Returns the status of a prompt run that received `responses`, and then ended with `error` or without one. */
export function inferPromptStatus(responses: readonly ModelResponse[], error?: SkillkitError): RunStatus {
  const hasEnded = responses.at(-1)?.endsTurn ?? false;
  return error || hasEnded ? createRunStatus(error, hasEnded) : { kind: "stopped" };
}

export function getRunError({ status }: Pick<RunOutput, "status">): SkillkitError | undefined {
  return "error" in status ? status.error : undefined;
}

export function hasRun({ responses, steps }: RunOutput): boolean {
  return responses.length > 0 || steps.length > 0;
}

/** Whether the run's output and files are complete: it has no error, or only `hidden-crash`, after which the command finished. */
export function isGradable(output: Pick<RunOutput, "status">): boolean {
  const error = getRunError(output);
  return error === undefined || error.code === "hidden-crash";
}

/** Whether a response's usage was lost, in this process or in the one that stored the run. */
export function hasLostUsage({ usageIncomplete, stored }: RunOutput): boolean {
  return Boolean(usageIncomplete || stored?.usageIncomplete);
}

/** Returns `answer`, or "" if a tool call followed it. Text before a tool call, such as "I will write it", is not a final answer. */
export function getFinalAnswer({ steps, answer }: RunOutput): string {
  return findLastPassage(steps) !== "" && steps.at(-1)?.kind !== "text" ? "" : answer;
}

/** Keeps the last of `files` with each name. */
export function selectLatestFiles<File extends { name: string }>(files: readonly File[]): File[] {
  return [...new Map(files.map((file) => [file.name, file])).values()];
}

export function createTimeoutError(timeoutMs: number): SkillkitError {
  return new SkillkitError("timeout", `the run took over ${timeoutMs / 1000} s`, {
    help: 'raise "timeout" in the case, or pass --timeout',
  });
}
