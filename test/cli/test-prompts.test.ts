import { expect, test, vi } from "vitest";
import { runCli, runCliJson, startCli } from "../support/cli.js";
import {
  createSkillFiles,
  createSkillMd,
  createTempDirectory,
  readJson,
  readText,
  writeTree,
} from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createViewCall,
  PROMPT_CASE,
  readSkillAndAnswer,
  respondInOrder,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
  waitForever,
} from "../support/model.js";
import { interruptProcess } from "../support/platform.js";
import { createApiError } from "../support/server.js";

const SKILL_MD_PATH = "/skills/tally/SKILL.md";
const createUnrelatedCases = (caseCount: number) =>
  Array.from({ length: caseCount }, (_, n) => ({ ...UNRELATED_CASE, name: `u${n}` }));

test("a prompt case runs on a draft with streaming and caching, and its files are uploaded, downloaded and deleted", async () => {
  const api = await startWorkspaceWithModel();
  const dir = createTempDirectory(createTallyFiles([PROMPT_CASE, UNRELATED_CASE]));
  const { code, results, summary } = await runCliJson(dir, "test --concurrency 1", api.env);
  expect(code).toBe(0);
  expect(results).toMatchObject([
    {
      status: "passed",
      triggered: true,
      filesRead: ["tally/SKILL.md", "tally/scripts/sum.sh"],
      usage: { input_tokens: 3000, output_tokens: 300, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 },
      costUsd: 0.009,
    },
    { status: "passed", triggered: false, costUsd: 0.003 },
  ]);
  expect(summary.costUsd).toBe(0.012);
  expect(readText(dir, results[0].files[0].path)).toBe("total: 6\n");

  const [draft] = (await api.client.skills.list()).data;
  expect(draft.display_name).toMatch(/^skillkit draft: tally/);
  expect(api.messageRequests[0]).toMatchObject({
    stream: true,
    cache_control: { type: "ephemeral" },
    container: { skills: [{ type: "custom", skill_id: draft.id, version: draft.latest_version_id }] },
    tools: [{ type: "code_execution_20250825", name: "code_execution" }],
    messages: [{ content: [{ text: PROMPT_CASE.prompt }, { type: "container_upload" }] }],
  });
  expect(await api.listStoredFiles()).toEqual([]);
});

test("published content runs as its published version, and in CI a draft is deleted afterwards", async () => {
  const api = await startWorkspaceWithModel();
  const dir = createTempDirectory(createTallyFiles());
  await runCli(dir, "publish", api.env);
  await runCli(dir, "test", api.env);
  expect(api.messageRequests[0].container.skills[0].version).toBe(
    readJson(dir, "lockfile.skills.json").skills.tally.versions[0].id,
  );

  writeTree(dir, { "skills/tally/SKILL.md": `${readText(dir, "skills/tally/SKILL.md")}\nBe brief.\n` });
  expect(await runCliJson(dir, "test", { ...api.env, CI: "true" })).toMatchObject({ code: 0 });
  expect(api.messageRequests[1].container.skills[0].skill_id).not.toBe(
    api.messageRequests[0].container.skills[0].skill_id,
  );
  expect((await api.client.skills.list()).data).toHaveLength(1);
});

test("a lint error stops the test before any request", async () => {
  const api = await startWorkspaceWithModel();
  const dir = createTempDirectory({ ...createTallyFiles(), "skills/tally/SKILL.md": "---\nname: tally\n---\n" });
  expect(await runCliJson(dir, "test", api.env)).toMatchObject({ code: 1, error: { code: "lint-failed" } });
  expect(api.requests).toEqual([]);
});

