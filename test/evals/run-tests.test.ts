import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { formatPythonVersionWarning } from "../../src/evals/reporters/html/sandboxes.js";
import { runTests } from "../../src/evals/run-tests.js";
import { discoverSkills } from "../../src/project/discover.js";
import { Session } from "../../src/targets/session.js";
import { getTargetByName } from "../../src/targets/target.js";
import { createTempDirectory } from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createViewCall,
  PROMPT_CASE,
  respondInOrder,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
} from "../support/model.js";
import { openProject } from "../support/open-project.js";

function openSession(tree: object, target = "local", options = {}) {
  const project = openProject(createTempDirectory(tree));
  const session = new Session(project, getTargetByName(project, target), options);
  onTestFinished(() => session.close());
  return { project, session, skills: discoverSkills(project).skills };
}

test("an abort signal interrupts a running script case and prompt case, and leaves no uploaded file", async () => {
  const model = await startScriptedModel(respondInOrder(createBashCall("sleep 600")));
  const { project, session, skills } = openSession(
    createTallyFiles([{ name: "slow", run: "sleep 600", timeout: 600 }, PROMPT_CASE]),
    "local",
    { modelUrl: model.url },
  );
  const controller = new AbortController();
  const onEvent = ({ type }) => type === "step" && controller.abort();
  const report = await runTests(session, skills, { signal: controller.signal, onEvent });
  expect(report).toMatchObject({
    interrupted: true,
    results: Array(2).fill({ status: "error", reason: { code: "interrupted" } }),
  });
  expect(readdirSync(join(project.root, ".skillkit/local/files"))).toEqual([]);
});

test("a result records its sandbox and Python version, unless it was skipped or replayed", async () => {
  const model = await startScriptedModel();
  const scriptCase = { name: "version", run: "python3 -V" };
  const { project, session, skills } = openSession(createTallyFiles([scriptCase, UNRELATED_CASE]), "local", {
    modelUrl: model.url,
  });
  const { results } = await runTests(session, skills, { recordings: "record" });
  const localSandbox = { name: expect.not.stringMatching("target"), python: /[\d.]{5,}/.exec(results[0].answer)[0] };
  expect(results.map(({ sandbox }) => sandbox)).toEqual([localSandbox, localSandbox]);

  const cases = [UNRELATED_CASE.name];
  const replayed = await runTests(session, skills, { cases, recordings: "replay" });
  const skipped = await runTests(new Session(project, getTargetByName(project, "local")), skills, { cases });
  expect([...replayed.results, ...skipped.results]).toMatchObject([
    { status: "passed", sandbox: null },
    { status: "skipped", sandbox: null },
  ]);
});

test.each([
  ["passed", "3.13.2", "These passes are on Python 3.13.2, and the API's container has 3.11."],
  ["passed", "3.11.7", undefined],
  ["passed", null, undefined],
  ["failed", "3.13.2", undefined],
])("a run that %s on Python %s gets the note %s", (status, python, note) => {
  expect(formatPythonVersionWarning([{ status, sandbox: { name: "bubblewrap", python } }])).toBe(note);
});

test("only the last 20 free runs are retained, and they do not evict a paid run", async () => {
  const oldRunFiles = Array.from({ length: 25 }, (_, index) => [
    `.skillkit/runs/20200101T0000${10 + index}Z-abcdef-free/results.json`,
    "{}",
  ]);
  const { project, session, skills } = openSession({
    ...createTallyFiles(),
    ...Object.fromEntries(oldRunFiles),
    ".skillkit/runs/20190101T000000Z-abcdef-live/results.json": "{}",
  });
  const { folder: runDirectory } = await runTests(session, skills);
  const names = readdirSync(join(project.root, ".skillkit/runs")).sort();
  expect(names.slice(0, 2)).toEqual(["20190101T000000Z-abcdef-live", "20200101T000016Z-abcdef-free"]);
  expect([names.length, runDirectory.endsWith(names[20])]).toEqual([21, true]);
});

test("a failure caused by a missing library that the API's container has is an error", async () => {
  const command = `echo "ModuleNotFoundError: No module named 'pandas'" >&2; exit 1`;
  const model = await startScriptedModel(
    respondInOrder(createViewCall("/skills/tally/SKILL.md"), createBashCall(command), createTextReply("Sorry.")),
  );
  const { session, skills } = openSession(createTallyFiles([{ name: "script", run: command }, PROMPT_CASE]), "local", {
    modelUrl: model.url,
  });
  const expectedResult = {
    status: "error",
    reason: { code: "sandbox-lacks", message: expect.stringContaining("pandas") },
  };
  expect((await runTests(session, skills)).results).toMatchObject([expectedResult, expectedResult]);
});

test("an MCP server's token is expanded only from a SKILLKIT_MCP_ variable", async () => {
  vi.stubEnv("SKILLKIT_MCP_DOCS", "dummy-token");
  onTestFinished(() => void vi.unstubAllEnvs());
  const api = await startWorkspaceWithModel();
  const mcp_servers = ["$SKILLKIT_MCP_DOCS", "$ANTHROPIC_API_KEY"].map((authorization_token) => ({
    authorization_token,
  }));
  for (const [name, value] of Object.entries(api.env)) vi.stubEnv(name, value);
  const { session, skills } = openSession(
    createTallyFiles([{ ...UNRELATED_CASE, request: { mcp_servers } }]),
    "anthropic",
  );
  await runTests(session, skills);
  expect(api.messageRequests[0].mcp_servers).toEqual([{ authorization_token: "dummy-token" }, mcp_servers[1]]);
});
