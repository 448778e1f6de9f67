import { expect, test, vi } from "vitest";
import { runCli, runCliJson, startCli } from "../support/cli.js";
import { createTempDirectory } from "../support/directory.js";
import {
  createTallyFiles,
  createViewCall,
  PROMPT_CASE,
  readSkillAndAnswer,
  respondInOrder,
  SCRIPT_CASE,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
} from "../support/model.js";
import { createApiError } from "../support/server.js";

const countCreatedBatches = (api) => api.requests.filter((line) => line === "POST /v1/messages/batches").length;

test("runs are sent in one batch at half price, and continuations and judge requests in the next", async () => {
  const longBehaviour = respondInOrder(...Array(10).fill(createViewCall("/skills/tally/SKILL.md")));
  const api = await startWorkspaceWithModel((turn) =>
    turn.prompt === "Long" ? longBehaviour(turn) : readSkillAndAnswer(turn),
  );
  const judgedCase = { ...PROMPT_CASE, expect: { ...PROMPT_CASE.expect, judge: ['It says "total: 6"'] } };
  const dir = createTempDirectory(
    createTallyFiles([
      SCRIPT_CASE,
      judgedCase,
      { name: "long", prompt: "Long", expect: { maxSteps: 10 } },
      UNRELATED_CASE,
    ]),
  );
  const { code, results } = await runCliJson(dir, "test --batch", api.env);
  expect(code).toBe(0);
  expect(results.map(({ costUsd }) => costUsd)).toEqual([0, 0.006, 0.0165, 0.0015]);
  expect({ batches: countCreatedBatches(api), streamed: api.messageRequests.length }).toEqual({
    batches: 2,
    streamed: 0,
  });
  expect(await api.listStoredFiles()).toEqual([]);
  expect((await api.client.messages.batches.list()).data).toEqual([]);
});

test("a failed request in a batch is an error only for its own run", async () => {
  const model = await startScriptedModel((turn) =>
    turn.prompt.includes("tea") ? createApiError(400, "invalid_request_error") : readSkillAndAnswer(turn),
  );
  const { results } = await runCliJson(
    createTempDirectory(createTallyFiles([PROMPT_CASE, UNRELATED_CASE])),
    "test --batch",
    model.env,
  );
  expect(results).toMatchObject([{ status: "passed" }, { status: "error", reason: { code: "batch-request" } }]);
});

test.skipIf(process.platform === "win32").each([
  ["a real target", "SIGINT"],
  ["a real target", "SIGKILL"],
  ["the local target", "SIGINT"],
])("on %s, the same command resumes its batch after %s", async (target, signal) => {
  let release = () => {};
  const blocker = new Promise<void>((resolve) => (release = resolve));
  const api = await startWorkspaceWithModel((turn) => blocker.then(() => readSkillAndAnswer(turn)));
  const env = target === "a real target" ? api.env : api.model.env;
  const dir = createTempDirectory(createTallyFiles([PROMPT_CASE, UNRELATED_CASE]));

  const firstRun = startCli(dir, "test --batch", env);
  await vi.waitFor(() => expect(firstRun.output.stderr).toContain("Sent 2 requests"), 60_000);
  const [id] = /msgbatch_\w+/.exec(firstRun.output.stderr);
  firstRun.child.kill(signal);
  const { stdout } = await firstRun.done;
  if (signal === "SIGINT") expect(stdout).toContain(`Run the same command again to resume ${id}`);
  release();

  const secondRun = await runCli(dir, "test --batch", env);
  expect(secondRun).toMatchObject({ code: 0, stderr: expect.stringContaining(`Resuming ${id}`) });
  expect(secondRun.stderr).not.toContain("Sent");
  expect(await api.listStoredFiles()).toEqual([]);
  expect((await runCli(dir, "test --batch", env)).stderr).toContain("Sent 2 requests");
});
