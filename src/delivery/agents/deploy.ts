import { isDeepStrictEqual } from "node:util";
import { SkillkitError } from "../../base/error.js";
import { type AgentRecord, findAgentRecord } from "../../lockfile/agents.js";
import { listMoves } from "../../lockfile/log.js";
import { findSelection } from "../../lockfile/selections.js";
import { getVersionStore } from "../../lockfile/store.js";
import { assertVersionsExist } from "../../release/pins/confirm.js";
import { isEmptyEnvironment, listApiPins } from "../../release/pins/pinned.js";
import { RemoteState } from "../../release/remote-state.js";
import { requireEntry } from "../../release/select.js";
import { listApiPinnedNames } from "../../release/sets.js";
import { type Agent, hasReadTool, retrieveAgent, setAgentSkills } from "../../targets/agents.js";
import type { Connection } from "../../targets/connection.js";
import { hasStatus } from "../../targets/remote-error.js";
import type { Session } from "../../targets/session.js";
import { listCommittedPins } from "../pin-history.js";
import { findAgentConflict } from "./conflict.js";
import { type AgentPlan, type AgentRequest, planAgentDeploy } from "./plan.js";

export interface Deployment extends Pick<AgentPlan, "changes" | "removed"> {
  /** `version` is the agent's version after the deploy. */
  agent: { id: string; name: string; version: number };
  /** The number of other skills on the agent, which are not modified. */
  kept: number;
  /** Whether the lockfile was modified. */
  recorded: boolean;
}

export interface DeployRequest {
  agent: string;
  env: string;
  dryRun?: boolean;
  /** Skips the conflict check if it equals the agent's current version. */
  replace?: string;
  /** Called before a non-empty `plan` is applied. Throws to cancel the deploy. */
  confirm?(plan: Deployment): Promise<void>;
}

/** Sets an environment's pins on a Managed Agent, removes those that were withdrawn, and records the result. */
export async function deployToAgent(
  session: Session,
  selectors: readonly string[],
  options: DeployRequest,
): Promise<Deployment> {
  const { env, dryRun } = options;
  const lockfile = session.readLockfile();
  const record = findAgentRecord(lockfile.agents, options.agent);
  const { names, pins } = selectPins(session, selectors, { lockfile, env, record });
  const versions = pins.map(({ name, id }) => ({ skill: name, id, entry: requireEntry(session, lockfile, name) }));
  // Both branches throw if the credential is for another workspace.
  await (pins.length > 0 ? assertVersionsExist(session, lockfile, versions) : RemoteState.read(session, lockfile));

  const connection = await session.connect();
  const agent = await retrieveActiveAgent(connection, options.agent, async () => {
    if (record && !dryRun) await saveRecord(session, options.agent, undefined);
  });
  if (pins.length > 0 && !hasReadTool(agent)) {
    const message = `the agent ${agent.name} has no read tool, which skills require`;
    throw new SkillkitError("agent-unfit", message, {
      help: "nothing was deployed; add the tool agent_toolset_20260401 to the agent, with read enabled",
    });
  }

  const committedPins = record ? new Set<string>() : await listCommittedPins(session.target.lockfile, env);
  const plan = planAgentDeploy({ lockfile, env, names, pins, record, committedPins }, agent);
  const { changes, removed, skills } = plan;
  if (record && options.replace !== String(agent.version)) {
    const changedNames = changes.map(({ skill }) => skill);
    const conflict = await findAgentConflict(session, { env, agent, record, names: changedNames, selectors });
    if (conflict) throw conflict;
  }
  const deployment = {
    agent: { id: agent.id, name: agent.name, version: agent.version },
    changes,
    removed,
    kept: skills.length - pins.length,
    recorded: false,
  };
  if (dryRun) return deployment;

  let { version } = agent;
  if (changes.length + removed.length > 0) {
    await options.confirm?.(deployment);
    ({ version } = await setAgentSkills(connection, agent, skills).catch((error) =>
      recoverFromUpdateError(connection, agent, plan, error),
    ));
  }
  const recorded = await saveRecord(session, agent.id, { ...plan.record, version });
  return { ...deployment, agent: { ...deployment.agent, version }, recorded };
}

