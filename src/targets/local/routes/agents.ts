import { Hono } from "hono";
import * as v from "valibot";
import { type AgentStore, createVersionConflictError } from "../agent-store.js";
import { ApiError } from "../api-error.js";
import { readJsonBody } from "../body.js";
import { formatApiTimestamp } from "../ids.js";
import { paginate } from "../paging.js";
import type { SkillStore } from "../skill-store.js";

const AGENTS_BETA = "managed-agents-2026-04-01";

const SkillEntry = v.object({
  type: v.picklist(["custom", "anthropic"]),
  skill_id: v.string(),
  version: v.nullish(v.string(), "latest"),
});

const CreateAgentBody = v.object({
  name: v.pipe(v.string(), v.nonEmpty()),
  model: v.pipe(
    v.union([v.string(), v.looseObject({ id: v.string() })]),
    v.transform((model) => (typeof model === "string" ? { id: model } : model)),
  ),
  description: v.nullish(v.string()),
  system: v.nullish(v.string()),
  skills: v.optional(v.nullable(v.array(SkillEntry), [])),
  tools: v.optional(v.nullable(v.array(v.unknown()), [])),
  mcp_servers: v.optional(v.nullable(v.array(v.unknown()), [])),
});

const UpdateAgentBody = v.object({
  ...v.partial(CreateAgentBody).entries,
  version: v.optional(v.pipe(v.number(), v.minValue(1))),
});

export function createAgentRoutes(agents: AgentStore, skills: SkillStore): Hono {
  const assertSkillsExist = (entries: v.InferOutput<typeof SkillEntry>[] = []) => {
    const missingSkill = entries.find(
      ({ type, skill_id, version }) => type === "custom" && !skills.findVersion(skill_id, version),
    );
    if (!missingSkill) return;
    throw new ApiError(
      400,
      `Agent has invalid configuration: \`skill_id\` \`${missingSkill.skill_id}\` version \`${missingSkill.version}\` not found`,
    );
  };

  return new Hono()
    .use((c, next) => {
      if (c.req.header("anthropic-beta")?.includes(AGENTS_BETA)) return next();
      throw new ApiError(400, `This route needs the header anthropic-beta: ${AGENTS_BETA}`);
    })
    .post("/", async (c) => {
      const fields = await readJsonBody(c.req, CreateAgentBody);
      assertSkillsExist(fields.skills);
      return c.json(agents.create(fields));
    })
    .get("/", (c) => {
      const page = paginate(agents.listAgentIds(), c.req.query(), (id) => agents.get(id));
      return c.json({ ...page, data: page.data.filter(({ archived_at }) => !archived_at) });
    })
    .get("/:id", (c) => {
      const version = c.req.query("version");
      return c.json(agents.get(c.req.param("id"), version === undefined ? undefined : Number(version)));
    })
    .post("/:id", async (c) => {
      const { version, ...fields } = await readJsonBody(c.req, UpdateAgentBody);
      const agent = agents.get(c.req.param("id"));
      if (version !== undefined && version !== agent.version) throw createVersionConflictError(version, agent.version);
      assertSkillsExist(fields.skills);
      return c.json(agents.update(agent, fields));
    })
    .post("/:id/archive", (c) =>
      c.json(agents.update(agents.get(c.req.param("id")), { archived_at: formatApiTimestamp() })),
    );
}
