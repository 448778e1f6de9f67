// Reads and writes this checkout's test outcomes in `.skillkit/`, including those of unpublished directories.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { computeFingerprint, toSlug } from "../../base/fingerprint.js";
import { readJsonFile } from "../../base/json.js";
import { replaceFile } from "../../base/replace-file.js";
import { defineFormatVersion } from "../../base/schema.js";
import { CaseResult, TestFailure, TestPass } from "../../lockfile/schema.js";
import { getResultKey } from "../../lockfile/test-outcomes.js";
import { getStatePath, makeStateDirectory, type Project } from "../../project/project.js";
import type { SkillHashes, TestOutcome } from "./outcome.js";

const BUNDLE_FIELDS = {
  digest: v.nullable(v.string()),
  checksum: v.optional(v.string()),
  versionId: v.optional(v.string()),
};
const ResultFile = v.object({ outcomeVersion: defineFormatVersion(2), ...BUNDLE_FIELDS, result: CaseResult });
const SuitePassFile = v.object({ outcomeVersion: defineFormatVersion(1), ...BUNDLE_FIELDS, pass: TestPass });
const SuiteFailureFile = v.object({ outcomeVersion: defineFormatVersion(1), ...BUNDLE_FIELDS, failure: TestFailure });
const DigestPassFile = v.object({ passVersion: v.literal(1), evidence: TestPass });

const MAX_FILE_BYTES = 100_000;

/** Each result key has one file for its pass and one for its failure, so concurrent runs need no lock. */
export function writeResultFile(project: Project, hashes: SkillHashes, result: CaseResult): void {
  const { digest, checksum, versionId } = hashes;
  const key = computeFingerprint([checksum, versionId, getResultKey(result)]).slice(0, 32);
  const directory = makeStateDirectory(project, "outcomes", "cases", ...getPathSegments(hashes));
  const text = JSON.stringify({ outcomeVersion: 2, digest, checksum, versionId, result }, null, 2);
  replaceFile(join(directory, `${key}.${result.status === "passed" ? "pass" : "failure"}.json`), `${text}\n`);
}

/** The outcomes of every bundle with `hashes.digest`. Suite-level outcomes are stored separately for each `scope`. */
export function readOutcomeFiles(project: Project, scope: "local" | "real", hashes: SkillHashes): TestOutcome[] {
  const segments = getPathSegments(hashes);
  const results = listFiles(getStatePath(project, "outcomes", "cases", ...segments));
  const suites = listFiles(getStatePath(project, "outcomes", scope, ...segments));
  const digestPassFile = `${getStatePath(project, "passes", scope, ...segments)}.json`;
  const readFile = <Schema extends v.GenericSchema>(schema: Schema, file: string) =>
    readJsonFile(
      schema,
      { file, code: "outcome-invalid", cwd: project.cwd, help: "delete it, and run the tests again" },
      MAX_FILE_BYTES,
    );
  // An unreadable pass is ignored. An unreadable failure throws, since ignoring it would restore an older pass.
  const readPass = <Schema extends v.GenericSchema>(schema: Schema, file: string): v.InferOutput<Schema>[] => {
    try {
      return [readFile(schema, file)];
    } catch {
      return [];
    }
  };
  return [
    ...results.failures.map((file) => readFile(ResultFile, file)),
    ...results.passes.flatMap((file) => readPass(ResultFile, file)),
    ...suites.failures.map((file) => readFile(SuiteFailureFile, file)),
    ...suites.passes.flatMap((file) => readPass(SuitePassFile, file)),
    ...(existsSync(digestPassFile) ? readPass(DigestPassFile, digestPassFile) : []).map(({ evidence }) => ({
      digest: hashes.digest,
      pass: evidence,
    })),
  ];
}

function listFiles(directory: string): { passes: string[]; failures: string[] } {
  const files = (existsSync(directory) ? readdirSync(directory) : []).map((name) => join(directory, name));
  return {
    passes: files.filter((file) => file.endsWith(".pass.json")),
    failures: files.filter((file) => file.endsWith(".failure.json")),
  };
}

function getPathSegments({ skill, digest }: SkillHashes): string[] {
  return [toSlug(skill), digest?.replace("sha256:", "") ?? "unknown"];
}
