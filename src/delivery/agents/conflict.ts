// Detects a deploy that would only undo someone else's change, such as a rollback that this checkout has not pulled.

import { SkillkitError } from "../../base/error.js";
import { formatList } from "../../base/format.js";
import { hint, suggestCommand } from "../../base/hint.js";
import type { AgentRecord } from "../../lockfile/agents.js";
import { didMovePin, listMoves } from "../../lockfile/log.js";
import { findRevertedEntries } from "../../lockfile/reverts.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import type { Agent } from "../../targets/agents.js";
import type { Session } from "../../targets/session.js";
import { isLater } from "../pin-history.js";

interface ConflictQuery {
  env: string;
  agent: Agent;
  record: AgentRecord;
  /** The skills that the deploy would change. */
  names: readonly string[];
  /** The skill arguments of the suggested command. */
  selectors: readonly string[];
}

/**
 * Returns an `agent-changed` error if a skill's pin is unchanged since `record`, but `agent` has another version of it.
 * There is no conflict if `env` pinned the agent's version after `record`: a deploy whose record was not committed
 * then set that version.
 */
export async function findAgentConflict(session: Session, query: ConflictQuery): Promise<SkillkitError | undefined> {
  const { env, agent, record, names, selectors } = query;
  const { project, target } = session;
  const lockfile = session.readLockfile();
  const hasConflict = (name: string, entry: SkillEntry | undefined) => {
    const recordedSkill = Object.hasOwn(record.skills, name) ? record.skills[name] : undefined;
    if (!recordedSkill || recordedSkill.version !== entry?.pins[env]?.version) return false;
    const agentVersion = agent.skills.find(({ skill_id }) => skill_id === recordedSkill.id)?.version ?? null;
    return !listMoves(entry, env).some(
      (move) => didMovePin(move) && move.to === agentVersion && isLater(move.at, record.lastMove),
    );
  };
  const candidateNames = names.filter((name) => hasConflict(name, lockfile.skills.get(name)));
  if (candidateNames.length === 0) return undefined;

  // A `git revert` removes a release from the log, together with the record of its deploy.
  const revertedEntries = target.isLocal
    ? undefined
    : await findRevertedEntries(target.lockfile, lockfile, project.cwd);
  const changedNames = candidateNames.filter((name) =>
    hasConflict(name, revertedEntries?.get(name) ?? lockfile.skills.get(name)),
  );
  if (changedNames.length === 0) return undefined;
  const flags = ["--agent", agent.id, "--env", env, "--replace", String(agent.version)];
  return new SkillkitError(
    "agent-changed",
    `someone else has changed ${formatList(changedNames)} on the agent ${agent.name} since the deploy that the lockfile records`,
    {
      help: hint`update this checkout, because it may lack a rollback or a release; to overwrite the change, run ${suggestCommand("deploy", ...selectors, ...flags)}`,
    },
  );
}
