import type { LockfileEditor } from "../../lockfile/editor.js";
import { findVersion, replaceVersion } from "../../lockfile/entry.js";
import type { CaseResult, TestFailure, TestPass, Version } from "../../lockfile/schema.js";
import { addOutcomes, type RecordedOutcomes } from "../../lockfile/test-outcomes.js";

/** Identifies a bundle that was tested or is about to be pinned. */
interface BundleIdentity {
  digest: string | null;
  checksum?: string;
  /** Set for a published version. */
  versionId?: string;
}

/** A case result or a suite-level outcome. Exactly one of `result`, `pass` and `failure` is set. */
export interface TestOutcome extends BundleIdentity {
  result?: CaseResult;
  pass?: TestPass;
  failure?: TestFailure;
}

export interface SkillHashes extends BundleIdentity {
  skill: string;
  /** An earlier version has the same digest, so this one differs only in line endings or file modes. */
  isReupload?: boolean;
}

export function listOutcomes({ id, digest, checksum, tests, failures = [], results = [] }: Version): TestOutcome[] {
  return [
    ...results.map((result) => ({ result })),
    ...failures.map((failure) => ({ failure })),
    ...(tests ? [{ pass: tests }] : []),
  ].map((outcome) => ({ digest, checksum, versionId: id, ...outcome }));
}

/** If either checksum is unknown, a failure applies to every bundle with the same digest, but a pass does not. */
export function appliesToBundle(outcome: TestOutcome, hashes: SkillHashes): boolean {
  const { result, pass, failure } = outcome;
  if (outcome.versionId !== undefined && outcome.versionId === hashes.versionId) return true;
  if (outcome.checksum !== undefined && hashes.checksum !== undefined) return outcome.checksum === hashes.checksum;
  if (outcome.digest === null || outcome.digest !== hashes.digest) return false;
  if (failure || result?.status === "failed") return true;
  // Exception: a pass with no `sandbox` was stored without a checksum. It applies unless `hashes` is a reupload.
  return pass !== undefined && pass.sandbox === undefined && !hashes.isReupload;
}

export function getVersionHashes(skill: string, versions: readonly Version[], version: Version): SkillHashes {
  const { id, digest, checksum, number } = version;
  const isReupload = versions.some((other) => other.digest === digest && other.number < number);
  return { skill, digest, checksum, versionId: id, isReupload };
}

/** Adds `outcomes` to the version `hashes.versionId`, and sets its checksum if `hashes` has one. */
export function recordOutcomes(editor: LockfileEditor, hashes: SkillHashes, outcomes: RecordedOutcomes): void {
  const { skill, versionId, checksum } = hashes;
  const entry = editor.lockfile.skills.get(skill);
  const version = findVersion(entry, versionId);
  if (!entry || !version) return;
  editor.setEntry(skill, replaceVersion(entry, addOutcomes({ ...version, ...(checksum && { checksum }) }, outcomes)));
}
