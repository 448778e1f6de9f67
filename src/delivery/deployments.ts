import { SkillkitError } from "../base/error.js";
import { type SuggestedCommand, suggestCommand } from "../base/hint.js";
import type { Lockfile, PluginRecord } from "../lockfile/schema.js";
import type { Session } from "../targets/session.js";
import { getRecordedAgentStatuses } from "./agents/status.js";
import { getLastMoveTime, isLater } from "./pin-history.js";

/** A deployed agent or a served plugin that is behind the pins. */
export interface RemoteDeployment {
  kind: "agent" | "plugin";
  name: string;
  /** The id of the agent or the plugin. */
  id: string;
  env: string;
  /** The command that brings it up to date. */
  command: SuggestedCommand;
}

export function listDeployedEnvironments({ agents = {}, plugins = {} }: Lockfile): string[] {
  const records = [...Object.values(agents).flatMap(({ sources }) => sources), ...Object.values(plugins)];
  return [...new Set(records.map(({ env }) => env))];
}

/** Compares the lockfile's deploy records with the pins of `env`. `session` must be offline. */
export async function findOutdatedDeployments(session: Session, env: string): Promise<RemoteDeployment[]> {
  const lockfile = session.readLockfile();
  const deployments = getRecordedAgentStatuses(lockfile, env)
    .filter(({ state }) => state === "outdated")
    .map(({ agent, name, command }): RemoteDeployment => ({ kind: "agent", name, id: agent, env, command }));
  for (const [name, record] of Object.entries(lockfile.plugins ?? {})) {
    if (record.env !== env || !(await isPluginOutdated(session, name, record))) continue;
    deployments.push({
      kind: "plugin",
      name,
      id: record.id,
      env,
      command: suggestCommand("deploy", "--plugin", name, "--env", env),
    });
  }
  return deployments;
}

async function isPluginOutdated(session: Session, name: string, { env, served }: PluginRecord): Promise<boolean> {
  const { buildPlugin } = await import("./plugins/build.js");
  try {
    return (await buildPlugin(session, name, env)).version !== served?.version;
  } catch (error) {
    if (!(error instanceof SkillkitError)) throw error;
    if (error.code === "plugin-unknown") return false;
    // The plugin could not be built, so treat it as outdated if any pin in `env` has moved since the deploy.
    return served?.lastMove === undefined || isLater(getLastMoveTime(session.readLockfile(), env), served.lastMove);
  }
}
