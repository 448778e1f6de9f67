import { join, posix, resolve } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import { hint } from "../../base/hint.js";
import { isDirectory, resolveRealPath, resolveUserPath, toDisplayPath } from "../../base/paths.js";
import type { Plugin } from "../../delivery/plugins/build.js";
import { applyDirectoryPlan } from "../../delivery/plugins/marketplace/apply.js";
import { checkIgnoredFiles } from "../../delivery/plugins/marketplace/ignored-files.js";
import {
  buildMarketplace,
  createPackCommand,
  type Marketplace,
  planMarketplace,
} from "../../delivery/plugins/marketplace/pack.js";
import type { DirectoryPlan, PackChange } from "../../delivery/plugins/marketplace/plan.js";
import { toVersionRef, type VersionRef } from "../../lockfile/entry.js";
import { RESERVED_MARKETPLACES, RESERVED_PLUGIN_NAME } from "../../platform/claude-code.js";
import { CLAUDE_DIRECTORY, CLAUDE_MANIFEST, MARKETPLACE_FILE } from "../../platform/plugin-layout.js";
import { discoverProjectSkills } from "../../project/discover.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { getPluginNames } from "../../release/plugins/snapshot.js";
import type { CallerContext, EnvOption, TargetOption } from "../context.js";
import { resolveEnvironment, runOnTarget } from "../on-target.js";
import type { TargetResult } from "../result.js";
import { assertOutsideBundle } from "./output-directory.js";
import { assertNoUnusedOptions } from "./unused-options.js";

export interface PackMarketplaceOptions extends EnvOption, TargetOption {
  /** The marketplace's root directory. Default: the project root. */
  out?: string;
  /** Write nothing, and fail if the marketplace in `out` is stale. */
  check?: boolean;
  /** Replace packed files that have been edited. */
  force?: boolean;
}

interface PackedPlugin {
  name: string;
  /** Null for a plugin that is no longer in the release. */
  version: string | null;
  path: string;
  changed: boolean;
  skills: { name: string; version: VersionRef }[];
}

export type PackMarketplaceResult = TargetResult<{
  env: string;
  /** `path` is the path of `marketplace.json`. */
  marketplace: { name: string; path: string; changed: boolean };
  plugins: PackedPlugin[];
  /** The files that differed from the pins. Paths are relative to the working directory. */
  changes: PackChange[];
  /** Set if git ignores every packed file, so that a commit does not deliver the marketplace. */
  gitIgnored?: true;
}>;

/** Writes each plugin that an environment has released, and the `marketplace.json` that lists them. */
export async function packMarketplace(
  context: CallerContext,
  options: PackMarketplaceOptions,
): Promise<PackMarketplaceResult> {
  assertNoUnusedOptions("marketplace", options);
  return runOnTarget(context, options, async (operation, session) => {
    const { project, cwd } = operation;
    const { check, force } = options;
    const env = resolveEnvironment(session, options.env);
    const out = resolveRealPath(options.out === undefined ? project.root : resolveUserPath(options.out, cwd));
    const marketplace = await buildMarketplace(session, env, out);
    assertOutsideSources(project, marketplace, out);
    for (const warning of listMarketplaceWarnings(project, marketplace)) operation.warn(warning);
    const { plugins } = marketplace;
    for (const { warnings } of plugins.values()) for (const warning of warnings) operation.warn(warning);
    const plans = planMarketplace(session, marketplace, { out, check, force });
    if (!check) for (const plan of plans) applyDirectoryPlan(out, plan);

    const toOutputPath = (...segments: string[]) => toDisplayPath(join(out, ...segments), cwd);
    const changes = plans.flatMap((plan) =>
      plan.changes.map((change) => ({ ...change, path: toOutputPath(plan.directory, change.path) })),
    );
    for (const { path } of changes.filter(({ change }) => change === "foreign")) {
      operation.warn(
        `${path} ships with its plugin, but is not included in its version; move it to the plugin's source directory`,
      );
    }
    const isChanged = (plan: DirectoryPlan) => plan.changes.some(({ change }) => check || change !== "foreign");
    return {
      env,
      marketplace: {
        name: marketplace.name,
        path: toOutputPath(CLAUDE_DIRECTORY, MARKETPLACE_FILE),
        changed: plans.some((plan) => plan.directory === CLAUDE_DIRECTORY && isChanged(plan)),
      },
      plugins: plans
        .filter(({ directory }) => directory !== CLAUDE_DIRECTORY)
        .map((plan) => reportPlugin(plugins.get(plan.directory), plan, toOutputPath(plan.directory), isChanged(plan))),
      changes,
      ...(check && changes.length > 0
        ? { error: createStaleError(changes, env, options) }
        : await checkIgnoredFiles(out, plans, cwd)),
    };
  });
}

function reportPlugin(plugin: Plugin | undefined, plan: DirectoryPlan, path: string, changed: boolean): PackedPlugin {
  const skills = (plugin?.skills ?? []).map((skill) => ({ name: skill.name, version: toVersionRef(skill) }));
  return { name: posix.basename(plan.directory), version: plugin?.version ?? null, path, changed, skills };
}

function* listMarketplaceWarnings(project: Project, { name, env, plugins }: Marketplace): Generator<string> {
  const packedNames = Array.from(plugins.values(), (plugin) => plugin.name);
  if (RESERVED_MARKETPLACES.includes(name)) {
    yield `Claude Code will not add a marketplace called ${name}; rename it in ${CONFIG_FILE}`;
  }
  for (const pluginName of packedNames.filter((packedName) => RESERVED_PLUGIN_NAME.test(packedName))) {
    yield `Claude Code's validator reserves the plugin name ${pluginName} for Anthropic; rename it in ${CONFIG_FILE}`;
  }
  for (const pluginName of getPluginNames(project).filter((configuredName) => !packedNames.includes(configuredName))) {
    yield `the marketplace omits the plugin ${pluginName}, which has no release in ${env}`;
  }
}

/**
 * Throws if the marketplace would be written inside a skill's or a plugin's source directory. A source at the project root is
 * exempt: it contains every output directory, and bundling already skips the packed files in it.
 */
function assertOutsideSources(project: Project, { plugins }: Marketplace, out: string): void {
  const pluginSources = Object.entries(project.config.plugins ?? {}).flatMap(([name, { folder: directory }]) =>
    directory === undefined ? [] : [{ name: `the source directory of ${name}`, dir: resolve(project.root, directory) }],
  );
  const files = [
    join(CLAUDE_DIRECTORY, MARKETPLACE_FILE),
    ...Array.from(plugins.keys(), (directory) => join(directory, CLAUDE_MANIFEST)),
  ];
  for (const source of [...discoverProjectSkills(project).skills, ...pluginSources]) {
    if (source.dir === project.root || !isDirectory(source.dir)) continue;
    for (const file of files) assertOutsideBundle(project, source, join(out, file));
  }
}

function createStaleError(changes: PackChange[], env: string, { out }: PackMarketplaceOptions): SkillkitError {
  const command = createPackCommand(env, out);
  const hasForeign = changes.some(({ change }) => change === "foreign");
  return new SkillkitError(
    "stale",
    `the marketplace differs from ${env}'s pins in ${formatCount(changes.length, "file")}`,
    {
      help: hint`${hasForeign ? "remove the files that skillkit did not write, and " : ""}run ${command}`,
    },
  );
}
