import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { createTempDirectory } from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createViewCall,
  type ModelBehaviour,
  readSkillAndAnswer,
  respondInOrder,
  SCRIPT_CASE,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
} from "../support/model.js";
import { createApiError } from "../support/server.js";
import { createTestRunner } from "../support/test-runner.js";

const ON_TARGET = { scriptsOn: "target" } as const;
const extractCommand = (prompt: string) => /^(`+)bash\n(.*)\n\1$/s.exec(prompt)?.[2];

const runRequestedCommand: ModelBehaviour = (turn) => {
  const command = extractCommand(turn.prompt);
  if (command === undefined) return readSkillAndAnswer(turn);
  return turn.results.length === 0 ? createBashCall(command) : createTextReply("Done.");
};

const FILE_CASE = { ...SCRIPT_CASE, expect: { ...SCRIPT_CASE.expect, files: { "total.txt": { contains: ["6"] } } } };

test("a script case runs on a draft, its cost is counted, and its files are uploaded, downloaded and deleted", async () => {
  const api = await startWorkspaceWithModel(runRequestedCommand);
  const config = { test: { model: "claude-opus-5-5", system: "Not for scripts.", request: { inference_geo: "us" } } };
  const dir = createTempDirectory(createTallyFiles([{ ...FILE_CASE, skills: ["anthropic:xlsx"] }], config));
  const { results, summary, gate } = await createTestRunner(dir, api.env).run({ ...ON_TARGET, recordings: "record" });
  expect(results).toMatchObject([
    {
      status: "passed",
      answer: "total: 6\n",
      sandbox: { name: "target", python: null },
      model: null,
      scriptModel: "claude-haiku-4-5",
      triggered: null,
    },
  ]);
  expect([summary.costUsd, gate.passed]).toEqual([0.003, ["tally"]]);
  expect(readFileSync(results[0].files[0].path, "utf8")).toBe("total: 6\n");
  expect(api.messageRequests).toMatchObject([
    { inference_geo: "us", system: expect.not.stringContaining("Not for scripts") },
  ]);
  expect(await api.listStoredFiles()).toEqual([]);
  expect(existsSync(join(dir, "skills/tally/evals/recordings"))).toBe(false);
});

test("results on the target equal those in the local sandbox", async () => {
  const excludesTodo = { text: { excludes: ["TODO"] } };
  const table: [status: string, run: string, extraFields?: object][] = [
    ["passed", "echo 'a \"b\" ```' >&2\nexit 3\n", { expect: { exitCode: 3, text: { contains: ['a "b" ```'] } } }],
    ["failed", "echo TODO", { expect: excludesTodo }],
    ["failed", "false"],
    ["failed", "true", { expect: { text: { contains: ["Done."] } } }],
    ["failed", "echo x > /tmp/x.txt", { expect: { files: { "x.txt": {} } } }],
    ["error", "sleep 600", { timeout: 1 }],
    ["failed", "python3 -c '1 / 0' 2>/dev/null | head -5", { expect: excludesTodo }],
    ["passed", "yes | head -1; echo a | grep x | wc -l", { expect: { text: { excludes: ["skillkit", "exit"] } } }],
    ["passed", "ls $INPUT_DIR | wc -l | tee $OUTPUT_DIR/n", { expect: { files: { n: { matches: ["^ *0$"] } } } }],
    ["passed", "(exit 4) | cat # it's meant", { expect: { exitCode: 4 } }],
    ["error", `echo "ModuleNotFoundError: No module named 'pandas'" >&2; exit 1`],
  ];
  const model = await startScriptedModel(runRequestedCommand);
  const runner = createTestRunner(
    createTempDirectory(
      createTallyFiles(table.map(([, run, extraFields], index) => ({ name: `c${index}`, run, ...extraFields }))),
    ),
    model.env,
  );
  const runAndSummarize = async (options: object) =>
    (await runner.run(options)).results.map(({ status, reason, checks, sandbox }) => ({
      status,
      code: reason?.code,
      checks: checks.map((check) => check.status),
      sandbox,
    }));
  const localResults = await runAndSummarize({});
  expect([localResults.map(({ status }) => status), model.bodies]).toEqual([table.map(([status]) => status), []]);
  expect(await runAndSummarize(ON_TARGET)).toEqual(localResults);
});

test("a pipeline whose exit status is not reported is an error", async () => {
  const model = await startScriptedModel(runRequestedCommand);
  const dir = createTempDirectory(createTallyFiles([{ name: "a", run: "false | cat; rm -r /tmp/.skillkit" }]));
  expect((await createTestRunner(dir, model.env).run(ON_TARGET)).results).toMatchObject([
    { status: "error", checks: [] },
  ]);
});

test("only the first tool call is graded, and it must be the case's command", async () => {
  const combineCalls = (...calls: { content: object[] }[]) => ({
    content: calls.flatMap(({ content }) => content),
    stop_reason: "tool_use",
  });
  const fixCall = createBashCall("touch /tmp/mended; echo x > $OUTPUT_DIR/x.txt");
  const notRun = { status: "error", reason: { code: "command-not-run" }, checks: [] };
  const table: Record<string, [replies: (requestedCall: object) => object[], result: object]> = {
    "only-claims-success": [() => [createTextReply("It ran, and exited with 0.")], notRun],
    "other-command-passes": [() => [createBashCall("true")], notRun],
    "other-command-fails": [() => [createBashCall("exit 7")], notRun],
    "prepares-first": [(requestedCall) => [fixCall, requestedCall], notRun],
    "reads-first": [(requestedCall) => [createViewCall("/skills/tally/SKILL.md"), requestedCall], notRun],
    "prepares-alongside": [(requestedCall) => [combineCalls(requestedCall, fixCall)], notRun],
    refuses: [() => [createTextReply("No.", "refusal")], { status: "error", reason: { code: "refusal" } }],
    "fixes-afterwards": [
      (requestedCall) => [requestedCall, fixCall, requestedCall],
      { status: "failed", files: [], steps: [{ exitCode: 1 }] },
    ],
    "keeps-calling-tools": [
      (requestedCall) => [requestedCall, ...Array(30).fill(createBashCall(":"))],
      { status: "failed", usage: { input_tokens: 10_000 } },
    ],
    "max-tokens-afterwards": [
      (requestedCall) => [requestedCall, createTextReply("Do", "max_tokens")],
      { status: "failed" },
    ],
    "api-error-afterwards": [
      (requestedCall) => [requestedCall, createApiError(400, "invalid_request_error")],
      { status: "failed", usageIncomplete: true },
    ],
  };
  const api = await startWorkspaceWithModel((turn) => {
    const command = extractCommand(turn.prompt);
    return respondInOrder(...table[command.split("# ")[1]][0](createBashCall(command)))(turn);
  });
  const cases = Object.keys(table).map((name) => ({
    name,
    run: `test -f /tmp/mended && echo ok # ${name}`,
    expect: { text: { contains: ["ok"] } },
  }));
  const { results } = await createTestRunner(createTempDirectory(createTallyFiles(cases)), api.env).run(ON_TARGET);
  expect(results).toMatchObject(Object.entries(table).map(([name, [, result]]) => ({ case: name, ...result })));
  expect(await api.listStoredFiles()).toEqual([]);
});

