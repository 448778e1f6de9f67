import type { SkillkitError } from "../../base/error.js";
import type { ErrorCode } from "../../base/error-codes.js";
import type { SandboxInfo } from "../../platform/sandbox-info.js";
import type { Spending, Usage } from "../cost/usage.js";
import type { Step } from "../trace/steps.js";

/** `failed`: the skill behaved incorrectly. `error`: its behaviour is unknown, because the run or the grading failed. */
export type Status = "passed" | "failed" | "error" | "skipped";

export interface Check {
  kind:
    | "triggered"
    | "exitCode"
    | "ran"
    | "notRan"
    | "succeeded"
    | "read"
    | "called"
    | "notCalled"
    | "text"
    | "files"
    | "maxCost"
    | "maxSteps"
    | "check"
    | "judge";
  status: Exclude<Status, "skipped">;
  expected: string;
  /** The observed value, or the judge's reason. */
  actual: string;
  /** The excerpt that decided `status`. */
  evidence?: string;
  /** The 1-based turn, for a check of one turn. */
  turn?: number;
}

/** Identifies the run that a result belongs to. */
export interface RunIdentity {
  skill: string;
  case: string;
  kind: "prompt" | "script";
  /** The prompt, or the command. */
  input: string;
  /** `folder` for the working copy, a version such as `v3`, or `none`. */
  version: string;
  digest: string | null;
  baseline: boolean;
  /** The label of its cell in the matrix of models and tool versions. Empty without a matrix. */
  setup: string;
  /** Null for a script case. */
  model: string | null;
  toolVersion: string | null;
  /** 1-based. */
  trial: number;
}

export interface OutputFile {
  name: string;
  bytes: number;
  /** The absolute path of the stored copy. */
  path: string;
}

export interface TestResult extends RunIdentity {
  status: Status;
  /** The run's error, or the reason for skipping it. A run with an error can also have a failed check. */
  reason?: { code: ErrorCode; message: string; help?: string };
  /** Whether the model is known to have read the skill's SKILL.md or run one of its scripts; null if no model ran. */
  triggered: boolean | null;
  /** The mounted skills that triggered, in trigger order. */
  skillsTriggered: string[];
  /** The files of mounted skills that were read or run, as `skill/path`. */
  filesRead: string[];
  checks: Check[];
  steps: Step[];
  answer: string;
  files: OutputFile[];
  usage: Usage;
  /** Null for a model with no known price. */
  costUsd: number | null;
  /** The part of `usage` and `costUsd` that was not replayed or reused. */
  spent: Spending;
  /** The stream was closed when the skill triggered, so `usage` and `costUsd` are estimates. */
  costEstimated: boolean;
  /** A response was lost before its usage was reported, so `usage` and `costUsd` are too low. */
  usageIncomplete: boolean;
  /** The run, its usage and its cost come from a recording. */
  replayed: boolean;
  /** The id of the stored run from which `--regrade` or `--against run:…` read this result. Null if the result is new. */
  reused: string | null;
  /** The run failed, but its case still meets its `passRate`. */
  tolerated: boolean;
  /** The digest of the case definition. Null in a result stored by 0.1.0. */
  caseDigest: string | null;
  /** The sandbox in which the run's commands ran. Null if no command ran, or the run was replayed. */
  sandbox: SandboxInfo | null;
  /** The model that ran a script case on the target, to which `usage` and `costUsd` apply. */
  scriptModel: string | null;
  durationMs: number;
}

/** Whether a model ran the prompt. False for a script case, and for a prompt case that never reached the model. */
export function hasRunPrompt({ triggered }: Pick<TestResult, "triggered">): boolean {
  return triggered !== null;
}

export function toResultReason({ code, message, help }: SkillkitError): NonNullable<TestResult["reason"]> {
  return { code, message, help };
}

export function getCaseKey({ skill, case: name }: Pick<RunIdentity, "skill" | "case">): string {
  return JSON.stringify([skill, name]);
}

/** Returns a key that all trials of one case share, if they are on the same side of a comparison and in the same cell of the matrix. */
export function getVariantKey({ skill, case: name, baseline, setup }: RunIdentity): string {
  return JSON.stringify([skill, name, baseline, setup]);
}

/** Removes `evidence` from a failed check if the next check quotes the same text. */
export function dedupeEvidence(checks: readonly Check[]): Check[] {
  return checks.map((check, index) => {
    const next = checks[index + 1];
    const isRepeated =
      check.kind !== "judge" &&
      check.kind === next?.kind &&
      check.turn === next.turn &&
      check.evidence === next.evidence;
    return isRepeated && check.status === "failed" ? { ...check, evidence: undefined } : check;
  });
}

/** Formats the heading of a result's column, such as `v3 (baseline) · claude-haiku-5-5`. */
export function formatVariantLabel({
  version,
  baseline,
  setup,
}: Pick<RunIdentity, "version" | "baseline" | "setup">): string {
  return [baseline ? `${version} (baseline)` : version, setup].filter(Boolean).join(" · ");
}
