// Computes the skills that a deploy sets on an agent and removes from it. Sends no requests.

import { compareText } from "../../base/paths.js";
import type { AgentRecord } from "../../lockfile/agents.js";
import { getVersionRef, listRollbackMarkers, type VersionRef } from "../../lockfile/entry.js";
import { listMoves } from "../../lockfile/log.js";
import type { Lockfile, SkillEntry } from "../../lockfile/schema.js";
import { addSelection, findSelection } from "../../lockfile/selections.js";
import { type ApiVersion, toContainerSkill } from "../../release/pins/pinned.js";
import { listApiPinnedNames } from "../../release/sets.js";
import type { Agent } from "../../targets/agents.js";
import { getLastMoveTime, isLater, wasPinned } from "../pin-history.js";

export interface AgentRequest {
  lockfile: Lockfile;
  env: string;
  /** The selected skill names, including withdrawn skills. Undefined selects all pins of `env`. */
  names: string[] | undefined;
  pins: ApiVersion[];
  record: AgentRecord | undefined;
  /** Version ids that `env` pinned according to the lockfile's git history. */
  committedPins: ReadonlySet<string>;
}

export interface AgentPlan {
  /** `from` is null for a skill that is new to the agent. `from.id` may be `latest`. */
  changes: { skill: string; from: VersionRef | null; to: VersionRef }[];
  /** The skills that an earlier deploy set and that the environment no longer pins. */
  removed: { skill: string; from: VersionRef }[];
  /** The agent's complete skill list after the deploy, in the existing order with new skills appended. */
  skills: Agent["skills"];
  /** The record to store after the deploy. Its `version` is the agent's version before the update. */
  record: AgentRecord;
}

export function planAgentDeploy(request: AgentRequest, agent: Agent): AgentPlan {
  const { lockfile, env, names, pins, record } = request;
  const pinnedNames = listApiPinnedNames(lockfile, env);
  const deployedSkills = findDeployedSkills(request, agent);
  // A deploy of named skills does not remove what another environment's deploy set.
  const followsEnv = (name: string) =>
    !names || names.includes(name) || (findSelection(record?.sources ?? [], name)?.env ?? env) === env;
  const withdrawnSkills = deployedSkills.filter(({ name }) => !pinnedNames.includes(name) && followsEnv(name));
  const retainedSkills = deployedSkills.filter((skill) => !withdrawnSkills.includes(skill));

  const getVersion = (skillId: string) => agent.skills.find(({ skill_id }) => skill_id === skillId)?.version;
  const getRef = (name: string, id: string) => getVersionRef(lockfile.skills.get(name), id);
  const changes = pins.flatMap(({ name, skillId, id }) => {
    const currentVersion = getVersion(skillId);
    return currentVersion === id
      ? []
      : { skill: name, from: currentVersion === undefined ? null : getRef(name, currentVersion), to: getRef(name, id) };
  });
  const updatedSkills = agent.skills
    .filter(({ skill_id }) => !withdrawnSkills.some(({ id }) => id === skill_id))
    .map((skill) => {
      const pin = pins.find(({ skillId }) => skillId === skill.skill_id);
      return pin ? toContainerSkill(pin) : skill;
    });

  const recordedSkills = [
    ...retainedSkills,
    ...pins.map(({ name, skillId, id }) => ({ name, id: skillId, version: id })),
  ];
  const adoptedNames = retainedSkills
    .map(({ name }) => name)
    .filter((name) => !findSelection(record?.sources ?? [], name));
  return {
    changes,
    removed: withdrawnSkills.map(({ name, version }) => ({ skill: name, from: getRef(name, version) })),
    skills: [
      ...updatedSkills,
      ...pins.filter(({ skillId }) => getVersion(skillId) === undefined).map(toContainerSkill),
    ],
    record: {
      ...record,
      name: agent.name,
      version: agent.version,
      lastMove: getLastMoveTime(lockfile, env),
      sources: addSelection(record?.sources ?? [], { env, ...(names && { skills: [...names, ...adoptedNames] }) }),
      skills: Object.fromEntries(
        recordedSkills.sort((a, b) => compareText(a.name, b.name)).map(({ name, ...ids }) => [name, ids]),
      ),
    },
  };
}

/** Whether `env` rolled back `versionId`, and has no pin that would replace it on an agent. */
export function isWithdrawnByRollback(entry: SkillEntry | undefined, env: string, versionId: string): boolean {
  return entry !== undefined && !entry.pins[env] && listRollbackMarkers(entry, env).includes(versionId);
}

/**
 * Returns the agent's skills that an earlier deploy set, according to `record`. If `record` is missing or outdated, a
 * skill also counts if the agent has a version that `env` pinned after the recorded deploy, or ever if there is no
 * record. A version that a rollback withdrew counts too.
 */
function findDeployedSkills({ lockfile, env, record, committedPins }: AgentRequest, agent: Agent) {
  const recordedSkills = Object.entries(record?.skills ?? {});
  return agent.skills.flatMap(({ skill_id: id, version }) => {
    const recordedSkill = recordedSkills.find(([, ids]) => ids.id === id && ids.version === version);
    if (recordedSkill) return { name: recordedSkill[0], id, version };
    const [name, entry] = [...lockfile.skills].find(([, candidate]) => candidate.id === id) ?? [];
    const wasPinnedSinceRecord = listMoves(entry, env).some(
      ({ to, at }) => to === version && isLater(at, record?.lastMove),
    );
    const isDeployed = record
      ? record.version !== agent.version && (wasPinnedSinceRecord || isWithdrawnByRollback(entry, env, version))
      : wasPinned(entry, env, version) || committedPins.has(version);
    return name !== undefined && isDeployed ? { name, id, version } : [];
  });
}
