import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as skillkit from "../../src/index.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillMd, createTempDirectory, writeTree } from "../support/directory.js";
import {
  createTallyFiles,
  createTextReply,
  createToolCall,
  createViewCall,
  type ModelBehaviour,
  SCRIPT_CASE,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
} from "../support/model.js";
import { createApiError } from "../support/server.js";
import { createTestRunner } from "../support/test-runner.js";

/** Each response of the scripted model costs $1.30. */
const COSTLY_MODEL_CONFIG = { model: "costly", prices: { costly: { input: 1000, output: 3000 } } };
const REPEATED_CASE = { ...UNRELATED_CASE, repeat: 100 };

/** Creates a project on the local target. `options` are for library calls, and collect their notices in `notices`. */
async function createProject(cases: object[], testConfig: object = {}, behaviour?: ModelBehaviour) {
  const model = await startScriptedModel(behaviour);
  const cwd = createTempDirectory(createTallyFiles(cases, { test: { ...COSTLY_MODEL_CONFIG, ...testConfig } }));
  const notices: { message: string; requestCount: number }[] = [];
  const onNotice = ({ message }) => notices.push({ message, requestCount: model.bodies.length });
  return { model, cwd, notices, options: { cwd, target: "local", modelUrl: model.url, onNotice } };
}

describe("the default limit", () => {
  test("stops 100 repeats of a costly prompt, exits 2 and names the flag, even with --allow-skip", async () => {
    const { cwd, model } = await createProject([REPEATED_CASE]);
    const { code, stderr } = await runCli(cwd, "test --allow-skip", model.env);
    expect({ code, requestCount: model.bodies.length }).toEqual({ code: 2, requestCount: 8 });
    expect(stderr).toContain("92 runs were skipped: the default --max-cost of $10.00 was reached");
  });

  test("is exceeded only slightly at the maximum concurrency, even after a cheap case", async () => {
    const cheapCase = { ...UNRELATED_CASE, name: "cheap", model: "claude-haiku-4-5" };
    const { options } = await createProject([cheapCase, REPEATED_CASE]);
    const { ok, summary } = await skillkit.test({ ...options, concurrency: 64 });
    expect(ok).toBe(false);
    expect(summary.costUsd).toBeGreaterThan(10);
    expect(summary.costUsd).toBeLessThan(15);
  });

  test("stops a single run that keeps sending requests", async () => {
    const loopingCase = { ...UNRELATED_CASE, tools: { poll: { returns: "pending" } }, expect: { called: ["poll"] } };
    const { options, model } = await createProject([loopingCase], {}, () => createToolCall("poll", {}));
    const { error, results } = await skillkit.test(options);
    expect([error.code, results[0].status, model.bodies.length]).toEqual(["max-cost", "error", 12]);
  });

  test("does not fail a suite whose last run exceeds it", async () => {
    const { options, notices } = await createProject([{ ...UNRELATED_CASE, repeat: 8 }]);
    expect(await skillkit.test(options)).toMatchObject({ ok: true, summary: { passed: 8, costUsd: 10.4 } });
    expect(notices).toEqual([]);
  });

  test("leaves the skipped cases for --failed", async () => {
    const cases = Array.from({ length: 10 }, (_, index) => ({ ...UNRELATED_CASE, name: `case-${index}` }));
    const { options } = await createProject(cases);
    await skillkit.test(options);
    const { results } = await skillkit.test({ ...options, failed: true });
    expect(results.map((result) => result.case)).toEqual(["case-8", "case-9"]);
  });

  test.each([
    ["a model with no price", { model: "unpriced" }, "does not apply to unpriced, which has no known price"],
    ["a batch", { batch: true }, "does not apply to --batch, which starts all 12 runs at once"],
  ])("warns before the first request, and still runs %s", async (_title, flags, warning) => {
    const { options, notices } = await createProject([{ ...UNRELATED_CASE, repeat: 12 }]);
    expect(await skillkit.test({ ...options, ...flags })).toMatchObject({ ok: true, summary: { passed: 12 } });
    expect(notices[0]).toEqual({ message: expect.stringContaining(warning), requestCount: 0 });
  });

  test("counts a priced judge of an unpriced model", async () => {
    const judgedCase = { ...REPEATED_CASE, expect: { triggered: false, judge: ['It says "nothing"'] } };
    const { options } = await createProject([judgedCase], { model: "unpriced", judgeModel: "costly", concurrency: 1 });
    expect((await skillkit.test(options)).summary).toMatchObject({ passed: 8, skipped: 92 });
  });

  test("retries a lost request, and counts it at the mean cost of a response", async () => {
    const api = await startWorkspaceWithModel();
    let requestCount = 0;
    api.intercept = async (request, next) =>
      request.url.endsWith("/v1/messages") && ++requestCount === 2 ? createApiError(504, "timeout_error") : next();
    const { summary } = await createTestRunner(
      createTempDirectory(createTallyFiles([REPEATED_CASE], { test: COSTLY_MODEL_CONFIG })),
      api.env,
    ).run({
      concurrency: 1,
    });
    expect(summary).toMatchObject({ passed: 7, error: 0, skipped: 93, usageIncomplete: true });
  });

  test("covers the first run of --ablate and its variants together", async () => {
    const readingCase = { name: "reads", prompt: "Use tally", repeat: 3, expect: { text: { contains: ["Done"] } } };
    const readSkill: ModelBehaviour = ({ results }) =>
      results.length === 0 ? createViewCall("/skills/tally/SKILL.md") : createTextReply("Done");
    const { options, cwd } = await createProject([readingCase], {}, readSkill);
    writeTree(cwd, { "skills/tally/SKILL.md": createSkillMd("tally", "## One\n\nAdd.\n\n## Two\n\nCheck.") });
    const { error, summary } = await skillkit.test({ ...options, ablate: true });
    expect([error.code, summary.costUsd]).toEqual(["max-cost", 10.4]);
  });

  test("stops tune", async () => {
    const { options, cwd, model } = await createProject([]);
    const queries = Array.from({ length: 20 }, (_, index) => ({ query: `Query ${index}`, should_trigger: index < 10 }));
    writeTree(cwd, { "skills/tally/evals/triggers.json": JSON.stringify(queries) });
    await expect(skillkit.tune({ ...options, skill: "tally" })).rejects.toMatchObject({ code: "max-cost" });
    expect(model.bodies).toHaveLength(8);
  });

  test("covers a whole watch session", async () => {
    const { options, cwd, model } = await createProject([{ ...UNRELATED_CASE, repeat: 5 }, SCRIPT_CASE]);
    const controller = new AbortController();
    const events = [];
    const onEvent = (event) => events.push(event);
    const watchPromise = skillkit.watch({ ...options, test: "all", signal: controller.signal, onEvent });
    onTestFinished(async () => {
      controller.abort();
      await watchPromise;
    });
    const waitForEvent = (isMatch) => vi.waitUntil(() => events.some(isMatch), { timeout: 60_000 });
    const saveEdition = (edition: number) =>
      writeTree(cwd, { "skills/tally/SKILL.md": createSkillMd("tally", `Add ${edition}.`) });

    await waitForEvent(({ event }) => event === "ready");
    saveEdition(1);
    await waitForEvent(({ results }) => results?.length === 6);
    saveEdition(2);
    await waitForEvent(({ error }) => error?.code === "max-cost");
    expect(model.bodies).toHaveLength(8);
  });
});

