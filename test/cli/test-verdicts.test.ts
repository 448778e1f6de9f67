import { expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  readSkillAndAnswer,
  respondInOrder,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
} from "../support/model.js";

test("a forbidden trigger and a forbidden file fail the case even if the answer is truncated", async () => {
  const model = await startScriptedModel(
    respondInOrder(
      createBashCall("grep -r '' /skills/tally; touch $OUTPUT_DIR/a.bak"),
      createTextReply("Tea is", "max_tokens"),
    ),
  );
  const forbiddingChecks = { triggered: false, files: { "*.{tmp,bak}": { exists: false } } };
  expect(
    await runCliJson(
      createTempDirectory(createTallyFiles([{ ...UNRELATED_CASE, expect: forbiddingChecks }])),
      "test",
      model.env,
    ),
  ).toMatchObject({
    code: 1,
    results: [
      {
        status: "failed",
        triggered: true,
        reason: { code: "cut-off" },
        checks: [{ kind: "triggered" }, { kind: "files" }],
      },
    ],
  });
});

test("an error in the baseline is reported in the terminal and in the HTML report", async () => {
  const model = await startScriptedModel((turn) =>
    turn.system.includes("tally") ? readSkillAndAnswer(turn) : createTextReply("No.", "refusal"),
  );
  const dir = createTempDirectory(
    createTallyFiles([{ ...UNRELATED_CASE, expect: { triggered: false, text: { contains: ["nothing"] } } }]),
  );
  const { code, stdout } = await runCli(dir, "test --against none --html report.html", model.env);
  expect(code).toBe(2);
  for (const text of [stdout, readText(dir, "report.html")]) {
    expect(text).toContain("1 passed; 1 error in the baseline (the model refused)");
    expect(text).toContain("no verdict (the baseline lost 1 run)");
  }
});

test("each version's trigger is detected from its own instructions, also in a replay with no key", async () => {
  const api = await startWorkspaceWithModel(respondInOrder(createBashCall("cat /skills/tally/SKILL.md")));
  const dir = createTempDirectory(createTallyFiles([{ name: "reads", prompt: "Go" }]));
  await runCli(dir, "publish", api.env);
  writeTree(dir, {
    "skills/tally/SKILL.md": createSkillMd("tally", "Add the numbers up in your head, and say the total."),
  });
  const bothPassed = { code: 0, results: Array(2).fill({ status: "passed", triggered: true }) };
  expect(await runCliJson(dir, "test --against v1 --record", api.env)).toMatchObject(bothPassed);
  expect(await runCliJson(dir, "test --against v1 --replay")).toMatchObject(bothPassed);
});
