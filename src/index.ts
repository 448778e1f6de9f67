// The library. Each function runs the operation of the command with the same name, and returns its `--json` document.
// No function prints, prompts or exits.

import { resolve } from "node:path";
import type { CallerContext, Notice, SkillsOption, TargetOption } from "./operations/context.js";
import { deleteTrackedSkill } from "./operations/delete.js";
import { deployAgentSkills } from "./operations/deploy.js";
import { deployPlugin as deployPluginOperation } from "./operations/deploy-plugin.js";
import { diffBase as diffBaseOperation, diffVersions } from "./operations/diff.js";
import { runDoctor } from "./operations/doctor.js";
import { importRemoteSkills } from "./operations/import.js";
import { initProject } from "./operations/init.js";
import { installSkills } from "./operations/install.js";
import { lintSkills } from "./operations/lint.js";
import { mergeLockfiles } from "./operations/lock.js";
import { getReleaseLog } from "./operations/log.js";
import * as pinOperations from "./operations/move-pins.js";
import { createSkill } from "./operations/new.js";
import { packMarketplace as packMarketplaceOperation } from "./operations/pack/marketplace.js";
import type { PackPinsOptions, PackPinsResult } from "./operations/pack/pins.js";
import {
  listPackContents,
  type PackResult,
  type PackSkillsOptions,
  packInline as packInlineOperation,
  packSkills,
} from "./operations/pack.js";
import { getPins } from "./operations/pins.js";
import { promoteSkills } from "./operations/promote.js";
import { pruneTarget } from "./operations/prune.js";
import { type PublishOptions as PublishOperationOptions, publishSkills } from "./operations/publish.js";
import { pullSkill } from "./operations/pull.js";
import { listRules } from "./operations/rules.js";
import { setUpSandbox } from "./operations/sandbox.js";
import type { ServeOptions } from "./operations/serve.js";
import { getStatus } from "./operations/status.js";
import type { TestOptions as TestOperationOptions } from "./operations/test/options.js";
import type { TuneOptions } from "./operations/tune.js";
import { listVersions } from "./operations/versions.js";
import type { WatchOptions } from "./operations/watch.js";

export { SkillkitError } from "./base/error.js";
export type { ErrorCode } from "./base/error-codes.js";
export type { DeleteOptions, DeleteResult } from "./operations/delete.js";
export type { Delivery } from "./operations/deliver.js";
export type { DeployOptions, DeployResult } from "./operations/deploy.js";
export type { DeployPluginOptions, DeployPluginResult } from "./operations/deploy-plugin.js";
export type { DiffBaseOptions, DiffBaseResult, DiffOptions, DiffResult } from "./operations/diff.js";
export type { DoctorOptions, DoctorResult } from "./operations/doctor.js";
export type { FindingReport as Finding } from "./operations/findings.js";
export type { PartChange } from "./operations/finish-release.js";
export type { ImportOptions, ImportResult } from "./operations/import.js";
export type { InitOptions, InitResult } from "./operations/init.js";
export type { InstallOptions, InstallResult } from "./operations/install.js";
export type { LintOptions, LintResult } from "./operations/lint.js";
export type { LockOptions, LockResult } from "./operations/lock.js";
export type { LogOptions, LogResult } from "./operations/log.js";
export type {
  HoldOptions,
  HoldResult,
  PinMoves,
  PinOptions,
  RollbackOptions,
  RollbackResult,
  UnpinOptions,
} from "./operations/move-pins.js";
export type { NewOptions, NewResult } from "./operations/new.js";
export type { PackMarketplaceOptions, PackMarketplaceResult } from "./operations/pack/marketplace.js";
export type { PackPinsOptions, PackPinsResult } from "./operations/pack/pins.js";
export type { PackResult, PackSkillsOptions, WrittenZip as Packed } from "./operations/pack.js";
export type { PinsOptions, PinsResult } from "./operations/pins.js";
export type { PromoteOptions, PromoteResult } from "./operations/promote.js";
export type { PruneOptions, PruneResult } from "./operations/prune.js";
export type { PublishedSkill as PublishResult, PublishReport } from "./operations/publish.js";
export type { PullOptions, PullResult } from "./operations/pull.js";
export type { ErrorReport } from "./operations/result.js";
export type { RulesOptions, RulesResult } from "./operations/rules.js";
export type { SandboxOptions, SandboxResult } from "./operations/sandbox.js";
export type { ServeResult } from "./operations/serve.js";
export type { StatusOptions, StatusResult } from "./operations/status.js";
export type { RunReport as TestResult } from "./operations/test/reports.js";
export type { TestRunResult } from "./operations/test.js";
export type { TuneOptions, TuneResult } from "./operations/tune.js";
export type { VersionsOptions, VersionsResult } from "./operations/versions.js";
export type { EventReport } from "./operations/watch/event-report.js";
export type { Surface } from "./platform/surfaces.js";
export type { PartStatus } from "./release/inspect/parts.js";
export type { SkillStatus } from "./release/inspect/status.js";
export type { PinChange } from "./release/pins/change.js";
export type { Notice, ServeOptions, WatchOptions };

