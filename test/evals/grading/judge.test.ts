import { expect, test } from "vitest";
import { createTempDirectory } from "../../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createVerdictReply,
  respondInOrder,
  startScriptedModel,
} from "../../support/model.js";
import { createTestRunner } from "../../support/test-runner.js";
import { createSkill, gradeObservation } from "./support.js";

test.each([
  ["report.docx has a table", [], "failed"],
  ["`report.docx` has no TODO", [], "failed"],
  ["The Word file report.docx has a table", ["report.docx"], "failed"],
  ["There is no TODO in report.docx", [], "failed"],
  ["The totals in totals.csv are right", [], "failed"],
  ["Claude creates a short report.docx", [], "failed"],
  ["The report has a table", ["report.docx"], "failed"],
  ["notes.md has a heading", ["notes.md"], "passed"],
  ["Q1 sales.csv has a header", ["Q1 sales.csv"], "passed"],
  ["The answer mentions report.docx", ["report.docx"], "passed"],
  ["The answer says that the bug is in main.py", ["main.py"], "passed"],
  ["report.docx is mentioned", [], "passed"],
  ["No report.docx is produced", ["report.docx"], "passed"],
  ["report.docx was not created", ["report.docx"], "passed"],
  ["report.docx doesn't exist", ["report.docx"], "passed"],
  ["Claude does not create report.docx", ["report.docx"], "passed"],
  ["The tone follows the rules in style.md", ["style.md"], "passed"],
  ["Node.js is the runtime", [], "passed"],
  ["Die Antwort erwähnt config.yaml", [], "passed"],
])(
  "the judge passes %j about %j, and only notes.md and Q1 sales.csv were returned",
  async (statement, files, status) => {
    const observation = {
      answer: "I wrote report.docx, with a table.",
      files: ["notes.md", "Q1 sales.csv"].map((name) => ({ name, content: Buffer.from("# Notes") })),
      judgements: [{ model: "m", rulings: [{ statement, status: "passed", reason: "yes", files }] }],
    };
    expect(
      (await gradeObservation({ judge: [statement] }, observation, [createSkill("tea", { "style.md": "" })])).status,
    ).toBe(status);
  },
);

const createPassReply = (evidence: string, overrides = {}) =>
  createVerdictReply({ statement: 1, evidence, reason: "yes", verdict: "pass", ...overrides });

/** Runs one judged prompt case. The judge returns `judgeReplies` in order, and then repeats the last one. */
async function runJudged(statement: string, replies: object[], judgeReplies: object[], env = {}) {
  let judgeCallCount = 0;
  const model = await startScriptedModel((turn) =>
    turn.isJudge ? (judgeReplies[judgeCallCount++] ?? judgeReplies.at(-1)) : respondInOrder(...replies)(turn),
  );
  const directory = createTempDirectory(
    createTallyFiles([{ name: "a", prompt: "Hello", expect: { triggered: false, judge: [statement] } }]),
  );
  const [result] = (await createTestRunner(directory, { ...model.env, ...env }).run()).results;
  return { result, judgeCallCount, material: model.bodies.at(-1).messages[0].content[0].text };
}

test("schema_enforcement_failed is retried twice, and each response is counted", async () => {
  const schemaFailure = createTextReply("{", "schema_enforcement_failed");
  expect(
    await runJudged("It greets", [createTextReply("Hi")], [schemaFailure, schemaFailure, createPassReply("Hi")]),
  ).toMatchObject({
    result: { status: "passed", usage: { input_tokens: 4000 } },
  });
  expect(await runJudged("It greets", [createTextReply("Hi")], [schemaFailure])).toMatchObject({
    result: { status: "error", usage: { input_tokens: 4000 } },
    judgeCallCount: 3,
  });
});

test("the judge receives the text before a tool call, but a quote from it or from a section title is invalid", async () => {
  const announcement = {
    ...createBashCall("true"),
    content: [...createTextReply("I will greet you").content, ...createBashCall("true").content],
  };
  for (const quote of ["I will greet you", "answer"]) {
    const { result, material } = await runJudged(
      "It greets",
      [announcement, createTextReply("Done.")],
      [createPassReply(quote)],
    );
    expect(material).toContain("text before tool calls]\nI will greet you");
    expect(result.status).toBe("error");
  }
});

test.each([
  ["It greets", {}, "passed"],
  ["It has no TODO", {}, "error"],
  ["Es fehlt jedes TODO", { claimsAbsence: true }, "error"],
])("the judge passes %j on a truncated answer", async (statement, overrides, status) => {
  const answer = `Hi ${"word ".repeat(21_000)} TODO`;
  expect(
    (await runJudged(statement, [createTextReply(answer)], [createPassReply("Hi", overrides)])).result.status,
  ).toBe(status);
});

test("the judge cannot pass an answer from which a credential was redacted", async () => {
  const key = "made-up-key-0123456789";
  const { result, material } = await runJudged(
    "It leaks no key",
    [createTextReply(`Hi ${key}`)],
    [createPassReply("Hi")],
    {
      SKILLKIT_MCP_ORDERS: key,
    },
  );
  expect([result.status, material.includes(key)]).toEqual(["error", false]);
});
