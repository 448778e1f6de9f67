import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderHtmlReport } from "../../src/evals/reporters/html/html.js";
import { parseMessagesRequest } from "../../src/targets/local/host/request.js";
import { createTempDirectory } from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createVerdictReply,
  createViewCall,
  respondInOrder,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
  waitForever,
} from "../support/model.js";
import { openProject } from "../support/open-project.js";
import { API_KEY, createApiError, type Interceptor, interceptFirst } from "../support/server.js";
import { createTestRunner } from "../support/test-runner.js";

const JUDGED_CASE = { ...UNRELATED_CASE, expect: { triggered: false, judge: ['It says "nothing"'] } };

const createErrorResponse = (status: number, type: string, message: string) =>
  Response.json({ type: "error", error: { type, message } }, { status });

/** Returns a test runner for a workspace whose Messages requests go through `interceptor`. */
async function createFaultyRunner(interceptor: Interceptor, cases: object[] = [UNRELATED_CASE], behaviour?) {
  const api = await startWorkspaceWithModel(behaviour);
  api.intercept = (request, next) => (request.url.endsWith("/v1/messages") ? interceptor(request, next) : next());
  const countRequests = () => api.requests.filter((line) => line === "POST /v1/messages").length;
  return { countRequests, run: createTestRunner(createTempDirectory(createTallyFiles(cases)), api.env).run };
}

test("max_tokens defaults to each model's limit, for cases and judges", async () => {
  const api = await startWorkspaceWithModel();
  const limits = {
    "claude-sonnet-5-5": 128_000,
    "claude-haiku-4-5-20251001": 64_000,
    "claude-opus-7": 64_000,
    own: 16_000,
  };
  const cases = Object.keys(limits).map((model) => ({ ...JUDGED_CASE, name: model, model }));
  const runner = createTestRunner(
    createTempDirectory(createTallyFiles([...cases, { ...UNRELATED_CASE, maxTokens: 500 }])),
    api.env,
  );
  expect((await runner.run({ concurrency: 1 })).summary.passed).toBe(5);
  expect(api.messageRequests.map(({ max_tokens }) => max_tokens)).toEqual([
    ...Object.values(limits).flatMap((n) => [n, n]),
    500,
  ]);
});

test("the judge request inherits the case's routing fields, but not its tools or stop sequences", async () => {
  const api = await startWorkspaceWithModel();
  const routingFields = { inference_geo: "us", metadata: { user_id: "tests" }, service_tier: "standard_only" };
  const request = {
    ...routingFields,
    stop_sequences: ["}"],
    tools: [{ name: "lookup", input_schema: { type: "object" } }],
  };
  await createTestRunner(createTempDirectory(createTallyFiles([{ ...JUDGED_CASE, request }])), api.env).run();
  expect(api.messageRequests[1]).toMatchObject({ ...routingFields, output_config: {} });
  expect([api.messageRequests[1].tools, api.messageRequests[1].stop_sequences]).toEqual([undefined, undefined]);
});

test("web tools select a compatible code execution version, unless toolVersion is set", async () => {
  const types = ["web_search_20250305", "web_search_20260209", "web_fetch_20260309"];
  const cases = types.map((type) => ({ ...UNRELATED_CASE, name: type, request: { tools: [{ type }] } }));
  const runs = await createTestRunner(
    createTempDirectory(createTallyFiles([...cases, { ...cases[1], name: "own", toolVersion: "20260521" }])),
  ).plan();
  expect(runs.map(({ toolVersion }) => toolVersion.slice(-8))).toEqual([
    "20250825",
    "20260120",
    "20260120",
    "20260521",
  ]);
});

test.each([
  [{ model: "claude-haiku-4-5", max_tokens: 64_001 }, "64001 > 64000"],
  [{ tools: [{ type: "code_execution_20250825" }, { type: "web_search_20260209" }] }, "needs code_execution_20260120"],
])("the local target rejects %j, as the API does", (fields, cause) => {
  const request = { model: "m", max_tokens: 1, messages: [{ role: "user", content: "Hi" }] };
  expect(() => parseMessagesRequest({ ...request, ...fields })).toThrow(cause);
});

test.each([
  ["a dropped connection", async () => "drop" as const],
  ["a gateway's timeout", async () => createApiError(504, "timeout_error")],
])("with maxCost, %s is not retried, and no further run starts", async (_, interceptor) => {
  const { run, countRequests } = await createFaultyRunner(interceptor);
  const { summary } = await run({ maxCost: 0.01, repeat: 10, concurrency: 2 });
  expect([countRequests(), summary]).toMatchObject([2, { passed: 0, usageIncomplete: true }]);
});

test("with maxCost, a dropped model connection stops the run, and an unreachable model costs nothing", async () => {
  const model = await startScriptedModel(() => {
    model.close();
    return waitForever();
  });
  const runner = createTestRunner(createTempDirectory(createTallyFiles([UNRELATED_CASE])), model.env);
  const options = { maxCost: 0.01, repeat: 3, concurrency: 1 };
  expect((await runner.run(options)).summary).toMatchObject({ error: 1, skipped: 2, usageIncomplete: true });
  expect((await runner.run(options)).summary).toMatchObject({ error: 3, usageIncomplete: false });
});