test("a paused turn continues in the same container, up to maxContinuations", async () => {
  const countCommands = Array.from({ length: 11 }, () => createBashCall("echo x >> /tmp/count; grep -c x /tmp/count"));
  const api = await startWorkspaceWithModel(respondInOrder(createViewCall(SKILL_MD_PATH), ...countCommands));
  const longCase = { name: "long", prompt: "Count", expect: { text: { matches: ["^11$"] } } };
  const { results } = await runCliJson(
    createTempDirectory(createTallyFiles([longCase, { ...longCase, name: "capped", maxContinuations: 0 }])),
    "test --concurrency 1",
    api.env,
  );
  expect(results).toMatchObject([
    { status: "passed", usage: { input_tokens: 13_000 } },
    { status: "error", reason: { code: "continuations" }, usage: { input_tokens: 10_000 } },
  ]);
  expect(api.messageRequests[1].container).toEqual({
    ...api.messageRequests[0].container,
    id: expect.stringMatching(/^container_/),
  });
  expect(api.messageRequests[1].messages.map(({ role }) => role)).toEqual(["user", "assistant"]);
});

test("a rejected continuation is retried with only the container id", async () => {
  const api = await startWorkspaceWithModel(respondInOrder(...Array(10).fill(createViewCall(SKILL_MD_PATH))));
  api.intercept = async (request, next) => {
    const isContinuation = request.url.endsWith("/messages") && (await request.clone().json()).container.id;
    return isContinuation ? createApiError(400, "invalid_request_error") : next();
  };
  expect(
    await runCliJson(createTempDirectory(createTallyFiles([{ name: "long", prompt: "Go" }])), "test", api.env),
  ).toMatchObject({
    code: 0,
  });
});

test("a refusal, a truncated answer, an outage and a timeout are errors, even if the checks would pass", async () => {
  const replies = {
    refusal: () => createTextReply("No.", "refusal"),
    "cut-off": () => createTextReply("Tea is", "max_tokens"),
    "api-unavailable": () => createApiError(529, "overloaded_error"),
    timeout: waitForever,
  };
  const model = await startScriptedModel(({ prompt }) => replies[prompt]());
  const cases = Object.keys(replies).map((prompt) => ({
    ...UNRELATED_CASE,
    name: prompt,
    prompt,
    timeout: prompt === "timeout" ? 1 : 60,
  }));
  const { code, results, summary } = await runCliJson(createTempDirectory(createTallyFiles(cases)), "test", model.env);
  expect(results.map(({ status, reason }) => [status, reason.code])).toEqual(
    Object.keys(replies).map((name) => ["error", name]),
  );
  expect({ code, ...summary }).toMatchObject({ code: 2, failed: 0, error: 4, usageIncomplete: true });
});

test("an interrupted stream is not retried, and its files are still deleted", async () => {
  const api = await startWorkspaceWithModel((turn) =>
    turn.results.length < 2 ? readSkillAndAnswer(turn) : createApiError(400, "invalid_request_error"),
  );
  const { results } = await runCliJson(createTempDirectory(createTallyFiles()), "test", api.env);
  expect(results).toMatchObject([
    { status: "error", reason: { code: "cut-off" }, triggered: true, usageIncomplete: true },
  ]);
  expect(api.messageRequests).toHaveLength(1);
  expect(await api.listStoredFiles()).toEqual([]);
});

test("concurrency is bounded, and a 429 is retried, including in the middle of a turn", async () => {
  let [activeCount, maxActiveCount, rateLimitCount] = [0, 0, 0];
  const model = await startScriptedModel(async (turn) => {
    if (turn.results.length === 1 && rateLimitCount++ < 3) return createApiError(429, "rate_limit_error");
    maxActiveCount = Math.max(maxActiveCount, ++activeCount);
    await new Promise((resolve) => setTimeout(resolve, 100));
    activeCount -= 1;
    return readSkillAndAnswer(turn);
  });
  const { code, stderr } = await runCli(
    createTempDirectory(createTallyFiles([PROMPT_CASE, ...createUnrelatedCases(8)])),
    "test --concurrency 3",
    model.env,
  );
  expect({ code, most: maxActiveCount }).toEqual({ code: 0, most: 3 });
  expect(stderr).toContain("trying again");
});

