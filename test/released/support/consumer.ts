// An application written against the released types. It is compiled, but never run.
// The lines marked `0.2.0` follow the upgrade steps in the changelog.
// A union may gain members, so it is read as a string, and `Unions` asserts that its released members still exist.

import type * as Library from "skillkit-cli";
import { lint, pack, publish, SkillkitError, status, test } from "skillkit-cli";
import type * as Runtime from "skillkit-cli/runtime";
import { containerSkills } from "skillkit-cli/runtime";

type Surface = "api" | "claude-ai" | "claude-code" | "spec";
type Selection = { cwd?: string; skills?: readonly string[] };
type TargetSelection = Selection & { target?: string; signal?: AbortSignal };
type PublishOptions = TargetSelection & { pin?: string; message?: string; dryRun?: boolean };
type TestOptions = TargetSelection & { env?: string; model?: string; scriptsOnly?: boolean };
type VersionRef = { number: number | null; id: string | null };
type Packed = { name: string; digest: string; zip: string }; // 0.2.0: `zip` was the bytes
type PinChange = { skill: string; env: string; outcome: string; from: VersionRef | null; to: VersionRef | null };
type ContainerSkill = { type: "custom"; skill_id: string; version: string };

interface ReleasedError extends Error {
  code: string;
  help: string | undefined;
  location: { file: string; line?: number; column?: number } | undefined;
}

interface Finding {
  rule: string;
  severity: string;
  skill: string;
  file: string;
  line: number;
  column: number;
  message: string;
  help: string;
  target?: string;
}

interface PublishResult {
  skill: string;
  action: string;
  skillId: string | null;
  version: VersionRef | null;
  latest?: VersionRef;
  digest: string;
  files: number;
  bytes: number;
  error?: { code: string; message: string; help?: string; file?: string }; // 0.2.0: was a `SkillkitError`
}

interface SkillStatus {
  skill: string;
  state: string;
  states: string[];
  problem?: string;
  path: string | null;
  skillId: string | null;
  digest: string | null;
  version: VersionRef | null;
  latest: VersionRef | null;
  pins: Record<string, VersionRef & { exists: boolean | null }>;
}

interface TestResult {
  skill: string;
  case: string;
  trial: number;
  status: string;
  reason?: { code: string; message: string; help?: string };
  triggered: boolean | null;
  checks: { kind: string; status: string; expected: string; actual: string; evidence?: string }[];
  answer: string;
  usage: Record<"input_tokens" | "output_tokens" | "cache_creation_input_tokens" | "cache_read_input_tokens", number>;
  costUsd: number | null;
}

interface Lockfile {
  lockfileVersion: number;
  skills: Record<
    string,
    { id: string; pins: Record<string, { version: string }>; versions?: readonly { id: string }[] }
  >;
}

export const functions: {
  lint: (options?: Selection & { surface?: Surface }) => Promise<{ findings: Finding[] }>; // 0.2.0: was `Finding[]`
  pack: (options?: Selection) => Promise<{ ok: boolean; findings: Finding[]; skills: Packed[] }>;
  publish: (
    options?: PublishOptions,
  ) => Promise<{ ok: boolean; target: string; findings: Finding[]; results: PublishResult[]; pins: PinChange[] }>;
  status: (
    options?: TargetSelection & { env?: string; offline?: boolean },
  ) => Promise<{ ok: boolean; target: string; skills: SkillStatus[] }>;
  test: (options?: TestOptions) => Promise<{ ok: boolean; target: string; results?: TestResult[] }>; // 0.2.0: `results` was required
  containerSkills: (lockfile: Lockfile, options?: { env?: string; skills?: readonly string[] }) => ContainerSkill[];
} = { lint, pack, publish, status, test, containerSkills };

/** Also checks the keys, because assignability alone does not detect a removed optional field. */
type AssertResultCompatible<Current extends Released, Released, _Keys extends keyof Current> = Current;
type AssertOptionsCompatible<Current, Released extends Current, _Keys extends keyof NonNullable<Current>> = Released;
type FirstParameter<Fn extends (options: never) => unknown> = Parameters<Fn>[0];
type AssertUnionIncludes<Current, Released extends Current> = Released;

export type Results = [
  AssertResultCompatible<Library.Finding, Finding, keyof Finding>,
  AssertResultCompatible<Library.Packed, Packed, keyof Packed>,
  AssertResultCompatible<Library.PinChange, PinChange, keyof PinChange>,
  AssertResultCompatible<Library.PublishResult, PublishResult, keyof PublishResult>,
  AssertResultCompatible<Library.SkillStatus, SkillStatus, keyof SkillStatus>,
  AssertResultCompatible<Library.TestResult, TestResult, keyof TestResult>,
  AssertResultCompatible<Runtime.ContainerSkill, ContainerSkill, keyof ContainerSkill>,
];

export type Options = [
  AssertOptionsCompatible<Library.Selection, Selection, keyof Selection>,
  AssertOptionsCompatible<Library.TargetSelection, TargetSelection, keyof TargetSelection>,
  AssertOptionsCompatible<Library.PublishOptions, PublishOptions, keyof PublishOptions>,
  AssertOptionsCompatible<Library.TestOptions, TestOptions, keyof TestOptions>,
  AssertOptionsCompatible<FirstParameter<typeof lint>, Selection, keyof Selection | "surface">,
  AssertOptionsCompatible<FirstParameter<typeof pack>, Selection, keyof Selection>,
  AssertOptionsCompatible<FirstParameter<typeof publish>, Library.PublishOptions, keyof PublishOptions>,
  AssertOptionsCompatible<FirstParameter<typeof status>, TargetSelection, keyof TargetSelection | "env" | "offline">,
  AssertOptionsCompatible<FirstParameter<typeof test>, Library.TestOptions, keyof TestOptions>,
  AssertOptionsCompatible<Runtime.PinnedLockfile, Lockfile, keyof Lockfile>,
  AssertOptionsCompatible<Runtime.ContainerSkillsOptions, { env: string; skills: readonly string[] }, "env" | "skills">,
];

export type Unions = [
  AssertUnionIncludes<Library.Surface, Surface>,
  AssertUnionIncludes<Library.Finding["severity"], "error" | "warning" | "note">,
  AssertUnionIncludes<Library.PinChange["outcome"], "moved" | "unchanged" | "held" | "removed" | "rolled-back">,
  AssertUnionIncludes<
    Library.PublishResult["action"],
    "created" | "updated" | "recorded" | "unchanged" | "failed" | "skipped"
  >,
  AssertUnionIncludes<
    Library.SkillStatus["state"],
    "current" | "new" | "modified" | "unpinned" | "rolled-back" | "unverified"
  >,
  AssertUnionIncludes<
    Library.SkillStatus["state"],
    "drifted" | "pin-deleted" | "skill-deleted" | "folder-gone" | "invalid"
  >,
  AssertUnionIncludes<Library.TestResult["status"], "passed" | "failed" | "error" | "skipped">,
  AssertUnionIncludes<
    Library.TestResult["checks"][0]["kind"],
    "triggered" | "ran" | "text" | "files" | "exitCode" | "judge"
  >,
];

export const toReleasedError = (error: unknown): ReleasedError | undefined =>
  error instanceof SkillkitError ? error : undefined;
