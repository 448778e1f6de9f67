import { SkillkitError } from "../../../base/error.js";
import { getWithdrawnPlugins } from "../../../lockfile/parts.js";
import type { InstallationSetting } from "../../../targets/plugin-responses.js";
import { Session } from "../../../targets/session.js";
import { canAccessOrganisation } from "../../../targets/target.js";
import { buildPlugin } from "../build.js";
import { listDeliveredPlugins } from "../released.js";
import { getServedEnvironment } from "./conflict.js";
import { getEffectiveInstallations, PluginObserver } from "./observe.js";
import { prepareSteps } from "./plan.js";
import { findPluginRecord } from "./record.js";

export interface PluginStatus {
  plugin: string;
  /** `outdated`: needs a deploy. `blocked`: a deploy would fail. `unknown`: the comparison failed. */
  state: "current" | "outdated" | "blocked" | "unknown";
  /** The plugin version built from the environment's pins. */
  pinned: string | null;
  served: { id: string; version: string | null } | null;
  /** False if `served` comes from the lockfile record rather than from the API. */
  isLive: boolean;
  installations: InstallationSetting[] | null;
  /** The cause of a `blocked` or `unknown` state. */
  error?: SkillkitError;
}

/** Returns the status of each plugin deployed from `env`. Omits plugins that are only in a marketplace. */
export async function getPluginStatuses(session: Session, env: string, offline: boolean): Promise<PluginStatus[]> {
  const { project, target, options } = session;
  const statusSession = offline ? new Session(project, target, { ...options, offline }) : session;
  const queriesRemote = !offline && canAccessOrganisation(project, target);
  const statuses: PluginStatus[] = [];
  const lockfile = session.readLockfile();
  const names = new Set([
    ...listDeliveredPlugins(project, lockfile, env),
    ...getWithdrawnPlugins(lockfile, env).keys(),
  ]);
  for (const name of names) statuses.push(...(await getPluginStatus(statusSession, name, env, queriesRemote)));
  return statuses;
}

async function getPluginStatus(
  session: Session,
  name: string,
  env: string,
  queriesRemote: boolean,
): Promise<PluginStatus[]> {
  const lockfile = session.readLockfile();
  const record = findPluginRecord(lockfile, name);
  if (record ? record.env !== env : !queriesRemote) return [];
  const served = record?.served ? { id: record.served.id, version: record.served.version } : null;
  let status: PluginStatus = {
    plugin: name,
    state: "unknown",
    pinned: null,
    served,
    isLive: false,
    installations: null,
  };
  try {
    const plugin = await buildPlugin(session, name, env);
    status = { ...status, pinned: plugin.version };
    if (!queriesRemote) return [{ ...status, state: served?.version === plugin.version ? "current" : "outdated" }];

    const request = { plugin, env, lockfile, settings: [] };
    const api = await session.getPluginsApi();
    const remote = await new PluginObserver(api, request).observe();
    if (!record && !(remote && getServedEnvironment(request, remote) === env)) return [];
    const remoteServed = remote ? { id: remote.servedId, version: remote.served.manifestVersion } : null;
    status = {
      ...status,
      state: "blocked",
      served: remoteServed,
      isLive: true,
      installations: remote ? getEffectiveInstallations(remote) : null,
    };
    const steps = await prepareSteps(session, api, request, remote);
    return [{ ...status, state: steps.length === 0 ? "current" : "outdated" }];
  } catch (error) {
    if (!(error instanceof SkillkitError)) throw error;
    // A plugin with no record may be intended only for a marketplace, so it does not have to build in this environment.
    return record || status.pinned ? [{ ...status, error }] : [];
  }
}