/** Options that every function accepts. */
export interface CallOptions {
  /** A directory in the project. Default: the working directory. */
  cwd?: string;
  /** Aborts the operation at the next safe point. */
  signal?: AbortSignal;
  /** Receives the notes and warnings that the CLI would print. */
  onNotice?(notice: Notice): void;
}

export interface Selection extends CallOptions, SkillsOption {}
export interface TargetSelection extends Selection, TargetOption {}
export interface PublishOptions extends CallOptions, PublishOperationOptions {}
export interface TestOptions extends CallOptions, TestOperationOptions {}

export const lint = withContext(lintSkills);
export const rules = withContext(listRules);
export const packList = withContext(listPackContents);
export const packInline = withContext(packInlineOperation);
export const packMarketplace = withContext(packMarketplaceOperation);
export const packPins = withContext(async (context, options: PackPinsOptions) =>
  (await import("./operations/pack/pins.js")).packPins(context, options),
);
export const publish = withContext(publishSkills);
export const pins = withContext(getPins);
export const pin = withContext(pinOperations.pinSkill);
export const unpin = withContext(pinOperations.unpinSkill);
export const promote = withContext(promoteSkills);
export const hold = withContext(pinOperations.setHolds);
export const rollback = withContext(pinOperations.rollBackSkills);
export const status = withContext(getStatus);
export const versions = withContext(listVersions);
export const diff = withContext(diffVersions);
export const diffBase = withContext(diffBaseOperation);
export const log = withContext(getReleaseLog);
export const init = withContext(initProject);
export const pull = withContext(pullSkill);
export const prune = withContext(pruneTarget);
export const lock = withContext(mergeLockfiles);
export const install = withContext(installSkills);
export const deploy = withContext(deployAgentSkills);
export const deployPlugin = withContext(deployPluginOperation);
export const sandbox = withContext(setUpSandbox);
export const doctor = withContext(runDoctor);

// Imported lazily: these load a test runner, a server and a file watcher, which most programs never need.
export const test = withContext(async (context, options: TestOperationOptions) =>
  (await import("./operations/test.js")).testSkills(context, options),
);
export const tune = withContext(async (context, options: TuneOptions) =>
  (await import("./operations/tune.js")).tuneDescription(context, options),
);
export const serve = withContext(async (context, options: ServeOptions) =>
  (await import("./operations/serve.js")).serveLocalTarget(context, options),
);
export const watch = withContext(async (context, options: WatchOptions) =>
  (await import("./operations/watch.js")).watchSkills(context, options),
);

/** Writes a zip of each skill directory, or with `env`, of each pinned version. */
export function pack(options: PackPinsOptions & CallOptions & { env: string }): Promise<PackPinsResult>;
export function pack(options?: PackSkillsOptions & CallOptions & { env?: undefined }): Promise<PackResult>;
export function pack(options: PackPinsOptions & CallOptions): Promise<PackResult | PackPinsResult>;
export function pack(options: PackPinsOptions & CallOptions = {}) {
  return options.env === undefined ? withContext(packSkills)(options) : packPins(options);
}

// `new`, `import` and `delete` are reserved words: use `skillkit.new(…)`, or `import { new as create }`.
const newFunction = withContext(createSkill);
const importFunction = withContext(importRemoteSkills);
const deleteFunction = withContext(deleteTrackedSkill);

export { deleteFunction as delete, importFunction as import, newFunction as new };

/** `options` is optional if `Options` has no required member. */
type Arguments<Options> =
  Partial<Options> extends Options ? [options?: Options & CallOptions] : [options: Options & CallOptions];

function withContext<Options extends object, Result>(
  operation: (context: CallerContext, options: Options) => Promise<Result>,
) {
  return async (...[options]: Arguments<Options>): Promise<Result> => {
    const { cwd = ".", signal, onNotice } = options ?? {};
    const context = { cwd: resolve(process.cwd(), cwd), processEnv: process.env, signal, onNotice };
    return operation(context, { ...options } as Options);
  };
}
