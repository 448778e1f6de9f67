import { Hono, type HonoRequest } from "hono";
import * as v from "valibot";
import { ApiError } from "../api-error.js";
import type { BatchStore } from "../batch-store.js";
import { readJsonBody } from "../body.js";

const CreateBatchBody = v.object({
  requests: v.pipe(
    v.array(v.object({ custom_id: v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/)), params: v.looseObject({}) })),
    v.nonEmpty(),
    v.maxLength(100_000),
    v.check(
      (requests) => new Set(requests.map(({ custom_id }) => custom_id)).size === requests.length,
      "custom_id must be unique",
    ),
  ),
});

export function createBatchRoutes(store: BatchStore): Hono {
  const getBatch = (id: string, { url }: HonoRequest) => store.getBatch(id, new URL(url).origin);

  return new Hono()
    .post("/", async (c) => {
      const { requests } = await readJsonBody(c.req, CreateBatchBody);
      return c.json(getBatch(store.create(requests), c.req));
    })
    .get("/", (c) => {
      const { ids, has_more } = paginateById(store.listBatchIds().reverse(), c.req.query());
      const data = ids.map((id) => getBatch(id, c.req));
      return c.json({ data, has_more, first_id: ids[0] ?? null, last_id: ids.at(-1) ?? null });
    })
    .get("/:id", (c) => c.json(getBatch(c.req.param("id"), c.req)))
    .post("/:id/cancel", (c) => {
      store.cancel(c.req.param("id"));
      return c.json(getBatch(c.req.param("id"), c.req));
    })
    .get("/:id/results", (c) => {
      const results = store.pollResults(c.req.param("id"));
      if (!results) throw new ApiError(400, `Batch ${c.req.param("id")} has not ended.`);
      const lines = results.map(({ custom_id, result }) => `${JSON.stringify({ custom_id, result })}\n`);
      return new Response(lines.join(""), { headers: { "content-type": "application/x-jsonl" } });
    })
    .delete("/:id", (c) => {
      const id = c.req.param("id");
      store.delete(id);
      return c.json({ type: "message_batch_deleted", id, message_batch_id: id });
    });
}

/** The batch list is paginated by `after_id` and `before_id`, not by a cursor. `ids` must be newest first. */
function paginateById(ids: string[], { limit = "20", after_id, before_id }: Record<string, string | undefined>) {
  const pageSize = Number(limit);
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > 1000)
    throw new ApiError(400, "limit must be between 1 and 1000");
  const remainingIds = ids.filter((id) => (before_id ? id > before_id : after_id === undefined || id < after_id));
  return {
    ids: before_id ? remainingIds.slice(-pageSize) : remainingIds.slice(0, pageSize),
    has_more: remainingIds.length > pageSize,
  };
}