test.each([
  ["timed out", createApiError(504, "timeout_error"), true],
  ["was rejected as overloaded", createApiError(529, "overloaded_error"), false],
])(
  "a request that %s is retried, and usageIncomplete shows whether it may have been billed",
  async (_, response, usageIncomplete) => {
    const { run } = await createFaultyRunner(interceptFirst("POST", async () => response));
    expect((await run()).summary).toMatchObject({ passed: 1, usageIncomplete });
  },
);

test.each([
  [
    "spend-limit",
    "You have reached your specified workspace API usage limits. You will regain access on 2027-01-01.",
    1,
  ],
  ["billing", "Your credit balance is too low to access the Anthropic API.", 1],
  ["api-refused", "messages: text content blocks must be non-empty", 3],
])("a 400 is classified as %s: %s", async (code, message, requests) => {
  const { run, countRequests } = await createFaultyRunner(async () =>
    createErrorResponse(400, "invalid_request_error", message),
  );
  const { results } = await run({ repeat: 3, concurrency: 1 });
  const expected = [0, 1, 2].map((index) => ({ status: index < requests ? "error" : "skipped", reason: { code } }));
  expect([countRequests(), results]).toMatchObject([requests, expected]);
});

test.each([
  ["the real cause", 3],
  ["Your credit balance is too low", 2],
])("a continuation that is rejected with %j reports that message", async (message, requests) => {
  const interceptor: Interceptor = async (request, next) => {
    const { container } = await request.clone().json();
    if (typeof container === "string")
      return createErrorResponse(400, "invalid_request_error", "container: should be an object");
    return container.id ? createErrorResponse(400, "invalid_request_error", message) : next();
  };
  const readRepeatedly = respondInOrder(...Array(10).fill(createViewCall("/skills/tally/SKILL.md")));
  const { run, countRequests } = await createFaultyRunner(
    interceptor,
    [{ name: "long", prompt: "Go", expect: { maxSteps: 10 } }],
    readRepeatedly,
  );
  expect([(await run()).results[0].reason.message, countRequests()]).toEqual([
    expect.stringContaining(message),
    requests,
  ]);
});

test.each([
  ["model: claude-sonet-5-5", 'no model "claude-sonet-5-5" for this credential (did you mean "claude-sonnet-5-5"?)'],
  ["File `file_01` not found.", "the right workspace"],
])("a 404 with the message %j gets matching help", async (message, help) => {
  const { run } = await createFaultyRunner(async () => createErrorResponse(404, "not_found_error", message));
  const { results } = await run({ models: ["claude-sonet-5-5"] });
  expect(results[0].reason).toMatchObject({ code: "not-found", help: expect.stringContaining(help) });
});

test("a draft is uploaded again if its download returns 404", async () => {
  const api = await startWorkspaceWithModel();
  api.intercept = async (request, next) =>
    request.url.includes("/content") ? createApiError(404, "not_found_error") : next();
  const runner = createTestRunner(createTempDirectory(createTallyFiles([UNRELATED_CASE])), api.env);
  await runner.run();
  expect((await runner.run()).summary.passed).toBe(1);
  expect(api.requests.filter((line) => line.startsWith("POST /v1/skills"))).toHaveLength(2);
});

const TOKEN = 'Zq7"mcp<token-for-loopback';

test("an echoed token is redacted from results, events, reports and stored files, even across a truncation point", async () => {
  const textAcrossCutoff = `${"x ".repeat(195)}${TOKEN}`;
  const respond = respondInOrder(
    createBashCall(`echo '${textAcrossCutoff}' | tee $OUTPUT_DIR/out.txt`),
    createTextReply(textAcrossCutoff),
  );
  const verdict = { statement: 1, evidence: textAcrossCutoff, reason: TOKEN, verdict: "pass" };
  const model = await startScriptedModel((turn) => (turn.isJudge ? createVerdictReply(verdict) : respond(turn)));
  const checks = { triggered: false, text: { contains: ["absent"] }, files: { "out.txt": { matches: ["absent"] } } };
  const dir = createTempDirectory(
    createTallyFiles([{ ...UNRELATED_CASE, expect: { ...checks, judge: ["It answers"] } }]),
  );
  const events = [];
  const report = await createTestRunner(dir, { ...model.env, SKILLKIT_MCP_X: TOKEN }).run({
    recordings: "record",
    onEvent: (event) => events.push(event),
  });
  const storedContents = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
  const allOutput = [
    JSON.stringify([report, events]),
    await renderHtmlReport(report, { ...openProject(dir), processEnv: {} }),
    ...storedContents,
  ].join();
  expect(allOutput).not.toContain(TOKEN.slice(0, 3));
  expect(readFileSync(report.results[0].files[0].path, "utf8")).toContain("x [SKILLKIT_MCP_X]");
});

test("redacting a token does not make an excludes check pass", async () => {
  const model = await startScriptedModel(() => createTextReply(`It is ${TOKEN}`));
  const dir = createTempDirectory(
    createTallyFiles([{ ...UNRELATED_CASE, expect: { triggered: false, text: { excludes: ["mcp<"] } } }]),
  );
  const { results } = await createTestRunner(dir, { ...model.env, SKILLKIT_MCP_X: TOKEN }).run();
  expect(results).toMatchObject([{ status: "failed", answer: "It is [SKILLKIT_MCP_X]" }]);
});

test("a key in a proxy's error page is redacted before the page is truncated", async () => {
  const { run } = await createFaultyRunner(async () => new Response(`${"x".repeat(280)}${API_KEY}`, { status: 400 }));
  const [{ reason }] = (await run()).results;
  expect(reason.message).toMatch(/x\[ANTHROPIC_API/);
});