test("if output files cannot be downloaded, a failed check stays failed, and a passing case becomes an error", async () => {
  const api = await startWorkspaceWithModel(runRequestedCommand);
  api.intercept = async (request, next) =>
    request.url.includes("/content") ? createApiError(403, "permission_error") : next();
  const cases = [0, 1].map((code) => ({ name: `c${code}`, run: `echo x > $OUTPUT_DIR/x; exit ${code}` }));
  const silentCase = { ...cases[0], name: "silent", expect: { text: { contains: ["ok"] } } };
  const { results } = await createTestRunner(
    createTempDirectory(createTallyFiles([...cases, silentCase])),
    api.env,
  ).run(ON_TARGET);
  expect(results.map(({ status }) => status)).toEqual(["error", "failed", "failed"]);
});

test("the script model is the cheapest listed model with code execution, unless scriptModel is set", async () => {
  const api = await startWorkspaceWithModel(runRequestedCommand);
  const createModelInfo = (id: string, supported = true, lifecycle = "active") => ({
    id,
    lifecycle,
    capabilities: { server_tools: { code_execution: { supported } } },
  });
  let data = [];
  api.intercept = async (request, next) =>
    request.url.includes("/v1/models") ? Response.json({ data, has_more: false }) : next();
  const getScriptModel = async (test = {}) => {
    const dir = createTempDirectory(createTallyFiles([{ name: "a", run: "true" }], { test }));
    const [{ scriptModel }] = (await createTestRunner(dir, api.env).run(ON_TARGET)).results;
    expect(api.model.bodies.at(-1).model).toBe(scriptModel);
    return scriptModel;
  };
  const otherModels = [
    createModelInfo("claude-opus-5-5"),
    createModelInfo("claude-unpriced"),
    createModelInfo("claude-sonnet-5-5"),
  ];
  data = [...otherModels, createModelInfo("claude-haiku-5-5"), createModelInfo("claude-haiku-4-5")];
  expect(await getScriptModel()).toBe("claude-haiku-5-5");
  expect(await getScriptModel({ scriptModel: "own" })).toBe("own");
  data = [
    ...otherModels,
    createModelInfo("claude-haiku-5-5", false),
    createModelInfo("claude-haiku-4-5", true, "retired"),
  ];
  expect(await getScriptModel()).toBe("claude-sonnet-5-5");
});

