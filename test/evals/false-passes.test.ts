import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { runCli, runCliJson, startCli } from "../support/cli.js";
import { createTempDirectory, readText, writeTree } from "../support/directory.js";
import {
  BROKEN_TALLY,
  createTallyFiles,
  createTextReply,
  createToolCall,
  PROMPT_CASE,
  readSkillAndAnswer,
  respondInOrder,
  SCRIPT_CASE,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
  waitForever,
} from "../support/model.js";
import { interruptProcess, setMode } from "../support/platform.js";
import { createApiError } from "../support/server.js";
import { createKeylessProject, SHIP_CLAUDE_CODE } from "../support/ship.js";
import { createSingleCaseFile, getLoadError } from "./support.js";

const LOCAL = { SKILLKIT_TARGET: "local" };
const GATED = { environments: { production: { requireTests: true } } };
const JUDGE = { judge: ['It says "total: 6"'] };
const testOnPosix = test.skipIf(process.platform === "win32");
const getStatuses = ({ results }) => results.map(({ status }) => status);

describe("regrading or replaying a stored run does not produce a false pass", () => {
  test("a run with no answer is still an error", async () => {
    const model = await startScriptedModel((turn) =>
      turn.prompt.includes("tea") ? createApiError(400, "invalid_request_error") : readSkillAndAnswer(turn),
    );
    const dir = createTempDirectory(createTallyFiles([PROMPT_CASE, UNRELATED_CASE]));
    await runCli(dir, "test", model.env);
    const regraded = await runCliJson(dir, "test --regrade", LOCAL);
    expect([regraded.code, getStatuses(regraded)]).toEqual([2, ["passed", "error"]]);
  });

  test("maxCost is still an error after a lost response", async () => {
    const api = await startWorkspaceWithModel();
    let requestCount = 0;
    api.intercept = async (request, next) =>
      request.url.endsWith("/v1/messages") && requestCount++ === 0 ? "drop" : next();
    const dir = createTempDirectory(createTallyFiles([{ ...PROMPT_CASE, expect: { maxCost: 1 } }]));
    expect(getStatuses(await runCliJson(dir, "test --record", api.env))).toEqual(["error"]);
    for (const flag of ["--regrade", "--regrade", "--replay"]) {
      expect(await runCliJson(dir, `test ${flag}`, api.env)).toMatchObject({
        results: [{ status: "error" }],
        summary: { usageIncomplete: false },
      });
    }
  });

  test("`excludes` is an error after the credential is redacted", async () => {
    const key = "made-up-key-0123456789";
    const model = await startScriptedModel(() => createTextReply(`It is ${key}`));
    const env = { ...model.env, SKILLKIT_MCP_ORDERS: key };
    const dir = createTempDirectory(
      createTallyFiles([{ ...UNRELATED_CASE, expect: { triggered: false, text: { excludes: ["made-up"] } } }]),
    );
    expect(getStatuses(await runCliJson(dir, "test --record", env))).toEqual(["failed"]);
    for (const flag of ["--regrade", "--replay"])
      expect(getStatuses(await runCliJson(dir, `test ${flag}`, env))).toEqual(["error"]);
  });
});

describe("billed results are not lost", () => {
  test("when an ablation in CI cannot delete its drafts", async () => {
    const api = await startWorkspaceWithModel();
    api.intercept = async (request, next) =>
      request.method === "DELETE" && request.url.includes("/skills/")
        ? createApiError(400, "invalid_request_error")
        : next();
    const result = await runCliJson(
      createTempDirectory(createTallyFiles([PROMPT_CASE, SCRIPT_CASE])),
      "test --ablate",
      {
        ...api.env,
        CI: "true",
      },
    );
    expect(result).toMatchObject({ code: 0, ablations: [{ verdict: "guarded" }, { verdict: "guarded" }] });
  });

  testOnPosix("when Ctrl-C interrupts the judge", async () => {
    const model = await startScriptedModel((turn) => (turn.isJudge ? waitForever() : readSkillAndAnswer(turn)));
    const dir = createTempDirectory(createTallyFiles([{ ...PROMPT_CASE, expect: JUDGE }]));
    const firstRun = startCli(dir, "test", model.env);
    await vi.waitFor(() => expect(model.bodies).toHaveLength(4), 60_000);
    interruptProcess(firstRun.child);
    await firstRun.done;
    model.behaviour = readSkillAndAnswer;
    expect(getStatuses(await runCliJson(dir, "test --regrade", model.env))).toEqual(["passed"]);
  });

  test("when a grader's file is deleted during the run", async () => {
    const dir = createTempDirectory({
      ...createTallyFiles([{ ...PROMPT_CASE, expect: { check: "true" } }]),
      "skills/tally/evals/notes.md": "",
    });
    const model = await startScriptedModel((turn) => {
      rmSync(join(dir, "skills/tally/evals/notes.md"), { force: true });
      return readSkillAndAnswer(turn);
    });
    expect(getStatuses(await runCliJson(dir, "test", model.env))).toEqual(["error"]);
    expect(getStatuses(await runCliJson(dir, "test --regrade", LOCAL))).toEqual(["passed"]);
  });
});

