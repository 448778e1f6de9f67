import type { ProcessContext } from "../base/context.js";
import type { SkillVerification } from "../release/gate/verification.js";

/** A message for the caller that is not part of the result. */
export interface Notice {
  level: "note" | "warning";
  message: string;
}

/** The target that an operation has selected. */
export interface SelectedTarget {
  name: string;
  isLocal: boolean;
  /** The lockfile path, relative to the working directory. */
  lockfile: string;
  /** The `--target` value that suggested commands need. Undefined for the default target. */
  flag: string | undefined;
}

/** What the caller provides to an operation. An operation has no other way to print or prompt, and never exits. */
export interface CallerContext extends ProcessContext {
  /** Aborts the operation at the next safe point. */
  signal?: AbortSignal;
  onNotice?(notice: Notice): void;
  onTarget?(target: SelectedTarget): void;
  /** Called when skills have passed the gate, before they are uploaded or pinned. */
  onVerified?(verifications: SkillVerification[]): void;
  /** Replaces the global `fetch` for a real target, for instance to use a proxy. */
  fetch?: typeof fetch;
  /** Asks the user for confirmation. Absent if the caller is not interactive. */
  confirm?(question: string): Promise<boolean>;
}

export interface SkillsOption {
  /** Names, paths or globs. The default is the same as the command's. */
  skills?: readonly string[];
}

export interface TargetOption {
  /** `anthropic`, `local`, or a target in the config. The default is the same as the CLI's. */
  target?: string;
}

export interface EnvOption {
  /** The environment. It also selects the target, if the config assigns one to it. Default: `production`. */
  env?: string;
}

export interface MessageOption {
  /** The reason to record in the release log. */
  message?: string;
}

export interface DryRunOption {
  /** Report the changes without making them. */
  dryRun?: boolean;
}

export interface VerifyOption {
  /** If false, versions are pinned without verifying their cases, and the log records that. It never overrides `requireTests`. Default: true. */
  verify?: boolean;
}

export interface YesOption {
  /** Skip the confirmation. Required if the caller is not interactive. */
  yes?: boolean;
}