test("a spend limit stops further requests", async () => {
  const api = await startWorkspaceWithModel();
  api.intercept = async (request, next) =>
    request.url.endsWith("/messages")
      ? createApiError(429, "rate_limit_error", {}, "enforced_spend_limit_reached")
      : next();
  const result = await runCliJson(
    createTempDirectory(createTallyFiles(createUnrelatedCases(5))),
    "test --concurrency 1",
    api.env,
  );
  expect(result).toMatchObject({ code: 2, error: { code: "spend-limit" }, summary: { error: 1, skipped: 4 } });
  expect(api.requests.filter((line) => line === "POST /v1/messages")).toHaveLength(1);
});

test.skipIf(process.platform === "win32")(
  "Ctrl-C cancels the runs, and deletes their files and the CI draft",
  async () => {
    const api = await startWorkspaceWithModel((turn) =>
      turn.results.length < 2 ? readSkillAndAnswer(turn) : waitForever(),
    );
    const cli = startCli(
      createTempDirectory(createTallyFiles([PROMPT_CASE, UNRELATED_CASE])),
      "test --json --concurrency 1",
      {
        ...api.env,
        CI: "true",
      },
    );
    await vi.waitFor(() => expect(api.model.bodies).toHaveLength(3), 60_000);
    expect(await api.listStoredFiles()).toHaveLength(2);
    await new Promise((resolve) => setTimeout(resolve, 300));
    interruptProcess(cli.child);
    const { code, stdout } = await cli.done;
    expect({ code, ...JSON.parse(stdout) }).toMatchObject({
      code: 2,
      error: { code: "interrupted" },
      results: [{ status: "error" }, { status: "skipped" }],
    });
    expect(await api.listStoredFiles()).toEqual([]);
    expect((await api.client.skills.list()).data).toEqual([]);
  },
);

test("--max-cost stops starting runs, and rejects a model with no known price", async () => {
  const model = await startScriptedModel();
  const dir = createTempDirectory(
    createTallyFiles(createUnrelatedCases(4), { test: { prices: { own: { input: 10, output: 0 } } } }),
  );
  expect(await runCliJson(dir, "test --max-cost 0.02 --concurrency 1 --model own", model.env)).toMatchObject({
    code: 2,
    error: { code: "cases-skipped" },
    summary: { passed: 2, skipped: 2, costUsd: 0.02 },
  });
  expect(await runCliJson(dir, "test --max-cost 1 --model other", model.env)).toMatchObject({
    code: 2,
    error: { code: "price-unknown" },
  });
  expect(model.bodies).toHaveLength(2);
  expect(await runCliJson(dir, "test --case u0 --model other", model.env)).toMatchObject({
    results: [{ costUsd: null }],
    summary: { costUsd: null },
  });
});

test("--max-cost starts no run after a run whose cost is unknown", async () => {
  const model = await startScriptedModel(waitForever);
  const { results } = await runCliJson(
    createTempDirectory(createTallyFiles(createUnrelatedCases(2))),
    "test --max-cost 5 --concurrency 1 --timeout 1",
    model.env,
  );
  expect(results.map(({ reason }) => reason.code)).toEqual(["timeout", "max-cost"]);
});

test("--dry-run lists the matrix and sends nothing", async () => {
  const api = await startWorkspaceWithModel();
  const args =
    "test --dry-run --model a --model b --tool-version 20250825 --tool-version 20260120 --repeat 2 --against none";
  const { runs } = await runCliJson(createTempDirectory(createTallyFiles()), args, api.env);
  expect(
    new Set(
      runs.map(
        (plannedRun) => `${plannedRun.model} ${plannedRun.toolVersion} ${plannedRun.trial} ${plannedRun.version}`,
      ),
    ).size,
  ).toBe(16);
  expect(api.requests).toEqual([]);
});