describe("an explicit limit", () => {
  test.each([
    ["test.maxCost", { maxCost: 2 }, {}, 2],
    ["maxCost, over test.maxCost", { maxCost: 2 }, { maxCost: 14 }, 11],
  ])("from %s replaces the default", async (_title, testConfig, flags, passed) => {
    const { options } = await createProject([REPEATED_CASE], { ...testConfig, concurrency: 1 });
    expect((await skillkit.test({ ...options, ...flags })).summary).toMatchObject({ passed });
  });

  test.each([
    [{ model: "unpriced" }, "price-unknown"],
    [{ batch: true }, "usage"],
  ])("in the config rejects %j", async (flags, code) => {
    const { options, model } = await createProject([UNRELATED_CASE], { maxCost: 20 });
    const expected = { code, message: expect.stringContaining("test.maxCost") };
    await expect(skillkit.test({ ...options, ...flags })).rejects.toMatchObject(expected);
    expect(model.bodies).toEqual([]);
  });

  test("is removed by --max-cost none", async () => {
    const { cwd, model } = await createProject([{ ...UNRELATED_CASE, repeat: 12 }], { maxCost: 2 });
    const result = await runCliJson(cwd, "test --max-cost none", model.env);
    expect(result).toMatchObject({ code: 0, warnings: [], summary: { passed: 12 } });
  });

  test("cannot be NaN", async () => {
    const { options } = await createProject([UNRELATED_CASE]);
    await expect(skillkit.test({ ...options, maxCost: Number.NaN })).rejects.toThrow("received NaN");
  });
});

test("if the connection drops before any response, the remaining runs are skipped", async () => {
  const api = await startWorkspaceWithModel();
  api.intercept = async (request, next) => (request.url.endsWith("/v1/messages") ? "drop" : next());
  const { results } = await createTestRunner(createTempDirectory(createTallyFiles([UNRELATED_CASE])), api.env).run({
    repeat: 3,
    concurrency: 1,
  });
  expect(results.map(({ status, reason }) => `${status} ${reason.code}`)).toEqual([
    "error connection",
    "skipped connection",
    "skipped connection",
  ]);
});
