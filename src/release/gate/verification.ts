// The interface between the gate and the test runner, which a higher layer implements.

import type { Hint } from "../../base/hint.js";
import type { Lockfile, SkillEntry, Version } from "../../lockfile/schema.js";
import type { RecordedOutcomes } from "../../lockfile/test-outcomes.js";
import type { Bundle } from "../../skill/bundle/bundle.js";
import type { SkillHashes } from "./outcome.js";

/** The content that a skill's pin would move to: a recorded version, or a bundle that has not been uploaded yet. */
export type PinCandidate =
  | { skill: string; entry: SkillEntry; version: Version }
  | { skill: string; hashes: SkillHashes; testCommand: Hint; load(): Promise<Bundle> };

export interface VerificationRequest {
  env: string;
  /** Provides the pins that do not move. */
  lockfile: Lockfile;
  candidates: readonly PinCandidate[];
  /** Returns false for a skill whose cases should be skipped. */
  shouldVerify(skill: string): boolean;
}

export interface CaseVerdict {
  name: string;
  kind: "script" | "prompt";
  status: "passed" | "failed" | "unverified";
  /** The time of the failure, if the result was stored. */
  failedAt?: string;
  /** Why the case failed or produced no result, if this command ran it. */
  reason?: string;
}

/** The verdicts of one skill's cases, on the versions that the environment would pin. */
export interface SkillVerification {
  skill: string;
  /** Set if `skill` keeps its pin, and is verified only because its cases mount these skills, whose pins move. */
  affectedBy?: string[];
  /** Empty if the skill has no cases, or if they cannot be loaded. */
  cases: CaseVerdict[];
  /** Why the cases cannot be loaded. */
  loadError?: string;
}

/** A `SkillVerification`, plus the data that the gate needs for its messages and for the lockfile. */
export interface VerifiedSkill {
  verification: SkillVerification;
  hashes: SkillHashes;
  /** The command that tests `hashes` in this configuration. */
  testCommand: Hint;
  /** The skills that the cases mount, but that the environment would not pin. */
  unpinnedCompanions: string[];
  /** Warnings from the case files, plus one if `hashes` has a failure that no longer applies. */
  warnings: string[];
  /** The Python versions on which the script cases passed. */
  pythonVersions: string[];
  /** A bundle with the same digest, but different line endings or file modes, has passed. */
  hasPassingVariant: boolean;
}

export interface Verifier {
  /** Runs the script cases that have no result. It sends no request to a model. */
  verify(request: VerificationRequest): Promise<VerifiedSkill[]>;
  /** The outcomes to record in the lockfile for a version with `hashes`. */
  collectOutcomes(hashes: SkillHashes): RecordedOutcomes;
}

/** Returns the name of an unchanged case whose latest stored result on `versionId` is a failure. Runs no tests. */
export type FailedCaseFinder = (skill: string, versionId: string | undefined) => Promise<string | undefined>;
