import type { BetaManagedAgentsAgent } from "@anthropic-ai/sdk/resources/beta/agents/index";
import type { BetaManagedAgentsDeployment } from "@anthropic-ai/sdk/resources/beta/deployments";
import type { Connection } from "./connection.js";
import { collectPages } from "./pages.js";

export type Agent = Pick<
  BetaManagedAgentsAgent,
  "id" | "name" | "version" | "skills" | "tools" | "multiagent" | "archived_at"
>;

export function retrieveAgent(connection: Connection, id: string): Promise<Agent> {
  return connection.call(`look up the agent ${id}`, (client) => client.beta.agents.retrieve(id));
}

/** Replaces the agent's `skills` list. Safe to retry: the API rejects a second update that sends the same `version`. */
export function setAgentSkills(
  connection: Connection,
  { id, version }: Agent,
  skills: Agent["skills"],
): Promise<Agent> {
  return connection.call(`update the agent ${id}`, (client) => client.beta.agents.update(id, { version, skills }));
}

/** Whether the agent's `read` tool, which it needs to load a skill, is enabled. */
export function hasReadTool({ tools }: Agent): boolean {
  return (tools ?? []).some((tool) => {
    if (tool.type !== "agent_toolset_20260401") return false;
    return tool.configs?.find(({ name }) => name === "read")?.enabled ?? tool.default_config?.enabled ?? true;
  });
}

/** A scheduled deployment, or a coordinator's roster, that references a fixed version of an agent. */
export interface AgentDependent {
  kind: "deployment" | "roster";
  id: string;
  name: string;
  /** The referenced version of the agent. */
  agentVersion: number;
}

export async function findAgentDependents(connection: Connection, agentId: string): Promise<AgentDependent[]> {
  const noLimit = Number.POSITIVE_INFINITY;
  const deployments = await collectPages(
    connection,
    "list deployments",
    toDeploymentDependent,
    noLimit,
    (client, page) => client.beta.deployments.list({ agent_id: agentId, page }),
  );
  const toRosterDependents = (agent: Agent) =>
    listRosterAgents(agent)
      .filter(({ id }) => id === agentId && agent.id !== agentId)
      .slice(0, 1)
      .map(
        ({ version }): AgentDependent => ({ kind: "roster", id: agent.id, name: agent.name, agentVersion: version }),
      );
  const rosters = await collectPages(connection, "list agents", toRosterDependents, noLimit, (client, page) =>
    client.beta.agents.list({ page }),
  );
  return [...deployments, ...rosters.flat()];
}

function toDeploymentDependent({ id, name, agent }: BetaManagedAgentsDeployment): AgentDependent {
  return { kind: "deployment", id, name, agentVersion: agent.version };
}

function listRosterAgents({ multiagent }: Agent): { id: string; version: number }[] {
  if (multiagent?.type === "coordinator")
    return multiagent.agents.flatMap((entry) => (entry.type === "agent" ? entry : []));
  const sections = [multiagent?.subagents, multiagent?.workflows];
  return sections.flatMap((section) => (section?.type === "enabled" ? section.predefined_agents : []));
}
