// The plugins and the marketplace that an environment delivers.

import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { compareText } from "../../base/paths.js";
import {
  getReleasedMarketplace,
  getReleasedPlugins,
  getWithdrawnPlugins,
  hasUnrecordedPlugins,
  listEnvironments,
} from "../../lockfile/parts.js";
import type { MarketplaceSnapshot, PluginSnapshot } from "../../lockfile/plugin-snapshot.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { createNoPinsError } from "../../release/errors.js";
import { findMissingMembers } from "../../release/plugins/members.js";
import { getPluginConfig, getPluginNames, previewPlugin, snapshotMarketplace } from "../../release/plugins/snapshot.js";

/** Returns sorted plugin names. If `env` has no part records, they come from the config. */
export function listDeliveredPlugins(project: Project, lockfile: Lockfile, env: string): string[] {
  return hasUnrecordedPlugins(lockfile, env)
    ? getPluginNames(project)
    : [...getReleasedPlugins(lockfile, env).keys()].sort(compareText);
}

export function findDeliveredMarketplace(
  project: Project,
  lockfile: Lockfile,
  env: string,
): MarketplaceSnapshot | undefined {
  return hasUnrecordedPlugins(lockfile, env) ? snapshotMarketplace(project) : getReleasedMarketplace(lockfile, env);
}

/** Throws if the config has no marketplace, or `env` has never released it. */
export function getDeliveredMarketplace(project: Project, lockfile: Lockfile, env: string): MarketplaceSnapshot {
  const { marketplace, plugins } = project.config;
  const deliveredMarketplace = findDeliveredMarketplace(project, lockfile, env);
  if (deliveredMarketplace && (plugins || !hasUnrecordedPlugins(lockfile, env))) return deliveredMarketplace;
  if (marketplace && plugins) {
    throw listEnvironments(lockfile).has(env)
      ? createUnreleasedError(`the marketplace ${marketplace.name}`, env)
      : createNoPinsError(env);
  }
  const [key, example] = marketplace
    ? ["plugins", '{ "finance": { "skills": ["skills/*"], "description": "…" } }']
    : ["marketplace", '{ "name": "acme", "owner": { "name": "Acme" } }'];
  throw new SkillkitError("config-invalid", `${CONFIG_FILE} has no "${key}"`, { help: `add "${key}": ${example}` });
}

/**
 * Returns the snapshot of the plugin `name` that `env` delivers. A withdrawn plugin has an empty snapshot, so that a
 * deploy can replace the content that an organisation serves. Throws if `env` has never released the plugin.
 */
export async function getDeliveredSnapshot(
  project: Project,
  lockfile: Lockfile,
  name: string,
  env: string,
): Promise<PluginSnapshot> {
  const releasedSnapshot = getReleasedPlugins(lockfile, env).get(name);
  if (releasedSnapshot) return releasedSnapshot;
  const withdrawnSnapshot = getWithdrawnPlugins(lockfile, env).get(name);
  if (withdrawnSnapshot) return { manifest: { description: withdrawnSnapshot.manifest.description }, skills: [] };

  // Throws `plugin-unknown` if the config does not define `name`.
  getPluginConfig(project, name);
  if (!listEnvironments(lockfile).has(env)) throw createNoPinsError(env);
  const snapshot = await previewPlugin(project, lockfile, name);
  const [missingSkill] = findMissingMembers(lockfile, env, snapshot);
  if (missingSkill === undefined && hasUnrecordedPlugins(lockfile, env)) return snapshot;
  throw createUnreleasedError(`the plugin ${name}`, env, missingSkill);
}

function createUnreleasedError(subject: string, env: string, missingSkill?: string): SkillkitError {
  const reason = missingSkill === undefined ? "has not been released" : `names ${missingSkill}, which has no pin`;
  return new SkillkitError("not-pinned", `${subject} ${reason} in ${env}`, {
    help: hint`${suggestCommand("publish", "--pin", "--env", env)} releases it`,
  });
}
