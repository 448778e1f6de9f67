import * as v from "valibot";
import { SkillkitError } from "../base/error.js";
import { CHEAPEST_DOCUMENTED_MODEL } from "../platform/models.js";
import { getModelPrice, type PriceOverrides } from "../platform/prices.js";
import type { Connection } from "./connection.js";

const TIMEOUT_MS = 30_000;

const CodeExecutionModel = v.object({
  id: v.string(),
  lifecycle: v.optional(v.pipe(v.string(), v.notValue("retired"))),
  capabilities: v.object({ server_tools: v.object({ code_execution: v.object({ supported: v.literal(true) }) }) }),
});

/** Returns the cheapest priced model that the Models API lists as supporting code execution, or else `CHEAPEST_DOCUMENTED_MODEL`. */
export async function findCheapestModel(
  connection: Connection,
  prices: PriceOverrides,
  signal: AbortSignal,
): Promise<string> {
  if (connection.provider === "foundry") return CHEAPEST_DOCUMENTED_MODEL;
  const listRequest = connection.call(
    "list the models",
    (client) => client.models.list({ limit: 1000 }, { signal, timeout: TIMEOUT_MS }),
    signal,
  );
  // Errors are ignored. A gateway may not implement this route, and any other error recurs on the run's own requests and is reported there.
  const page = await listRequest.catch((error) => (error instanceof SkillkitError ? undefined : Promise.reject(error)));
  const [cheapest] = (page?.data ?? [])
    .filter((model) => v.is(CodeExecutionModel, model))
    .flatMap(({ id }) => {
      const price = getModelPrice(id, prices);
      return price ? [{ id, price: price.input }] : [];
    })
    .sort((a, b) => a.price - b.price);
  return cheapest?.id ?? CHEAPEST_DOCUMENTED_MODEL;
}
