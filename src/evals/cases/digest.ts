import { computeFingerprint } from "../../base/fingerprint.js";
import { compareText } from "../../base/paths.js";
import { type Case, type Fixture, isJudged } from "./case.js";

/** Hashes the content of `cases`. Their order, formatting, `timeout` and `maxContinuations` do not affect the digest. */
export function computeSuiteDigest({ cases }: { cases: readonly Case[] }): string {
  return `sha256:${computeFingerprint(cases.map(toDigestInput).sort((a, b) => compareText(a.name, b.name)))}`;
}

export function computeCaseDigest(testCase: Case): string {
  return computeSuiteDigest({ cases: [testCase] });
}

/** Unset keys stay undefined, so adding a key to the case format does not change existing digests. */
function toDigestInput(testCase: Case) {
  const { name, kind, input, turns, fixtures, graderFiles, expect, ungraded, settings } = testCase;
  const { timeout: _, maxContinuations: __, judgeModel, repeat, passRate, ...request } = settings;
  const omitIfOne = (value: number | undefined) => (value === 1 ? undefined : value);
  const omitUnlessJudged = (model: string | undefined) => (isJudged(testCase) ? model : undefined);
  const effectiveSettings =
    kind === "script"
      ? { skills: settings.skills, judgeModel: omitUnlessJudged(judgeModel ?? settings.model) }
      : {
          ...request,
          judgeModel: omitUnlessJudged(judgeModel),
          repeat: omitIfOne(repeat),
          passRate: omitIfOne(passRate),
        };
  const files = listFileHashes(fixtures);
  return {
    name,
    kind,
    input,
    turns,
    files,
    graderFiles: graderFiles && listFileHashes(graderFiles),
    expect,
    ungraded,
    settings: effectiveSettings,
  };
}

function listFileHashes(files: Fixture[]): string[][] {
  return files.map(({ name, hash }) => [name, hash]);
}
