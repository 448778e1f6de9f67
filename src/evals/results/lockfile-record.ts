import { SkillkitError } from "../../base/error.js";
import { groupBy } from "../../base/groups.js";
import type { CaseResult, Lockfile, Version } from "../../lockfile/schema.js";
import { getResultKey, hasRunOnTarget } from "../../lockfile/test-outcomes.js";
import { appliesToBundle, getVersionHashes, recordOutcomes, type SkillHashes } from "../../release/gate/outcome.js";
import type { TestOutcomeStore } from "../../release/gate/outcome-store.js";
import type { Session } from "../../targets/session.js";
import type { Suite } from "../cases/suite.js";
import { selectRecordedOutcomes } from "./lookup.js";

/** A result that the current test run added to the local store. */
export interface NewResult {
  suite: Suite;
  hashes: SkillHashes;
  result: CaseResult;
  /** Whether the case's previous result was a failure. */
  replacesFailure: boolean;
}

/**
 * Records `newResults` in the lockfile versions that they apply to, and returns whether the lockfile changed. Unless
 * `recordsAll` is set, it writes only results that contradict a recorded result, and failures that used a model or the
 * target's container, which cost money to reproduce.
 */
export async function recordInLockfile(
  session: Session,
  store: TestOutcomeStore,
  newResults: readonly NewResult[],
  recordsAll: boolean,
): Promise<boolean> {
  if (session.options.skipLockfileOutcomes || newResults.length === 0) return false;
  const listUpdates = ({ skills }: Lockfile) =>
    [...groupBy(newResults, ({ hashes }) => hashes.skill)].flatMap(([skill, skillResults]) => {
      const versions = skills.get(skill)?.versions ?? [];
      return versions.flatMap((version) => {
        const hashes = getVersionHashes(skill, versions, version);
        const changingResult = skillResults.find(
          (newResult) =>
            appliesToBundle({ ...newResult.hashes, result: newResult.result }, hashes) &&
            changesRecord(newResult, version, recordsAll),
        );
        // Testing a version with no recorded checksum downloads it, so its checksum is now known.
        const checksum =
          version.checksum ??
          (changingResult?.hashes.versionId === version.id ? changingResult.hashes.checksum : undefined);
        return changingResult ? { suite: changingResult.suite, hashes: { ...hashes, checksum } } : [];
      });
    });
  try {
    if (listUpdates(session.readLockfile()).length === 0) return false;
  } catch (error) {
    // An unreadable lockfile is skipped unless `recordsAll` is set, so that tests still run while it has merge conflicts.
    if (recordsAll || !(error instanceof SkillkitError)) throw error;
    return false;
  }
  await session.editLockfile({}, async (editor) => {
    for (const { suite, hashes } of listUpdates(editor.lockfile))
      recordOutcomes(editor, hashes, selectRecordedOutcomes(store.find(hashes), suite));
  });
  return true;
}

/**
 * Whether the new result must be written to the lockfile entry of `version`. A pass that is already recorded is not written
 * again. A failure is, because another checkout may have recorded a pass in the meantime.
 */
function changesRecord({ result, replacesFailure }: NewResult, version: Version, recordsAll: boolean): boolean {
  const key = getResultKey(result);
  const recorded = version.results?.find((other) => other.digest === result.digest && getResultKey(other) === key);
  if (result.status === "passed") return replacesFailure ? recordsAll || hasFailures(version) : recordsAll && !recorded;
  const usedModel = result.model !== undefined || result.judgeModel !== undefined;
  const contradictsPass = version.results
    ? version.results.some(({ digest }) => digest === result.digest)
    : version.tests;
  return recordsAll || usedModel || hasRunOnTarget(result) || Boolean(contradictsPass);
}

function hasFailures({ results = [], failures }: Version): boolean {
  return failures !== undefined || results.some(({ status }) => status === "failed");
}