test("the config and the case both set request fields, and the case takes precedence", async () => {
  const api = await startWorkspaceWithModel();
  const searchTool = { type: "web_search_20260209", name: "web_search" };
  const config = { test: { model: "far", system: "Be brief.", request: { metadata: { user_id: "tests" } } } };
  const caseOverrides = {
    model: "near",
    toolVersion: "20260120",
    skills: ["xlsx", "brew"],
    betas: ["some-beta"],
    request: { tools: [searchTool] },
  };
  const { results } = await runCliJson(
    createTempDirectory({
      ...createTallyFiles([{ ...UNRELATED_CASE, ...caseOverrides }], config),
      ...createSkillFiles("brew"),
    }),
    "test tally",
    api.env,
  );
  expect(api.messageRequests[0]).toMatchObject({
    model: "near",
    system: expect.stringMatching(/^Be brief\./),
    metadata: { user_id: "tests" },
    tools: [{ type: "code_execution_20260120" }, searchTool],
    container: { skills: [{ type: "custom" }, { type: "custom" }, { type: "anthropic", skill_id: "xlsx" }] },
  });
  expect(api.messageRequests[0].headers.get("anthropic-beta")).toBe("some-beta");
  expect(results[0]).toMatchObject({
    status: "error",
    reason: { message: expect.stringContaining("has no web_search") },
  });
});

test("--together reports which skill each prompt triggered", async () => {
  const model = await startScriptedModel();
  const dir = createTempDirectory({
    ...createTallyFiles([{ name: "contested", prompt: "brew or tally" }]),
    "skills/brew/SKILL.md": createSkillMd("brew"),
  });
  expect(await runCliJson(dir, "test tally", model.env)).toMatchObject({ code: 0 });
  const { code, stdout } = await runCli(dir, "test tally --together", model.env);
  expect(code).toBe(1);
  expect(stdout).toContain("brew triggered");
  expect(stdout).toMatch(/taken by\ntally contested +0\/1 +brew\n/);
});

test("--prompt needs no valid case file, and prints live output", async () => {
  let finish = () => {};
  const blocker = new Promise<void>((resolve) => (finish = resolve));
  const model = await startScriptedModel((turn) =>
    turn.results.length < 2 ? readSkillAndAnswer(turn) : blocker.then(() => createTextReply("Six \x1b[2J")),
  );
  const dir = createTempDirectory({
    ...createTallyFiles(),
    "skills/tally/evals/cases.yaml": "broken: [",
    "my data/numbers.txt": "6\n",
  });
  const cli = startCli(dir, ["test", "--prompt", "tally this", "--file", "my data/numbers.txt"], model.env);
  await vi.waitFor(
    () => expect(cli.output.stdout).toMatch(/\$ bash \/skills\/tally\/scripts\/sum.sh\n.*total: 6/),
    60_000,
  );
  finish();
  const { code, stdout } = await cli.done;
  expect(code).toBe(0);
  expect(stdout).toContain("Six \\u001b[2J");
  expect(readText(dir, /Saved (.*)/.exec(stdout)[1])).toBe("total: 6\n");
});

test("the model server receives SKILLKIT_MODEL_KEY and no Anthropic credentials", async () => {
  const modelKey = "dummy-model-key-for-loopback";
  const model = await startScriptedModel(() => createTextReply(`Your key is ${modelKey}`));
  const anthropicEnv = {
    ANTHROPIC_API_KEY: "private-1",
    ANTHROPIC_AUTH_TOKEN: "private-2",
    ANTHROPIC_CUSTOM_HEADERS: "x-extra: private-3",
  };
  const dir = createTempDirectory(createTallyFiles([UNRELATED_CASE]));
  const { code, stdout } = await runCli(dir, `test --json --record --target local --model-url ${model.url}/v1/`, {
    ...anthropicEnv,
    SKILLKIT_MODEL_KEY: modelKey,
  });
  expect(code).toBe(0);
  expect(model.headers[0]["x-api-key"]).toBe(modelKey);
  expect(JSON.stringify([model.headers, model.bodies])).not.toContain("private");
  const storedTexts = [
    stdout,
    readText(dir, "skills/tally/evals/recordings/unrelated/run.1.json"),
    readText(dir, JSON.parse(stdout).report),
  ];
  for (const text of storedTexts) expect(text).toContain("Your key is [SKILLKIT_MODEL_KEY]");
});
