import { expect, test } from "vitest";
import { getModelPrice } from "../../src/platform/prices.js";
import { createTempDirectory } from "../support/directory.js";
import { createTallyFiles, createTextReply, startWorkspaceWithModel, UNRELATED_CASE } from "../support/model.js";
import { createApiError } from "../support/server.js";
import { createTestRunner } from "../support/test-runner.js";

/** Creates a project with one prompt case, on a workspace whose Models API responds with `respondToLookup`. */
async function createSuite(respondToLookup: () => Response | "drop", settings = {}) {
  const api = await startWorkspaceWithModel();
  const { intercept } = api;
  api.intercept = async (request, next) =>
    request.url.includes("/v1/models/") ? respondToLookup() : intercept(request, next);
  const suite = createTestRunner(
    createTempDirectory(createTallyFiles([{ ...UNRELATED_CASE, model: "claude-next", ...settings }])),
    api.env,
  );
  const warnings: { message: string; sentCount: number }[] = [];
  const onEvent = ({ type, message }) =>
    type === "warning" && warnings.push({ message, sentCount: api.messageRequests.length });
  const runSuite = async (options = {}) => (await suite.run({ onEvent, ...options })).results[0];
  const listMaxTokens = () => api.model.bodies.map(({ max_tokens }) => max_tokens);
  return { api, warnings, runSuite, listMaxTokens };
}

test.each([false, true])("the Models API's output limit replaces the default (batch: %s)", async (batch) => {
  const { api, runSuite, listMaxTokens } = await createSuite(() => Response.json({ max_tokens: 200_000 }));
  await runSuite({ batch, repeat: 2 });
  expect(listMaxTokens()).toEqual([200_000, 200_000]);
  expect(api.requests.filter((request) => request.includes("/v1/models"))).toEqual(["GET /v1/models/claude-next"]);
});

test("an explicit maxTokens is sent unchanged in every turn, even if it equals the default", async () => {
  const settings = { maxTokens: 16_000, prompt: undefined, turns: [{ prompt: "One" }, { prompt: "Two" }] };
  const { api, runSuite, listMaxTokens } = await createSuite(() => Response.json({ max_tokens: 200_000 }), settings);
  api.model.behaviour = () => createTextReply("Done.");
  await runSuite();
  expect(listMaxTokens()).toEqual([16_000, 16_000]);
});

test("a recording made under the Models API's limit is replayed with no request", async () => {
  const { api, runSuite } = await createSuite(() => Response.json({ max_tokens: 200_000 }));
  await runSuite({ recordings: "record" });
  api.requests.length = 0;
  expect(await runSuite({ recordings: "replay" })).toMatchObject({ status: "passed", replayed: true });
  expect(api.requests).toEqual([]);
});

test.each([
  [{ lifecycle: "deprecated", retires_at: "2027-01-22T00:00:00Z" }, "claude-next is scheduled to retire on 2027-01-22"],
  [{ lifecycle: "deprecated", retires_at: null }, "claude-next is deprecated"],
  [{ lifecycle: "retired", retires_at: "2026-11-30T00:00:00Z" }, "claude-next is retired"],
])("%j is reported before the first request", async (info, message) => {
  const { warnings, runSuite } = await createSuite(() => Response.json(info));
  await runSuite();
  expect(warnings).toContainEqual({ message: expect.stringContaining(message), sentCount: 0 });
});

test.each([
  ["an active model with no limit", () => Response.json({ lifecycle: "active", max_tokens: null })],
  ["a 404", () => createApiError(404, "not_found_error")],
  ["a 500", () => createApiError(500, "api_error")],
  ["an HTML page", () => new Response("<html>")],
  ["a dropped connection", () => "drop" as const],
])("after %s the run uses the default limit, with no retirement warning", async (_, respondToLookup) => {
  const { warnings, runSuite, listMaxTokens } = await createSuite(respondToLookup);
  expect(await runSuite()).toMatchObject({ status: "passed" });
  expect(listMaxTokens()).toEqual([16_000]);
  expect(warnings.filter(({ message }) => /retire|deprecated/.test(message))).toEqual([]);
});

test("the 5.6 models are priced", () => {
  expect(getModelPrice("claude-sonnet-5-6", undefined)).toMatchObject({ input: 2, cacheRead: 0.1, output: 10 });
  expect(getModelPrice("claude-opus-5-6", undefined)).toMatchObject({ input: 4, cacheRead: 0.2, output: 20 });
});
