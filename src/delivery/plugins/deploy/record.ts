// The request for a plugin deploy, and the lockfile's record of its result.

import { formatPartName } from "../../../lockfile/parts.js";
import type { Lockfile, PluginRecord } from "../../../lockfile/schema.js";
import type { Installation } from "../../../platform/plugin-limits.js";
import type { RemotePlugin, RemotePluginVersion } from "../../../targets/plugin-responses.js";
import type { Session } from "../../../targets/session.js";
import { getLastMoveTime, isLater } from "../../pin-history.js";
import type { Plugin } from "../build.js";

/** The desired state of a plugin in an organisation, and the lockfile that it was built from. */
export interface PluginDeployRequest {
  plugin: Plugin;
  env: string;
  lockfile: Lockfile;
  /** The requested installation settings. No other audience is granted access. */
  settings: { audience: string; installation: Installation }[];
  /** The value of `--replace`: the id of the served version, or of the missing plugin, to replace. */
  replace?: string;
}

/** `versions` is newest first. */
type RemotePluginWithVersions = RemotePlugin & { versions: readonly RemotePluginVersion[] };

export function findPluginRecord({ plugins = {} }: Lockfile, name: string): PluginRecord | undefined {
  return Object.hasOwn(plugins, name) ? plugins[name] : undefined;
}

/** Returns the names of the lockfile entries whose pins determine the plugin's content: its skills and its part. */
export function listEntryNames({ plugin }: PluginDeployRequest): string[] {
  return [...plugin.skills.map(({ name }) => name), formatPartName("plugin", plugin.name)];
}

/**
 * Records the served version, and returns whether the lockfile changed. If only skills outside the plugin have been
 * released since the last record, nothing is written, so that there is nothing to commit.
 */
export async function recordServed(
  session: Session,
  request: PluginDeployRequest,
  remote: RemotePluginWithVersions,
): Promise<boolean> {
  const { plugin, env, lockfile } = request;
  const previousRecord = findPluginRecord(session.readLockfile(), plugin.name);
  const hasMoved = isLater(getLastMoveTime(lockfile, env, listEntryNames(request)), previousRecord?.served?.lastMove);
  const isSame =
    previousRecord?.env === env &&
    previousRecord.served?.id === remote.servedId &&
    previousRecord.served.updatedAt === remote.updatedAt;
  if (isSame && !hasMoved) return false;
  const { id, servedId, updatedAt } = remote;
  const served = { id: servedId, version: plugin.version, updatedAt, lastMove: getLastMoveTime(lockfile, env) };
  // The API does not expose pending registrations, so they are recorded until an upload completes them.
  const unregistered = listUnregisteredVersions(remote, previousRecord?.unregistered);
  await saveRecord(session, plugin.name, { id, env, served, ...(unregistered.length > 0 && { unregistered }) });
  return true;
}

export function recordUnregistered(
  session: Session,
  { plugin, env }: PluginDeployRequest,
  id: string,
  unregistered: string[],
) {
  const previousRecord = findPluginRecord(session.readLockfile(), plugin.name);
  return saveRecord(session, plugin.name, {
    ...(previousRecord?.id === id ? previousRecord : { id, env }),
    unregistered,
  });
}

function saveRecord(session: Session, name: string, record: PluginRecord): Promise<void> {
  return session.editLockfile({}, async (editor) => editor.setPlugin(name, record));
}

/** Returns the subset of `pendingIds` whose registration no later upload has completed. */
export function listUnregisteredVersions(
  { versions }: RemotePluginWithVersions,
  pendingIds: readonly string[] = [],
): string[] {
  const firstRegisteredIndex = versions.findIndex(({ id }) => !pendingIds.includes(id));
  return versions.slice(0, firstRegisteredIndex === -1 ? undefined : firstRegisteredIndex).map(({ id }) => id);
}