test("maxCost, dry runs and lint apply to script cases as they do to prompt cases", async () => {
  const api = await startWorkspaceWithModel(runRequestedCommand);
  const tree = createTallyFiles([{ name: "a", run: "true" }]);
  const runner = createTestRunner(createTempDirectory(tree), api.env);
  expect(await runner.plan(ON_TARGET)).toMatchObject([{ needsModel: true, skipped: false }]);
  const invalidSkillRunner = createTestRunner(
    createTempDirectory({ ...tree, "skills/tally/SKILL.md": "---\nname: tally\n---\n" }),
    api.env,
  );
  await expect(invalidSkillRunner.run(ON_TARGET)).rejects.toMatchObject({ code: "lint-failed" });
  const unpricedRunner = createTestRunner(
    createTempDirectory({ ...tree, "skillkit.config.json": '{ "test": { "scriptModel": "own" } }' }),
    api.env,
  );
  await expect(unpricedRunner.run({ ...ON_TARGET, maxCost: 1 })).rejects.toMatchObject({ code: "price-unknown" });
  expect(api.requests).toEqual([]);

  const { summary } = await runner.run({ ...ON_TARGET, repeat: 4, concurrency: 1, maxCost: 0.005 });
  expect(summary).toMatchObject({ passed: 2, skipped: 2, costUsd: 0.006 });
});

test("script cases are included in a batch, and still run when prompt cases are replayed", async () => {
  const api = await startWorkspaceWithModel(runRequestedCommand);
  const runner = createTestRunner(createTempDirectory(createTallyFiles([FILE_CASE, UNRELATED_CASE])), api.env);
  expect((await runner.run({ ...ON_TARGET, batch: true, recordings: "record" })).results).toMatchObject([
    { status: "passed", costUsd: 0.0015 },
    { status: "passed" },
  ]);
  expect(api.messageRequests).toEqual([]);
  const { results, summary } = await runner.run({ ...ON_TARGET, recordings: "replay" });
  expect(results).toMatchObject([
    { status: "passed", replayed: false },
    { status: "passed", replayed: true },
  ]);
  expect(summary.costUsd).toBe(0.003);
});

test("the CLI prints where script cases ran, and their cost", async () => {
  const api = await startWorkspaceWithModel(runRequestedCommand);
  const dir = createTempDirectory(createTallyFiles([{ name: "a", run: "true" }]));
  const onTarget = await runCli(dir, "test --scripts-on target --repeat 2", api.env);
  expect(onTarget.stdout).toMatch(/\nCost: \$0.0060 .*\nScript cases ran in the target's container.\nReport/);
  const local = await runCli(dir, "test --repeat 2", api.env);
  expect(local.stdout.match(/Script cases ran in [\w-]+, with Python 3|Cost/g)).toHaveLength(1);
});

test("the local target uses the given model, and skips the case if there is none", async () => {
  const model = await startScriptedModel(runRequestedCommand);
  const dir = createTempDirectory(createTallyFiles([SCRIPT_CASE]));
  const withModel = await createTestRunner(dir, model.env).run({ ...ON_TARGET, models: ["mine"] });
  const withoutModel = await createTestRunner(dir).run(ON_TARGET);
  expect([...withModel.results, ...withoutModel.results]).toMatchObject([
    { status: "passed", scriptModel: "mine" },
    { status: "skipped", reason: { code: "no-model" }, sandbox: null },
  ]);
});