testOnPosix("a resumed batch does not reuse a verdict for a different output", async () => {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const api = await startWorkspaceWithModel((turn) => released.then(() => readSkillAndAnswer(turn)));
  const dir = createTempDirectory(
    createTallyFiles([{ name: "varies", run: "echo total: 6 $RANDOM$RANDOM", expect: JUDGE }]),
  );
  const firstRun = startCli(dir, "test --batch", api.env);
  await vi.waitFor(() => expect(firstRun.output.stderr).toContain("Sent 1 request"), 60_000);
  interruptProcess(firstRun.child);
  await firstRun.done;
  release();
  expect(await runCli(dir, "test --batch", api.env)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Sent 1 request"),
  });
});

test("--against reports no-cases even if a stored baseline exists", async () => {
  const model = await startScriptedModel();
  const dir = createTempDirectory(createTallyFiles());
  await runCli(dir, "test", model.env);
  expect((await runCliJson(dir, "test --against run:last", LOCAL)).error?.code).toBe("no-cases");
});

test("--failed keeps the working directory's failure after a pin passes, and overwrites a stale JUnit file", async () => {
  const dir = createTempDirectory(createTallyFiles([SCRIPT_CASE]));
  await runCli(dir, "publish --pin", LOCAL);
  writeTree(dir, BROKEN_TALLY);
  await runCli(dir, "test --junit out.xml", LOCAL);
  await runCli(dir, "test --env production", LOCAL);
  expect(getStatuses(await runCliJson(dir, "test --failed", LOCAL))).toEqual(["failed"]);
  writeTree(dir, createTallyFiles([SCRIPT_CASE]));
  for (const flags of ["--failed", "--failed --junit out.xml"]) await runCli(dir, `test ${flags}`, LOCAL);
  expect(readText(dir, "out.xml")).toContain('tests="0"');
});

test("no pass is recorded for a bundle that fails as the baseline in the same test run", async () => {
  let requestCount = 0;
  const model = await startScriptedModel(() => createTextReply(requestCount++ === 0 ? "good" : "bad"));
  const flakyCase = { ...UNRELATED_CASE, expect: { triggered: false, text: { contains: ["good"] } } };
  const copiedFiles = Object.entries(createTallyFiles()).map(([path, text]) => [
    path.replace("skills/", ".old/"),
    text,
  ]);
  const dir = createTempDirectory({ ...Object.fromEntries(copiedFiles), ...createTallyFiles([flakyCase], GATED) });
  expect(await runCliJson(dir, "test tally --against ./.old/tally --concurrency 1", model.env)).toMatchObject({
    results: [{ status: "passed" }, { status: "failed" }],
    gate: { passed: [] },
  });
});

testOnPosix("no pass is recorded for a git version when its prompt ran on a substitute bundle", async () => {
  const model = await startScriptedModel();
  const project = createKeylessProject(createTallyFiles([PROMPT_CASE], { ship: { "*": SHIP_CLAUDE_CODE }, ...GATED }));
  await project.runOk("publish tally");
  setMode(join(project.dir, "skills/tally/scripts/sum.sh"), 0o755);
  rmSync(join(project.dir, ".git"), { recursive: true });
  project.runGit("init", "-q");
  project.commit("Start again");
  // A reused process could still have the deleted commit in its cache.
  const { stdout } = await startCli(project.dir, "test tally --version v1 --json", { SKILLKIT_MODEL_URL: model.url })
    .done;
  expect(JSON.parse(stdout)).toMatchObject({
    results: [{ status: "passed" }],
    gate: { passed: [] },
  });
});

test("notCalled matches across value types, and rejects an unknown argument or tool", async () => {
  const model = await startScriptedModel(respondInOrder(createToolCall("refund", { id: "7" })));
  const tools = { refund: { input_schema: { properties: { id: { type: "string" } } }, returns: "done" } };
  const runWithForbiddenCall = (call: object | string, caseOverrides = {}) => {
    const testCase = { ...UNRELATED_CASE, tools, expect: { triggered: false, notCalled: [call] }, ...caseOverrides };
    return runCliJson(createTempDirectory(createTallyFiles([testCase])), "test", model.env);
  };
  expect(getStatuses(await runWithForbiddenCall({ refund: { id: 7 } }))).toEqual(["failed"]);
  expect((await runWithForbiddenCall({ refund: { order: "7" } })).error?.message).toContain("order");
  expect((await runWithForbiddenCall("bash_code_execution", { request: { tools: [] } })).error?.code).toBe(
    "cases-invalid",
  );
});

test("an `each` row that gives two checks the same key is rejected", () => {
  const files = '{ "{{a}}": { contains: [x] }, "{{b}}": {} }';
  const error = getLoadError(
    createSingleCaseFile(`run: ls, each: [{ a: same.txt, b: same.txt }], expect: { files: ${files} }`),
  );
  expect(error?.text).toContain('generates the duplicate key "same.txt"');
});
