import { join } from "node:path";
import type { SkillkitError } from "../../base/error.js";
import { isInside, toDisplayPath } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import { CLAUDE_DIRECTORY } from "../../platform/plugin-layout.js";
import { PACK_RECORD } from "../../project/names.js";
import { createSource, type PinSource } from "../../project/pin-source.js";
import { computeDigest } from "../../skill/bundle/digest.js";
import { readCopyFiles } from "../installed-state.js";
import { isAdoptionPending } from "../plugins/adopt/record.js";
import { applyDirectoryPlan } from "../plugins/marketplace/apply.js";
import { checkIgnoredFiles } from "../plugins/marketplace/ignored-files.js";
import { buildMarketplace, createPackCommand, planMarketplace } from "../plugins/marketplace/pack.js";
import { readPackRecord } from "../plugins/marketplace/record.js";
import { createAmbiguousSourceError, inferSources, matchDigests } from "./infer-source.js";
import { type GeneratedFile, isInScope, type SyncScope } from "./scope.js";

const CHANGE_NAMES = { added: "added", changed: "updated", removed: "removed" } as const;

/** Repacks the marketplace at `root` if it follows the pins in `scope`. `copyDirectories` hold packed skills. */
export async function syncMarketplace(
  scope: SyncScope,
  root: string,
  copyDirectories: string[],
): Promise<GeneratedFile[]> {
  const { session, dryRun } = scope;
  const { cwd, root: projectRoot } = session.project;
  const sources = getMarketplaceSources(scope, root, copyDirectories);
  const { env } = sources.find((source) => isInScope(scope, join(root, CLAUDE_DIRECTORY), source)) ?? {};
  if (env === undefined) return [];

  const results: GeneratedFile[] = [];
  const command = createPackCommand(env, root === projectRoot ? undefined : toDisplayPath(root, cwd));
  const addResult = (file: string, change: GeneratedFile["change"], error?: SkillkitError) =>
    results.push({
      kind: "marketplace",
      path: toDisplayPath(file, cwd),
      env,
      change,
      command,
      ...(error && { error }),
    });
  const failedDirectories = new Set<string>();
  const onError = (directory: string, error: SkillkitError) => {
    // marketplace.json keeps its entries, so that a plugin which cannot be rewritten stays installable.
    failedDirectories.add(directory).add(CLAUDE_DIRECTORY);
    addResult(join(root, directory), "updated", error);
  };
  try {
    const marketplace = await buildMarketplace(session, env, root, onError);
    const allPlans = planMarketplace(session, marketplace, { out: root, keepEdits: true }, onError);
    const plans = allPlans.filter(({ directory }) => !failedDirectories.has(directory));
    const stalePlans = plans.filter(({ changes }) => changes.some(({ change }) => change !== "foreign"));
    if (stalePlans.length === 0) return results;
    if (sources.length > 1) throw createAmbiguousSourceError(toDisplayPath(root, cwd), sources);
    for (const plan of plans.filter((plan) => stalePlans.includes(plan) || plan.directory === CLAUDE_DIRECTORY)) {
      if (!dryRun) applyDirectoryPlan(root, plan);
      for (const { path, change } of plan.changes) {
        if (change !== "foreign" && !plan.keptPaths.includes(path))
          addResult(join(root, plan.directory, path), CHANGE_NAMES[change]);
      }
      for (const [path, error] of plan.editErrors) addResult(join(root, plan.directory, path), "updated", error);
    }
    const { error: ignoredError } = await checkIgnoredFiles(root, plans, cwd);
    if (ignoredError) addResult(ignoredError.location?.file ?? root, "added", ignoredError);
  } catch (cause) {
    const error = toSkillkitError(cause, cwd);
    // `marketplace-unpinned` is skipped here, because the calling operation reports it as an error or as a warning.
    if (error.code !== "marketplace-unpinned") addResult(root, "updated", error);
  }
  return results;
}

/** Returns the source that the record states, or else those that the packed skills' digests suggest. */
function getMarketplaceSources(scope: SyncScope, root: string, copyDirectories: string[]): PinSource[] {
  const { project } = scope.session;
  const recordDirectory = join(root, CLAUDE_DIRECTORY);
  const record = readPackRecord(join(recordDirectory, PACK_RECORD), project.cwd);
  const { source, marketplace } = record;
  // An adopted marketplace follows the first target that releases it. A release to the local target does not count.
  if (source && record.original && (isAdoptionPending(record) || source.target === "local")) {
    return [{ ...source, target: scope.session.target.name }];
  }
  if (source) return [source];
  if (marketplace !== project.config.marketplace?.name) return [];

  const digests = new Map(
    copyDirectories
      .filter((directory) => isInside(root, directory))
      .flatMap((directory) =>
        Array.from(
          scope.previousLockfile.skills.keys(),
          (name) => [name, readCopyFiles(join(directory, name))] as const,
        ),
      )
      .filter(([, files]) => files.length > 0)
      .map(([name, files]) => [name, computeDigest(files)]),
  );
  return inferSources(scope, { path: root, matchVersions: (lockfile) => matchDigests(digests, lockfile) }).map(
    ({ target, env }) => createSource(project, recordDirectory, target, env),
  );
}
