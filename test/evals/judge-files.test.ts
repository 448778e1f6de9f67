import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { editSample, readSample } from "../documents/support.js";
import { createTempDirectory, type FileTree } from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createVerdictReply,
  type ModelBehaviour,
  respondInOrder,
  startScriptedModel,
  startWorkspaceWithModel,
} from "../support/model.js";
import { createApiError } from "../support/server.js";
import { createTestRunner } from "../support/test-runner.js";

interface JudgeScenario {
  outputs?: FileTree;
  inputs?: FileTree;
  statements: string[];
  judge: ModelBehaviour;
  options?: object;
  env?: Record<string, string>;
}

/** Runs a case whose model copies `outputs` from the skill's assets to $OUTPUT_DIR, and judges `statements`. */
async function runJudgedCase({ outputs = {}, inputs = {}, statements, judge, options, env }: JudgeScenario) {
  const modelBehaviour = respondInOrder(
    createBashCall('cp /skills/tally/assets/* "$OUTPUT_DIR"'),
    createTextReply("All is done."),
  );
  const model = await startScriptedModel((turn) => (turn.isJudge ? judge(turn) : modelBehaviour(turn)));
  const prefixPaths = (prefix: string, tree: FileTree) =>
    Object.fromEntries(Object.entries(tree).map(([name, content]) => [`skills/tally/${prefix}/${name}`, content]));
  const testCase = {
    name: "a",
    prompt: "Go",
    files: Object.keys(inputs),
    expect: { triggered: false, judge: statements },
  };
  const dir = createTempDirectory({
    ...createTallyFiles([testCase]),
    ...prefixPaths("assets", outputs),
    ...prefixPaths("evals", inputs),
  });
  const { results } = await createTestRunner(dir, { ...model.env, ...env }).run(options);
  const requests = model.bodies.filter((body) => body.output_config).map(({ messages }) => messages[0].content);
  return {
    outcomes: results[0].checks.slice(1).map(({ status, actual }) => `${status}: ${actual}`),
    material: requests.at(-1)[0].text,
    attached: requests.map((blocks) => blocks.slice(1).map(({ source }) => source.media_type)),
  };
}

const createPassingJudge =
  (...quotes: (string | object)[]) =>
  () =>
    createVerdictReply(
      ...quotes.map((quote, index) => ({
        statement: index + 1,
        verdict: "pass",
        reason: "it is so",
        ...(typeof quote === "string" ? { evidence: quote } : quote),
      })),
    );
const PASSED = "passed: it is so";
const matchWithheldError = (pattern: string) =>
  expect.stringMatching(new RegExp(`^error: the judge could not tell: .*${pattern}`));

test("the judge receives output and input documents, and may quote them", async () => {
  const { outcomes, material, attached } = await runJudgedCase({
    outputs: {
      "a.docx": readSample("python-docx.docx"),
      "a.pptx": readSample("python-pptx.pptx"),
      "a.pdf": readSample("reportlab.pdf"),
    },
    inputs: {
      "in.xlsx": readSample("openpyxl.xlsx"),
      "in.pdf": readSample("reportlab-form.pdf"),
      "in.jpg": readSample("pillow.jpg"),
    },
    statements: ["a.docx gives the total", "a.pptx has notes", "a.pdf says why", "It fits in.xlsx", "It fits in.pdf"],
    judge: createPassingJudge(
      "2,550.75 & rising",
      "Mention the rain",
      "Sales rose in both",
      "B2: 1,200.50",
      "四半期の売上",
    ),
  });
  expect(outcomes).toEqual(Array(5).fill(PASSED));
  expect(material).toContain("B4: =SUM(B2:B3) (no computed value)");
  expect(attached).toEqual([["application/pdf", "image/jpeg"]]);
});

test("a file that cannot be sent is withheld and named, and only statements about it are errors", async () => {
  const { outcomes, material, attached } = await runJudgedCase({
    outputs: {
      "report.pdf": readSample("reportlab.pdf").subarray(0, 900),
      "chart.png": PNG.sync.write(new PNG({ width: 8001, height: 1 })),
      "sound.wav": Buffer.alloc(10),
      "logo.png": readSample("pillow.png"),
    },
    statements: [
      "Report.pdf has a summary.",
      "The chart has a legend",
      "The recording is clear",
      "report.pdf has no summary",
      "The answer is short",
      "logo.png is grey",
      "Something is not shown",
      "It all fits together",
    ],
    judge: createPassingJudge(
      "All is done",
      "All is done",
      { evidence: "All is done", files: ["sound.wav"] },
      { evidence: "", verdict: "fail" },
      "All is done",
      "logo.png",
      "10 B of binary data",
      { evidence: "", verdict: "unclear" },
    ),
  });
  expect(outcomes).toEqual([
    matchWithheldError("report.pdf was not shown: it could not be read as a PDF: it is cut off"),
    matchWithheldError("chart.png was not shown: a side of it is over 8,000 pixels"),
    matchWithheldError("sound.wav was not shown: it is 10 B of binary data"),
    matchWithheldError("report.pdf was not shown"),
    PASSED,
    PASSED,
    expect.stringContaining("its quote is not in the run"),
    matchWithheldError("chart.png was not shown"),
  ]);
  expect(material).toMatch(/output file "report.pdf"\]\n\(not shown: .* cut off/);
  expect(attached).toEqual([["image/png"]]);
});