/** `selectors` may name withdrawn skills. An `env` whose pins were all withdrawn yields no pins instead of an error. */
function selectPins(
  session: Session,
  selectors: readonly string[],
  { lockfile, env, record }: Pick<AgentRequest, "lockfile" | "env" | "record">,
): Pick<AgentRequest, "names" | "pins"> {
  const pinnedNames = listApiPinnedNames(lockfile, env);
  const isWithdrawn = (name: string) =>
    !pinnedNames.includes(name) &&
    (listMoves(lockfile.skills.get(name), env).some(({ from }) => from !== null && getVersionStore(from) === "api") ||
      (Object.hasOwn(record?.skills ?? {}, name) && findSelection(record?.sources ?? [], name)?.env === env));
  if (selectors.length === 0) {
    const knownNames = [...lockfile.skills.keys(), ...Object.keys(record?.skills ?? {})];
    const isEmpty =
      pinnedNames.length === 0 && (isEmptyEnvironment(session, lockfile, env) || knownNames.some(isWithdrawn));
    return { names: undefined, pins: isEmpty ? [] : listApiPins(session, [], env) };
  }
  const otherSelectors = selectors.filter((selector) => !isWithdrawn(selector));
  const pins = otherSelectors.length > 0 ? listApiPins(session, otherSelectors, env) : [];
  return { names: [...selectors.filter(isWithdrawn), ...pins.map(({ name }) => name)], pins };
}

/** Calls `onRetired` before it throws for an agent that is archived or does not exist. */
async function retrieveActiveAgent(connection: Connection, agentId: string, onRetired: () => Promise<void>) {
  const agent = await retrieveAgent(connection, agentId).catch(async (error) => {
    if (hasStatus(error, 404)) await onRetired();
    throw error;
  });
  if (!agent.archived_at) return agent;
  await onRetired();
  throw new SkillkitError("agent-archived", `the agent ${agent.name} is archived`, {
    help: "pass an active agent to --agent",
  });
}

/**
 * Returns the current agent if the update succeeded despite `error`, as when only its response was lost. Throws
 * `agent-changed` if someone else updated the agent, and rethrows `error` if the agent is unchanged.
 */
async function recoverFromUpdateError(connection: Connection, previousAgent: Agent, plan: AgentPlan, error: unknown) {
  const currentAgent = await retrieveAgent(connection, previousAgent.id).catch(() => previousAgent);
  if (currentAgent.version === previousAgent.version) throw error;
  const listVersions = (skills: Agent["skills"]) =>
    skills.map(({ skill_id, version }) => `${skill_id} ${version}`).sort();
  if (isDeepStrictEqual(listVersions(currentAgent.skills), listVersions(plan.skills))) return currentAgent;
  const message = `${previousAgent.name} changed from version ${previousAgent.version} to ${currentAgent.version} during the deploy`;
  throw new SkillkitError("agent-changed", message, {
    help: "nothing was deployed; run the command again to see the new difference",
  });
}

/** Returns whether the lockfile changed. A no-op deploy leaves the record unchanged, so there is nothing to commit. */
function saveRecord(session: Session, agentId: string, record: AgentRecord | undefined): Promise<boolean> {
  return session.editLockfile({}, async (editor) => {
    const storedRecord = findAgentRecord(editor.lockfile.agents, agentId);
    const isUnchanged = isDeepStrictEqual({ ...storedRecord, lastMove: undefined }, { ...record, lastMove: undefined });
    const isSuperseded = storedRecord !== undefined && record !== undefined && storedRecord.version > record.version;
    if (!isUnchanged && !isSuperseded) editor.setAgent(agentId, record);
    return !isUnchanged && !isSuperseded;
  });
}
