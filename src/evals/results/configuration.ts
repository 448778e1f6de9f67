// A result applies only to the case, bundle and configuration that produced it. This module derives the identifiers of all three from a run.

import { memoizeByKey } from "../../base/memoize.js";
import type { CaseResult } from "../../lockfile/schema.js";
import { getVersionStore } from "../../lockfile/store.js";
import type { CaseConfiguration } from "../../lockfile/test-outcomes.js";
import type { SkillHashes } from "../../release/gate/outcome.js";
import { type Case, isJudged } from "../cases/case.js";
import { computeCaseDigest } from "../cases/digest.js";
import type { RunRequest } from "../planning/plan.js";
import { listSetups, type Setup } from "../planning/setup.js";
import { parseSkillEntry, type SkillContent } from "../planning/skill-content.js";

type ModelSettings = Pick<CaseConfiguration, "model" | "toolVersion" | "judgeModel">;

const getCaseIdentity = memoizeByKey((testCase: Case) => ({
  case: testCase.name,
  digest: computeCaseDigest(testCase).replace("sha256:", "").slice(0, 16),
}));

/** Returns the `digest` under which results of `testCase` are stored. */
export function getResultDigest(testCase: Case): string {
  return getCaseIdentity(testCase).digest;
}

export function getConfiguration(run: RunRequest): CaseConfiguration {
  const mounted = listCompanions(run).map((companion) => [companion.name, getContentKey(companion)]);
  return {
    ...getCaseIdentity(run.case),
    ...getModelSettings(run.case, run.setup),
    ...(mounted.length > 0 && { mounted: Object.fromEntries(mounted) }),
  };
}

/** Returns the skills that the run mounts in addition to the skill under test. */
export function listCompanions({ mounted, content }: RunRequest): SkillContent[] {
  return mounted.filter((other) => other !== content);
}

/** Returns the key that identifies a mounted skill in a result. A built-in Anthropic skill has no checksum or version id, so its key is its `label`. */
export function getContentKey({ checksum, versionId, label }: SkillContent): string {
  return checksum ?? versionId ?? label;
}

export function getTestedHashes(skill: string, { digest, checksum, versionId, isReupload }: SkillContent): SkillHashes {
  return { skill, digest, checksum, versionId, isReupload };
}

/** Whether `model`, `toolVersion` and `judgeModel` are those that `testCase` uses without CLI overrides. */
export function hasDefaultModels({ model, toolVersion, judgeModel }: ModelSettings, testCase: Case): boolean {
  return listSetups(testCase, {})
    .map((setup) => getModelSettings(testCase, setup))
    .some(
      (defaults) =>
        defaults.model === model && defaults.toolVersion === toolVersion && defaults.judgeModel === judgeModel,
    );
}

/** Whether `testCase` runs in `configuration` without CLI overrides, ignoring the versions of its companions. */
export function isDefaultConfiguration(configuration: CaseConfiguration, testCase: Case): boolean {
  const declaredSkills = (testCase.settings.skills ?? []).map((entry) => parseSkillEntry(entry).name);
  const mountsUndeclaredSkills = Object.keys(configuration.mounted ?? {}).some(
    (name) => !declaredSkills.includes(name),
  );
  return !mountsUndeclaredSkills && hasDefaultModels(configuration, testCase);
}

/** Whether the gate considers `result`. */
export function affectsGate(result: CaseResult, testCase: Case): boolean {
  return result.set === undefined ? isDefaultConfiguration(result, testCase) : hasDefaultModels(result, testCase);
}

/**
 * Finds a mounted version that ran from an approximate copy of its files. That can happen only in the local sandbox or for
 * a git version, because the target runs an uploaded version from its own exact copy.
 */
export function findInexactContent({ mounted, source }: RunRequest): SkillContent | undefined {
  return mounted.find(
    ({ isInexact, versionId }) =>
      isInexact && versionId !== undefined && (source === "sandbox" || getVersionStore(versionId) === "git"),
  );
}

function getModelSettings(testCase: Case, { model, toolVersion, judgeModel }: Setup): ModelSettings {
  const isPrompt = testCase.kind === "prompt";
  return {
    ...(isPrompt && { model, toolVersion }),
    ...(isJudged(testCase) && (!isPrompt || judgeModel !== model) && { judgeModel }),
  };
}
