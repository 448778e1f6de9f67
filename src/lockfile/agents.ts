import * as v from "valibot";
import { defineDictionary } from "../base/schema.js";
import { SkillName } from "../project/names.js";

/** What `deploy --agent` last set on a Managed Agent. */
export const AgentRecord = v.looseObject({
  name: v.string(),
  /** The agent's own version after the deploy. */
  version: v.number(),
  /** The timestamp of the newest logged move in the deployed environment. */
  lastMove: v.optional(v.string()),
  /** The pins that the agent follows. If `skills` is absent, all pins of `env`. */
  sources: v.array(v.looseObject({ env: v.string(), skills: v.optional(v.array(SkillName)) })),
  /** The skill id and version id of each skill that a deploy set, by name. */
  skills: defineDictionary(SkillName, v.looseObject({ id: v.string(), version: v.string() })),
});

export type AgentRecord = v.InferOutput<typeof AgentRecord>;
/** Keyed by agent id. */
export type AgentRecords = Record<string, AgentRecord>;

export function findAgentRecord(records: AgentRecords | undefined, agentId: string): AgentRecord | undefined {
  return records && Object.hasOwn(records, agentId) ? records[agentId] : undefined;
}