test("a statement about a truncated file, or one over the attachment limit, needs a quote from that file", async () => {
  const pictures = Object.fromEntries([..."abcdef"].map((letter) => [`${letter}.png`, readSample("pillow.png")]));
  const { outcomes } = await runJudgedCase({
    outputs: { "log.txt": `Started\n${"a line\n".repeat(20_000)}`, ...pictures },
    statements: ["log.txt has a start", "log.txt has an end", "e.png is grey", "f.png is grey"],
    judge: createPassingJudge("Started", "All is done", "e.png", "f.png"),
  });
  expect(outcomes).toEqual([
    PASSED,
    matchWithheldError("log.txt was cut short"),
    PASSED,
    matchWithheldError("only 5 files"),
  ]);
});

const createRejection = (message: string) =>
  Response.json({ type: "error", error: { type: "invalid_request_error", message } }, { status: 400 });

test.each([
  ["names it", "messages.0.content.2.image.source: Could not process image", ["application/pdf"], {}],
  ["does not name it", "Could not process image", [], {}],
  [
    "names it, in a batch",
    "messages.0.content.2.image.source: Could not process",
    ["application/pdf"],
    { batch: true },
  ],
])(
  "if the API rejects an attachment and %s, the other files are judged",
  async (_, message, remainingTypes, options) => {
    const replies = [() => createRejection(message), createPassingJudge("Sales rose", "b.png")];
    const { outcomes, attached } = await runJudgedCase({
      outputs: { "a.pdf": readSample("reportlab.pdf"), "b.png": readSample("pillow.png") },
      statements: ["a.pdf says why", "b.png is grey"],
      judge: () => replies.shift()(),
      options,
    });
    expect(outcomes).toEqual([
      PASSED,
      matchWithheldError("b.png was not shown: the API refused it .*Could not process"),
    ]);
    expect(attached).toEqual([["application/pdf", "image/png"], remainingTypes]);
  },
);

test.each([
  [12, PASSED],
  [13, expect.stringContaining("error: no verdict")],
])("the judge's request after %i overloaded responses", async (failureCount, outcome) => {
  let rejectionCount = 0;
  const judge = () =>
    rejectionCount++ < failureCount ? createApiError(529, "overloaded_error") : createPassingJudge("All is done")();
  expect((await runJudgedCase({ statements: ["It is done"], judge })).outcomes).toEqual([outcome]);
});

test("an overloaded judge request in a batch is resent in a new batch", async () => {
  const api = await startWorkspaceWithModel((turn) =>
    turn.isJudge ? createPassingJudge("All is done")() : createTextReply("All is done."),
  );
  const result = { type: "errored", error: await createApiError(529, "overloaded_error").json() };
  let batchCount = 0;
  api.intercept = (request, next) =>
    request.url.includes("/results") && ++batchCount === 2 ? Response.json({ custom_id: "run-0-2", result }) : next();
  const dir = createTempDirectory(
    createTallyFiles([{ name: "a", prompt: "Go", expect: { triggered: false, judge: ["It is done"] } }]),
  );
  const { results } = await createTestRunner(dir, api.env).run({ batch: true });
  expect([results[0].status, batchCount]).toEqual(["passed", 3]);
});

test("a credential inside a document is not sent to the judge", async () => {
  const token = "token-of-the-handbook";
  const content = await editSample("python-docx.docx", { "word/document.xml": (xml) => xml.replace("North", token) });
  const scenario = {
    outputs: { "a.docx": content },
    statements: ["It is done"],
    judge: createPassingJudge("All is done"),
  };
  const { material } = await runJudgedCase({ ...scenario, env: { SKILLKIT_MCP_HANDBOOK: token } });
  expect([material.includes(token), material.includes("[SKILLKIT_MCP_HANDBOOK]")]).toEqual([false, true]);
});
