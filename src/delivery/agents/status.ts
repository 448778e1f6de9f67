import type { SkillkitError } from "../../base/error.js";
import { type SuggestedCommand, suggestCommand } from "../../base/hint.js";
import { compareText } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import type { AgentRecord } from "../../lockfile/agents.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { findSelection } from "../../lockfile/selections.js";
import { listApiPinnedNames } from "../../release/sets.js";
import { type Agent, retrieveAgent } from "../../targets/agents.js";
import type { Session } from "../../targets/session.js";
import { findAgentConflict } from "./conflict.js";
import { isWithdrawnByRollback } from "./plan.js";

export interface AgentStatus {
  /** The agent's id. */
  agent: string;
  name: string;
  /** `unknown` means that the request for the agent failed, and `error` says why. */
  state: "current" | "outdated" | "unknown";
  /** The skills that differ from the pins. */
  outdatedSkills: string[];
  /** False if `state` is based on the lockfile record rather than on an API response. */
  isLive: boolean;
  /** The command that brings the agent up to date. */
  command: SuggestedCommand;
  /** Also set for an `outdated` agent that someone else has changed. */
  error?: SkillkitError;
}

/** Compares each agent that follows `env` with the pins, using only the lockfile records. */
export function getRecordedAgentStatuses(lockfile: Lockfile, env: string): AgentStatus[] {
  return listAgents(lockfile, env).map(([agentId, record]) => compareAgent(lockfile, env, agentId, record));
}

/** Fetches each agent that follows `env` from the API and compares it with the pins. Omits archived agents. */
export async function getLiveAgentStatuses(session: Session, env: string): Promise<AgentStatus[]> {
  const lockfile = session.readLockfile();
  const statuses = listAgents(lockfile, env).map(async ([agentId, record]): Promise<AgentStatus[]> => {
    try {
      const agent = await retrieveAgent(await session.connect(), agentId);
      if (agent.archived_at) return [];
      const status = compareAgent(lockfile, env, agentId, record, agent);
      const names = status.outdatedSkills;
      const selectors = getDeploySelectors(record, names);
      const error = await findAgentConflict(session, { env, agent, record, names, selectors });
      return [{ ...status, ...(error && { error }) }];
    } catch (cause) {
      const error = toSkillkitError(cause, session.project.cwd);
      return [{ ...compareAgent(lockfile, env, agentId, record), state: "unknown", error }];
    }
  });
  return (await Promise.all(statuses)).flat();
}

function listAgents({ agents = {} }: Lockfile, env: string): [string, AgentRecord][] {
  return Object.entries(agents).filter(([, { sources }]) => sources.some((source) => source.env === env));
}

/** An agent that follows all pins is deployed without skill arguments. */
function getDeploySelectors({ sources }: AgentRecord, outdatedSkills: string[]): string[] {
  return sources.every(({ skills }) => skills === undefined) ? [] : outdatedSkills;
}

function compareAgent(
  lockfile: Lockfile,
  env: string,
  agentId: string,
  record: AgentRecord,
  agent?: Agent,
): AgentStatus {
  const recordedSkills = new Map(Object.entries(record.skills));
  const pinnedNames = listApiPinnedNames(lockfile, env);
  const isOutdated = (name: string) => {
    const [entry, recordedSkill] = [lockfile.skills.get(name), recordedSkills.get(name)];
    const skillId = entry?.id ?? recordedSkill?.id;
    const version = agent ? agent.skills.find(({ skill_id }) => skill_id === skillId)?.version : recordedSkill?.version;
    return pinnedNames.includes(name) ? version !== entry?.pins[env]?.version : version === recordedSkill?.version;
  };
  const unrecordedSkills = agent && agent.version !== record.version ? agent.skills : [];
  const rolledBackNames = [...lockfile.skills].flatMap(([name, entry]) =>
    unrecordedSkills.some(
      ({ skill_id, version }) => skill_id === entry.id && isWithdrawnByRollback(entry, env, version),
    )
      ? name
      : [],
  );
  const outdatedSkills = [...new Set([...pinnedNames, ...recordedSkills.keys(), ...rolledBackNames])]
    .filter(
      (name) =>
        findSelection(record.sources, name)?.env === env && (rolledBackNames.includes(name) || isOutdated(name)),
    )
    .sort(compareText);
  return {
    agent: agentId,
    name: agent?.name ?? record.name,
    state: outdatedSkills.length > 0 ? "outdated" : "current",
    outdatedSkills,
    isLive: agent !== undefined,
    command: suggestCommand("deploy", ...getDeploySelectors(record, outdatedSkills), "--agent", agentId, "--env", env),
  };
}
