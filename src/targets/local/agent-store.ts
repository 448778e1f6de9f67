import type { BetaManagedAgentsAgent } from "@anthropic-ai/sdk/resources/beta/agents/index";
import { getErrnoCode } from "../../base/system-error.js";
import { ApiError } from "./api-error.js";
import { formatApiTimestamp, type IdGenerator, isWellFormedId } from "./ids.js";
import type { RecordStore } from "./record-store.js";

/** The fields that `deploy` reads. An agent's other fields are stored unchanged. */
export type StoredAgent = Pick<BetaManagedAgentsAgent, "id" | "version" | "skills" | "archived_at">;

/** Stores Managed Agents definitions, and never runs them. Each version is a separate record that can be created only once, so if two updates are concurrent, one fails. */
export class AgentStore {
  private readonly disk: RecordStore;
  private readonly ids: IdGenerator;

  constructor(disk: RecordStore, ids: IdGenerator) {
    this.disk = disk;
    this.ids = ids;
  }

  create(fields: object): StoredAgent {
    const now = formatApiTimestamp();
    const defaults = {
      description: null,
      system: null,
      skills: [],
      tools: [],
      mcp_servers: [],
      metadata: {},
      multiagent: null,
    };
    const generatedFields = {
      type: "agent",
      id: this.ids.generate("agent"),
      version: 1,
      archived_at: null,
      created_at: now,
      updated_at: now,
    };
    const agent = { ...defaults, execution_identity: { type: "service_account" }, ...fields, ...generatedFields };
    this.disk.add(`agents/${agent.id}`, { "1/agent.json": JSON.stringify(agent) });
    return agent;
  }

  /** Oldest first. */
  listAgentIds(): string[] {
    return this.disk.list("agents");
  }

  get(id: string, version?: number): StoredAgent {
    const versions = isWellFormedId(id) ? this.disk.list(`agents/${id}`).map(Number) : [];
    const requestedVersion = version ?? Math.max(...versions);
    const agent = versions.includes(requestedVersion)
      ? this.disk.readJson<StoredAgent>(`agents/${id}/${requestedVersion}/agent.json`)
      : undefined;
    if (!agent) throw new ApiError(404, `Agent not found: ${id}`);
    return agent;
  }

  update(current: StoredAgent, fields: object): StoredAgent {
    const agent = { ...current, ...fields, version: current.version + 1, updated_at: formatApiTimestamp() };
    try {
      this.disk.add(`agents/${agent.id}/${agent.version}`, { "agent.json": JSON.stringify(agent) });
    } catch (error) {
      throw ["ENOTEMPTY", "EEXIST"].includes(getErrnoCode(error) ?? "")
        ? createVersionConflictError(current.version, agent.version)
        : error;
    }
    return agent;
  }
}

export function createVersionConflictError(sentVersion: number, currentVersion: number): ApiError {
  const apiError = new ApiError(409, `The agent is at version ${currentVersion}, not ${sentVersion}.`);
  apiError.headers["x-should-retry"] = "false";
  return apiError;
}
