import { expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import { createTempDirectory, readText, writeTree } from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createToolCall,
  createViewCall,
  type ModelRequest,
  readSkillAndAnswer,
  startScriptedModel,
  startWorkspaceWithModel,
} from "../support/model.js";
import { createApiError } from "../support/server.js";

const LOCAL = { SKILLKIT_TARGET: "local" };
const TOOLS = { lookup_order: { description: "Finds an order.", returns: { status: "shipped" } } };

/** Turn 1 asks a question, and turn 2 looks up an order. Turn 2's output depends on a file that turn 1 wrote to /tmp. */
const REPLIES = [
  createViewCall("/skills/tally/SKILL.md"),
  createBashCall('echo 6 > /tmp/sum; echo draft > "$OUTPUT_DIR/total.txt"'),
  createTextReply("Which order?"),
  createToolCall("lookup_order", { id: "7", full: true }),
  createBashCall('cp /tmp/sum "$OUTPUT_DIR/total.txt"'),
  createTextReply("It has shipped."),
];
const respondWithReplies =
  (replies = REPLIES) =>
  (turn: ModelRequest) =>
    turn.isJudge ? readSkillAndAnswer(turn) : replies[turn.replyCount];

const createConversationCase = (firstExpect: object = {}, secondExpect: object = {}, extraFields: object = {}) => ({
  name: "order",
  tools: TOOLS,
  turns: [
    {
      prompt: "Use tally",
      expect: { text: { contains: ["Which order"] }, notCalled: ["lookup_order"], ...firstExpect },
    },
    {
      prompt: "Order 7",
      expect: { called: [{ lookup_order: { id: "7" } }], files: { "total.txt": { contains: ["6"] } }, ...secondExpect },
    },
  ],
  ...extraFields,
});
const listUnpassedChecks = ({ checks }) => checks.filter(({ status }) => status !== "passed");

