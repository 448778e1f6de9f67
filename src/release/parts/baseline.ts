// If a lockfile has no `pluginsRecorded`, its releases packed plugins from the working tree and did not pin them. The
// baseline is the content that those plugins had at the last such release. The next release pins the baseline first,
// with no log entry, so that a rollback has a version to return to.

import { ignoreSkillkitError } from "../../base/error.js";
import { compareCreatedAt, getPinnedVersion, movePin } from "../../lockfile/entry.js";
import { findLastCommit } from "../../lockfile/git-history.js";
import { isUnreleased } from "../../lockfile/log.js";
import { addPartVersion, formatPartName, listEnvironments, type PartValue } from "../../lockfile/parts.js";
import { UNKNOWN_TIME } from "../../lockfile/runtime-sets.js";
import type { Lockfile, SkillEntry } from "../../lockfile/schema.js";
import type { Session } from "../../targets/session.js";
import { getPluginNames, snapshotMarketplace, snapshotPlugin, snapshotPluginsAt } from "../plugins/snapshot.js";

/**
 * Returns the lockfile entries that pin the baseline in every released environment. The baseline is read from `commit`.
 * The default is the last commit that changed the lockfile or, for an untracked lockfile, the commit of the newest
 * pinned version. If that commit cannot be read, the baseline is read from the working tree.
 */
export async function readBaseline(
  { project, target }: Session,
  lockfile: Lockfile,
  commit?: string,
): Promise<Map<string, SkillEntry>> {
  const entries = new Map<string, SkillEntry>();
  const environments = lockfile.pluginsRecorded ? [] : [...listEnvironments(lockfile)];
  if (environments.length === 0 || (!project.config.plugins && !project.config.marketplace)) return entries;

  const ref = commit ?? (await findLastCommit(target.lockfile)) ?? findNewestPinnedCommit(lockfile);
  const committedSnapshots = ref === undefined ? undefined : await snapshotPluginsAt(project, lockfile, ref);
  const marketplace = committedSnapshots ? committedSnapshots.marketplace : snapshotMarketplace(project);
  const values = new Map<string, PartValue>();
  for (const name of committedSnapshots?.plugins.keys() ?? getPluginNames(project)) {
    const snapshot =
      committedSnapshots?.plugins.get(name) ??
      (await snapshotPlugin(project, lockfile, name).catch(ignoreSkillkitError));
    if (snapshot) values.set(formatPartName("plugin", name), snapshot);
  }
  if (marketplace) values.set(formatPartName("marketplace", marketplace.name), marketplace);

  for (const [part, value] of values) {
    const { entry, version } = addPartVersion(lockfile.parts.get(part), value, UNKNOWN_TIME);
    const unpinnedEnvironments = environments.filter((env) => isUnreleased(entry, env));
    entries.set(
      part,
      unpinnedEnvironments.reduce((pinnedEntry, env) => movePin(pinnedEntry, env, version.id), entry),
    );
  }
  return entries;
}

function findNewestPinnedCommit({ skills }: Lockfile): string | undefined {
  const pinnedVersionList = [...skills.values()].flatMap((entry) =>
    Object.keys(entry.pins).flatMap((env) => getPinnedVersion(entry, env) ?? []),
  );
  return pinnedVersionList.sort(compareCreatedAt).at(-1)?.commit;
}
