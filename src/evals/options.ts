// The options of a test run, grouped by the stage that reads them.

import type { SkillDirectory } from "../project/skill-directory.js";
import type { Drafts } from "../release/drafts.js";
import type { CostBudget } from "./cost/budget.js";
import type { CostOptions } from "./cost/limit.js";
import type { RunIdentity, TestResult } from "./results/result.js";
import type { Step } from "./trace/steps.js";

export type TestEvent =
  | { type: "planned"; total: number; hasTrials: boolean }
  /** Sent when a tool is called, and again with `finished` when its result arrives. */
  | { type: "step"; run: RunIdentity; step: Step; finished: boolean }
  | { type: "result"; result: TestResult }
  /** Replaces the previous progress message. */
  | { type: "progress"; message: string }
  | { type: "note" | "warning"; message: string };

export interface EventOptions {
  onEvent?(event: TestEvent): void;
}

/** Which version of each skill is tested. By default it is the working copy. */
export interface VersionOptions {
  /** Test this environment's pins. Companion skills are mounted at its pins too. */
  env?: string;
  /** Test this version: `v3`, an id, an environment or `latest`. */
  version?: string;
}

export interface CaseFilterOptions {
  /** Only the cases with one of these names, in which `*` matches any text. */
  cases?: readonly string[];
  /** Only the cases with one of these tags. */
  tags?: readonly string[];
  /** Only the cases whose only check is `triggered`. The report then includes their recall and false-positive rate. */
  triggers?: boolean;
  /** Run the cases again without each section and file of the skill, to find the parts that no case covers. */
  ablate?: boolean;
  /** Only the script cases. */
  scriptsOnly?: boolean;
}

export interface SelectionOptions extends CaseFilterOptions, VersionOptions, EventOptions {
  /** Only the cases that did not pass when they last ran. It is not an error if there are none. */
  failed?: boolean;
  /** Only the skills whose current content and suite have no recorded pass. It is not an error if there are none. */
  changed?: boolean;
  /** Run this prompt instead of the cases. `files` are relative to the working directory. */
  prompt?: { text: string; files?: readonly string[] };
  /** Skills to mount for every prompt. */
  together?: readonly SkillDirectory[];
  /** `index` is 1-based. */
  shard?: { index: number; count: number };
}

export interface SetupOptions {
  /** `models` and `toolVersions` replace the configured values. Each case runs once for each combination of them. */
  models?: readonly string[];
  toolVersions?: readonly string[];
  /** The timeout of each run in seconds. Replaces the configured one. */
  timeout?: number;
}

export interface PlanOptions
  extends SetupOptions,
    VersionOptions,
    EventOptions,
    Pick<SelectionOptions, "prompt" | "together" | "scriptsOnly"> {
  /** Also run the cases on a baseline: a version, `git:REF`, a directory, or `none` for no skill. `run:last` reuses results. */
  against?: string;
  /** Anthropic's skills to mount with `together`, in the syntax of the `skills` setting. */
  builtIn?: readonly string[];
  /** Replaces each case's `repeat`. */
  repeat?: number;
  /** Where script cases run. Default: `local`, the sandbox. */
  scriptsOn?: "local" | "target";
  /** Save the runs that need a model beside their cases, or grade the saved ones. */
  recordings?: "record" | "replay";
}

export interface ProviderOptions extends CostOptions, EventOptions, Pick<SetupOptions, "models"> {
  /** Shares one cost limit between several calls. By default each call has its own. */
  budget?: CostBudget;
}

export interface ExecutionOptions extends EventOptions, Pick<CostOptions, "batch"> {
  /** Start no more runs once a case has failed or a run has ended in an error. */
  bail?: boolean;
  concurrency?: number;
  /** Stops the runs and cleans up. The report then has `interrupted` set. */
  signal?: AbortSignal;
}

export interface RunOptions extends SelectionOptions, PlanOptions, ProviderOptions, ExecutionOptions {
  /** Grade a stored run again instead of running the cases: its id, or `true` for the last one. */
  regrade?: string | boolean;
  /** The set whose skills are tested. */
  set?: string;
  /** Drafts that the caller closes. By default the test run creates and closes its own. */
  drafts?: Drafts;
}

/** Returns the name after `run:` in the value of `--against`, if it has that form. */
export function parseStoredBaseline(against: string | undefined): string | undefined {
  return against?.startsWith("run:") ? against.slice("run:".length) : undefined;
}
