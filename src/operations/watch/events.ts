import type { SkillkitError } from "../../base/error.js";
import type { TestResult } from "../../evals/results/result.js";
import type { TestReport } from "../../evals/run-tests.js";
import type { Finding } from "../../lint/finding.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { ContainerSkill } from "../../runtime/index.js";

/** `dir` is absolute. It identifies the skill, because saving an invalid SKILL.md can change the name. */
export interface SkillRef {
  skill: string;
  dir: string;
}

export function toSkillRef({ name, dir }: SkillDirectory): SkillRef {
  return { skill: name, dir };
}

export type WatchEvent =
  /** Emitted after the first pass, and whenever the set of skills or the config changes. */
  | { event: "ready"; skills: SkillRef[] }
  | (SkillRef & { event: "linted"; findings: Finding[] })
  /** `changed` is false if the draft already held this content. */
  | (SkillRef & { event: "uploaded"; draft: ContainerSkill; versionId: string; digest: string; changed: boolean })
  | (SkillRef & { event: "tested"; results: TestResult[] })
  /** Not fatal. `retrying` is true if `step` will be retried without another save. */
  | (Partial<SkillRef> & {
      event: "error";
      step: "watch" | "lint" | "upload" | "test";
      error: SkillkitError;
      retrying: boolean;
    });

/** Work in progress, for a live view. */
export type Activity = SkillRef & { phase: "uploading" | "testing" | "prompting" };

export interface WatchListener {
  onEvent(event: WatchEvent): void;
  onActivity?(activity: Activity): void;
  /** Called before the `tested` event of the skill in `dir`. */
  onReport?(dir: string, report: TestReport): void;
}
