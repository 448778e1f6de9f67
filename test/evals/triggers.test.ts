import { expect, test } from "vitest";
import { computeWilsonRate } from "../../src/evals/results/statistics/wilson.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillFiles, createTempDirectory, writeTree } from "../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  createViewCall,
  PROMPT_CASE,
  readSkillAndAnswer,
  startScriptedModel,
  startWorkspaceWithModel,
  waitForever,
} from "../support/model.js";

const LOCAL = { SKILLKIT_TARGET: "local" };
const createQueryCase = (prompt: string, triggered = true) => ({
  name: prompt.replaceAll(" ", "-"),
  prompt,
  expect: { triggered },
});

test("a trigger case stops at the trigger, and its estimated cost counts toward --max-cost", async () => {
  const replies = [createBashCall('echo x > "$OUTPUT_DIR/a.txt"'), createViewCall("/skills/tally/SKILL.md")];
  const api = await startWorkspaceWithModel(({ results }) => replies[results.length] ?? waitForever());
  const dir = createTempDirectory(createTallyFiles([createQueryCase("add up"), createQueryCase("not this", false)]));
  const { results, summary } = await runCliJson(dir, "test --record", api.env);
  expect(results).toMatchObject([
    { status: "passed", costEstimated: true, usageIncomplete: false, files: [] },
    { status: "failed", costEstimated: true },
  ]);
  // Three rounds had started, and each read at least the first round's 1,000 input tokens.
  expect(results[0].usage.input_tokens).toBeGreaterThan(3000);
  expect(results[0].usage.input_tokens).toBeLessThan(4000);
  expect(summary.costEstimated).toBe(true);
  expect(await api.listStoredFiles()).toEqual([]);

  const budgetedRun = await runCli(
    dir,
    `test --case add-up --repeat 5 --concurrency 1 --max-cost ${1.5 * results[0].costUsd}`,
    api.env,
  );
  expect(budgetedRun.stdout).toMatch(/2 passed, 3 skipped.*\nCost: about \$/);

  expect((await runCliJson(dir, "test --replay", LOCAL)).results.map(({ status }) => status)).toEqual([
    "passed",
    "failed",
  ]);
  writeTree(dir, createTallyFiles([{ ...createQueryCase("add up"), expect: { text: { excludes: ["sorry"] } } }]));
  for (const flag of ["--replay", "--regrade"]) {
    expect((await runCliJson(dir, `test ${flag}`, LOCAL)).results).toMatchObject([
      { status: "error", reason: { code: "run-stale" } },
    ]);
  }
});

test("--triggers reports each query, the skills that it triggered, the recall and the false fire rate", async () => {
  let requestCount = 0;
  const model = await startScriptedModel((turn) => {
    if (turn.prompt === "refuse") return createTextReply("No.", "refusal");
    const skipsSkill = turn.prompt === "tally maybe" && turn.results.length === 0 && requestCount++ % 2 === 1;
    return skipsSkill ? createTextReply("Hm.") : readSkillAndAnswer(turn);
  });
  const queries = [
    createQueryCase("tally this"),
    createQueryCase("tally maybe"),
    createQueryCase("count the jam"),
    createQueryCase("refuse"),
    createQueryCase("hello", false),
  ];
  const dir = createTempDirectory({ ...createTallyFiles([...queries, PROMPT_CASE]), ...createSkillFiles("jam") });
  const args = "test tally --triggers --together --repeat 2";
  const { code, triggers, results } = await runCliJson(dir, args, model.env);
  expect([code, results.length]).toEqual([1, 10]);
  expect(triggers).toMatchObject([
    {
      skill: "tally",
      queries: [
        { query: "tally this", fired: 2, runs: 2, takenBy: [{ skill: "tally", runs: 2 }] },
        { fired: 1, runs: 2 },
        { fired: 0, runs: 2, takenBy: [{ skill: "jam", runs: 2 }] },
        { fired: 0, runs: 0 },
        { shouldTrigger: false, fired: 0, takenBy: [] },
      ],
      recall: { rate: 0.5, queries: 3 },
      falseFireRate: { rate: 0, queries: 1 },
    },
  ]);
  const { stdout } = await runCli(dir, args, model.env);
  expect(stdout).toMatch(/yes +0\/2 +jam +count the jam\n/);
  expect(stdout).toMatch(/Recall: +50% \(13–87%\) of 3 queries\nFalse fires: +0% \(0–79%\) of 1 query/);
  expect((await runCliJson(createTempDirectory(createTallyFiles()), "test --triggers", LOCAL)).error.code).toBe(
    "no-cases",
  );
});

test("a rate has a Wilson score interval", () => {
  expect(computeWilsonRate([1, 1, 1, 1, 1, 1, 1, 1, 0, 0])).toEqual({
    rate: 0.8,
    low: 0.4902,
    high: 0.9433,
    queries: 10,
  });
});