test("turns share one container, and a mocked tool's result is returned to the model", async () => {
  const api = await startWorkspaceWithModel(respondWithReplies());
  const dir = createTempDirectory(
    createTallyFiles([
      createConversationCase({ files: { "total.txt": { contains: ["draft"] } } }, { read: ["SKILL.md"] }),
    ]),
  );
  const { code, results } = await runCliJson(dir, "test", api.env);
  expect([code, listUnpassedChecks(results[0])]).toEqual([0, []]);
  expect(results[0]).toMatchObject({ triggered: true, answer: "It has shipped.", usage: { input_tokens: 6000 } });
  expect(results[0].checks.map(({ turn }) => turn)).toEqual([1, 1, 1, 1, 2, 2, 2, 2, undefined]);
  expect(results[0].files.map(({ path }) => readText(dir, path))).toEqual(["6\n"]);

  const [first, second, third] = api.messageRequests;
  expect(first.tools[1]).toEqual({
    name: "lookup_order",
    description: "Finds an order.",
    input_schema: { type: "object" },
  });
  expect(second.container).toEqual({ ...first.container, id: expect.any(String) });
  expect(third.container).toEqual(second.container);
  expect(third.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant", "user"]);
  expect(third.messages[4].content).toEqual([
    { type: "tool_result", tool_use_id: "toolu_scripted", content: '{"status":"shipped"}' },
  ]);
  expect(await api.listStoredFiles()).toEqual([]);
});

test("a turn's checks apply to that turn only, and the case's checks to the whole conversation", async () => {
  const model = await startScriptedModel(respondWithReplies());
  const secondTurnChecks = { called: ["lookup_order"], files: { "total.txt": { contains: ["6"] } } };
  const firstTurnChecks = { text: { contains: ["Which order"] }, called: [{ lookup_order: { id: 7 } }], maxSteps: 1 };
  const caseFields = { expect: { called: ["lookup_order"], maxSteps: 4, notCalled: [{ lookup_order: { id: "7" } }] } };
  const dir = createTempDirectory(
    createTallyFiles([createConversationCase(secondTurnChecks, firstTurnChecks, caseFields)]),
  );
  const { code, results } = await runCliJson(dir, "test", model.env);
  expect(code).toBe(1);
  expect(listUnpassedChecks(results[0]).map(({ turn, kind, actual }) => [turn, kind, actual])).toEqual([
    [1, "called", "it was not called"],
    [1, "files", "it is not there"],
    [2, "called", 'it was called, but id is "7", not 7'],
    [2, "text", "it is not there"],
    [2, "maxSteps", "it made 2"],
    [undefined, "notCalled", "it was called"],
  ]);
  const { stdout } = await runCli(dir, "test", model.env);
  expect(stdout).toMatch(/turn 1: Use tally\n\s+answer:\n\s+\| Which order\?\n\s+turn 2: Order 7/);
  expect(stdout).toContain("expected in turn 2: lookup_order is called");
});

test("a mocked tool responds by its input; an undeclared tool or an endless call loop is an error", async () => {
  const when = [{ input: { id: "0" }, error: "No such order" }];
  const tools = { lookup_order: { returns: "shipped", when } };
  const model = await startScriptedModel(({ prompt, results }) => {
    if (prompt === "other") return createToolCall("cancel_order", {});
    const id = prompt === "again" ? "1" : ["0", "1"][results.length];
    return id ? createToolCall("lookup_order", { id }) : createTextReply(results.join(", "));
  });
  const expected = { triggered: false, text: { contains: ["No such order, shipped"] } };
  const dir = createTempDirectory(
    createTallyFiles(["both", "other", "again"].map((name) => ({ name, prompt: name, tools, expect: expected }))),
  );
  const { results } = await runCliJson(dir, "test", model.env);
  expect(results).toMatchObject([
    { status: "passed", commands: [{ error: "tool_error" }, {}] },
    { status: "error", reason: { code: "client-tool", help: expect.stringContaining("tools") } },
    { status: "error", reason: { code: "continuations" } },
  ]);
});

test("an API error in a later turn preserves an earlier failure, and fails no other check", async () => {
  const failInSecondTurn = (turn: ModelRequest) =>
    turn.replyCount < 3 ? REPLIES[turn.replyCount] : createApiError(400, "no");
  const model = await startScriptedModel(failInSecondTurn);
  const caseFields = { expect: { text: { contains: ["shipped"] } } };
  const dir = createTempDirectory(
    createTallyFiles([
      createConversationCase({}, {}, caseFields),
      createConversationCase({ text: { contains: ["Hello"] } }, {}, { name: "rude" }),
    ]),
  );
  const { results } = await runCliJson(dir, "test", model.env);
  expect(results.map((result) => [result.status, listUnpassedChecks(result).map(({ turn }) => turn)])).toEqual([
    ["error", []],
    ["failed", [1]],
  ]);
});

test("a turn's judge sees the conversation only up to the end of that turn", async () => {
  const model = await startScriptedModel(respondWithReplies());
  const judge = ['It asks "Which order?"', 'It says "has shipped"'];
  const { results } = await runCliJson(
    createTempDirectory(createTallyFiles([createConversationCase({ judge }, { judge })])),
    "test",
    model.env,
  );
  const judgeChecks = results[0].checks.filter(({ kind }) => kind === "judge");
  expect(judgeChecks.map(({ status }) => status)).toEqual(["passed", "failed", "passed", "passed"]);
});

test("with --batch, a conversation sends one batch for each request", async () => {
  const model = await startScriptedModel(respondWithReplies());
  const dir = createTempDirectory(createTallyFiles([createConversationCase({}, { judge: ['It says "has shipped"'] })]));
  const { code, stderr } = await runCli(dir, "test --batch --repeat 2", model.env);
  expect([code, stderr.match(/Sent 2 requests/g)?.length]).toEqual([0, 4]);
});

test("a conversation is recorded, replayed and regraded with no server", async () => {
  const model = await startScriptedModel(respondWithReplies());
  const firstExpect = { files: { "total.txt": { contains: ["draft"] } }, judge: ['It asks "Which order?"'] };
  const secondExpect = { judge: ['It says "has shipped"'], check: 'grep -q 6 "$OUTPUT_DIR/total.txt"' };
  const dir = createTempDirectory(createTallyFiles([createConversationCase(firstExpect, secondExpect)]));
  const [live] = (await runCliJson(dir, "test --record", model.env)).results;
  expect(live.status).toBe("passed");
  model.close();

  for (const [flag, expectedFields] of [
    ["--regrade", { reused: expect.stringMatching(/-live$/) }],
    ["--replay", { replayed: true }],
    ["--regrade", { reused: expect.stringMatching(/-free$/) }],
  ] as const) {
    const { code, results, summary } = await runCliJson(dir, `test ${flag}`, LOCAL);
    expect([code, summary.costUsd]).toEqual([0, 0]);
    expect(results[0]).toMatchObject({
      ...expectedFields,
      checks: live.checks,
      commands: live.commands,
      costUsd: live.costUsd,
    });
  }

  const otherPrompt = createConversationCase();
  otherPrompt.turns[1].prompt = "Order 8";
  for (const [editedCase, code, expectedOutput] of [
    [createConversationCase({}, { called: [{ lookup_order: { id: "8" } }] }), 1, 'id is "7", not "8"'],
    [otherPrompt, 2, "the later prompts changed"],
    [createConversationCase({}, {}, { tools: { lookup_order: { returns: "lost" } } }), 2, "the tools changed"],
  ] as const) {
    writeTree(dir, createTallyFiles([editedCase]));
    for (const flag of ["--replay", "--regrade"]) {
      expect(await runCli(dir, `test ${flag}`, LOCAL)).toMatchObject({
        code,
        stdout: expect.stringContaining(expectedOutput),
      });
    }
  }
});
