// A marketplace entry that installs from the working tree gives its users whatever is on main, regardless of the pins.

import { existsSync, readFileSync } from "node:fs";
import { SkillkitError } from "../../../base/error.js";
import { formatList } from "../../../base/format.js";
import { type Hint, hint, suggestCommand } from "../../../base/hint.js";
import { isInside, toDisplayPath } from "../../../base/paths.js";
import { isUnreleased } from "../../../lockfile/log.js";
import { formatPartName, getReleasedPlugins } from "../../../lockfile/parts.js";
import type { Lockfile } from "../../../lockfile/schema.js";
import { MARKETPLACE_FILE } from "../../../platform/plugin-layout.js";
import { discoverProjectSkills } from "../../../project/discover.js";
import { getMarketplacePath, listEntrySources } from "../../../project/plugin-manifests.js";
import { getProductionEnvironment, type Project } from "../../../project/project.js";
import { getPluginNames } from "../../../release/plugins/snapshot.js";
import { computeContentHash } from "../../../skill/bundle/digest.js";
import type { PackRecord } from "../marketplace/record.js";
import { findMarketplaceRecord, isAdoptionPending } from "./record.js";
import { readExistingPlugin } from "./sources.js";

/**
 * Returns an error if the project's marketplace should follow `env` but installs any of `names` from the working tree.
 * `names` are skill and part names, and default to all of the project's.
 */
export function findUnpinnedMarketplaceError(
  project: Project,
  lockfile: Lockfile,
  env: string,
  names?: readonly string[],
): SkillkitError | undefined {
  const { root, cwd } = project;
  const sources = listEntrySources(project);
  if (sources.length === 0) return undefined;
  const record = findMarketplaceRecord(root, cwd);
  if (env !== (record?.source?.env ?? getProductionEnvironment(project))) return undefined;

  const isAffected = (name: string) => names?.includes(name) ?? true;
  const skills = discoverProjectSkills(project).skills.filter(({ name }) => isAffected(name));
  const unpinnedPlugins = sources
    .map(({ directory, entry }) => readExistingPlugin(project, directory, entry))
    .filter(
      ({ name, skillDirectories }) =>
        (getPluginNames(project).includes(name) && isAffected(formatPartName("plugin", name))) ||
        skills.some(({ dir }) => skillDirectories.some((directory) => isInside(dir, directory))),
    );
  if (unpinnedPlugins.length === 0) return undefined;

  const file = getMarketplacePath(root);
  const pluginList = formatList(unpinnedPlugins.map(({ name }) => name));
  const message = `users of ${pluginList} do not get ${env}'s pins: ${toDisplayPath(file, cwd)} installs from the working tree`;
  const help =
    record && isAdoptionPending(record)
      ? (findTakeoverError(project, lockfile, env, record)?.hint ??
        hint`run ${suggestCommand("pack", "--env", env, "--format", "marketplace")}, then commit and push`)
      : hint`run \`skillkit init\` to adopt the marketplace, commit, then run ${suggestCommand("publish", "--pin", "--env", env)}`;
  return new SkillkitError("marketplace-unpinned", message, { help, location: { file } });
}

/**
 * Returns an error if replacing the adopted `marketplace.json` with the release of `env` would remove content from
 * users.
 */
export function findTakeoverError(
  project: Project,
  lockfile: Lockfile,
  env: string,
  record: PackRecord,
): SkillkitError | undefined {
  const file = getMarketplacePath(project.root);
  const createError = (reason: string, help: Hint) =>
    new SkillkitError(
      "marketplace-unpinned",
      `the marketplace ${record.marketplace} cannot be generated from the pins: ${reason}`,
      {
        help,
        location: { file },
      },
    );
  if (existsSync(file) && computeContentHash(readFileSync(file)) !== record.files[MARKETPLACE_FILE]) {
    return createError(
      `${MARKETPLACE_FILE} has changed since it was adopted`,
      "run `skillkit init` again, then release",
    );
  }
  const releaseHint = hint`${suggestCommand("publish", "--pin", "--env", env)} releases them and generates the marketplace from the pins`;
  const releasedPlugins = getReleasedPlugins(lockfile, env);
  const unreleasedNames = getPluginNames(project).flatMap((name) => {
    const snapshot = releasedPlugins.get(name);
    return (
      snapshot?.skills.filter((skill) => isUnreleased(lockfile.skills.get(skill), env)) ??
      formatPartName("plugin", name)
    );
  });
  if (!lockfile.parts.get(formatPartName("marketplace", record.marketplace))?.pins[env]) {
    unreleasedNames.push(formatPartName("marketplace", record.marketplace));
  }
  return unreleasedNames.length > 0
    ? createError(`not yet released to ${env}: ${formatList([...new Set(unreleasedNames)])}`, releaseHint)
    : undefined;
}
