import { expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import { createTempDirectory, writeTree } from "../support/directory.js";
import { createTallyFiles, createTextReply, SCRIPT_CASE, startScriptedModel } from "../support/model.js";

const GATED_CONFIG = { environments: { production: { requireTests: true } } };
const CASE = { name: "steady", prompt: "Hello", expect: { triggered: false, text: { contains: ["good"] } } };

/** Creates a project whose `runTests(answers)` makes the model return the space-separated `answers` in order. */
async function createProject(defaults: object = { repeat: 3, passRate: 0.66 }) {
  const model = await startScriptedModel();
  const createCaseFile = (caseDefaults: object) => ({
    "skills/tally/evals/cases.yaml": JSON.stringify({ defaults: caseDefaults, cases: [CASE, SCRIPT_CASE] }),
  });
  const dir = createTempDirectory({ ...createTallyFiles([], GATED_CONFIG), ...createCaseFile(defaults) });
  return {
    dir,
    setDefaults: (caseDefaults: object) => writeTree(dir, createCaseFile(caseDefaults)),
    passesGate: async () => (await runCli(dir, "publish --pin --dry-run", model.env)).code === 0,
    runTests(answers: string, flags = "") {
      const remainingAnswers = answers.split(" ");
      model.behaviour = () =>
        createTextReply(remainingAnswers[0], remainingAnswers.shift() === "refusal" ? "refusal" : "end_turn");
      return runCliJson(dir, `test --concurrency 1 ${flags}`.trim(), model.env);
    },
  };
}

test("the gate accepts a case that meets its passRate and rejects one that does not", async () => {
  const { runTests, passesGate } = await createProject();
  const passingRun = await runTests("bad good good");
  expect(passingRun).toMatchObject({
    code: 0,
    summary: { passed: 3, failed: 1, tolerated: 1 },
    gate: { passed: ["tally"] },
  });
  expect(passingRun.results.map(({ kind, tolerated }) => `${kind} ${tolerated}`)).toEqual([
    "prompt true",
    "prompt false",
    "prompt false",
    "script false",
  ]);
  expect(await passesGate()).toBe(true);
  expect(await runTests("bad good bad")).toMatchObject({
    code: 1,
    summary: { failed: 2, tolerated: 0 },
    gate: { failed: ["tally"] },
  });
  expect(await passesGate()).toBe(false);
});

test("fewer runs than `repeat` record neither a pass nor a failure, and an error is never tolerated", async () => {
  const { runTests, passesGate } = await createProject();
  expect(await runTests("good", "--repeat 1")).toMatchObject({
    code: 0,
    warnings: [expect.stringContaining("needs 3 runs")],
  });
  expect(await runTests("good refusal good")).toMatchObject({ code: 2, gate: { passed: [] } });
  expect(await passesGate()).toBe(false);
  await runTests("good good good");
  expect(await runTests("bad", "--repeat 1")).toMatchObject({ code: 1, gate: { failed: [] } });
  expect(await passesGate()).toBe(true);
});

test("changing passRate or repeat invalidates a recorded pass", async () => {
  const { runTests, passesGate, setDefaults } = await createProject({});
  await runTests("good");
  setDefaults({ repeat: 1, passRate: 1 });
  expect(await passesGate()).toBe(true);
  setDefaults({ repeat: 2 });
  expect(await passesGate()).toBe(false);
  expect((await runTests("good bad")).code).toBe(1);
  await runTests("good good");
  setDefaults({ repeat: 2, passRate: 0.5 });
  expect(await passesGate()).toBe(false);
});

test("passRate is not affected by floating-point error, and a rate that allows no failure causes a warning", async () => {
  const { runTests, setDefaults } = await createProject({ repeat: 25, passRate: 0.28 });
  expect((await runTests(`${"good ".repeat(7)}${"bad ".repeat(17)}bad`)).code).toBe(0);
  setDefaults({ repeat: 3, passRate: 0.67 });
  expect(await runTests("good good bad")).toMatchObject({
    code: 1,
    warnings: [expect.stringContaining("allows no failure")],
  });
});

test("--bail stops only when the case can no longer meet its passRate", async () => {
  const { runTests } = await createProject({ repeat: 4, passRate: 0.75 });
  const { results } = await runTests("bad good bad good", "--bail");
  expect(results.map(({ status }) => status)).toEqual(["failed", "passed", "failed", "skipped", "passed"]);
});
