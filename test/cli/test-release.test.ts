import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import { createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import {
  BROKEN_TALLY,
  createTallyFiles,
  createTextReply,
  PROMPT_CASE,
  readSkillAndAnswer,
  SCRIPT_CASE,
  startScriptedModel,
  startWorkspaceWithModel,
  UNRELATED_CASE,
} from "../support/model.js";

const REQUIRE_TESTS_CONFIG = { environments: { production: { requireTests: true } } };
const JUDGED_CASE = { ...PROMPT_CASE, expect: { ...PROMPT_CASE.expect, judge: ['It says "total: 6"'] } };
const GATE_REJECTION = { code: 2, error: { code: "tests-required" } };

test("the gate admits a passing version and rejects a regression, and a replay needs no server", async () => {
  const model = await startScriptedModel();
  const dir = createTempDirectory(createTallyFiles([JUDGED_CASE, SCRIPT_CASE], REQUIRE_TESTS_CONFIG));
  const runCli = (args: string) => runCliJson(dir, args, model.env);
  const readLockEntry = () => readJson(dir, ".skillkit/lockfile.skills.local.json").skills.tally;

  expect(await runCli("publish --pin")).toMatchObject(GATE_REJECTION);
  expect(await runCli("test")).toMatchObject({ code: 0, gate: { passed: ["tally"] } });
  expect(await runCli("publish --pin")).toMatchObject({ code: 0 });
  expect(readLockEntry().versions[0].tests).toMatchObject({
    models: ["claude-sonnet-5-5"],
    cases: 2,
    runs: 2,
    passed: 2,
  });

  writeTree(dir, BROKEN_TALLY);
  expect((await runCli("test --against production")).comparisons).toMatchObject([
    { case: "adds-up", verdict: "too-few" },
    { case: "script", verdict: "regression" },
  ]);
  const regression = {
    case: "adds-up",
    verdict: "regression",
    p: 0.05,
    candidate: { passed: 0, runs: 3 },
    baseline: { passed: 3, runs: 3 },
  };
  const compareArgs = "test --against production --repeat 3 --case adds-up";
  expect(await runCli(`${compareArgs} --record`)).toMatchObject({ code: 1, comparisons: [regression] });
  expect(await runCli("publish --pin")).toMatchObject(GATE_REJECTION);
  expect(readLockEntry().pins.production.version).toBe(readLockEntry().versions[0].id);

  model.close();
  const replay = await runCliJson(dir, `${compareArgs} --replay`);
  expect(replay).toMatchObject({ code: 1, comparisons: [regression], summary: { costUsd: 0 } });
  expect(replay.results.map(({ replayed }) => replayed)).toEqual(Array(6).fill(true));
});

test("only a fresh run of every prompt case on a real target satisfies its gate, and a model refusal replaces the pass", async () => {
  const api = await startWorkspaceWithModel();
  const dir = createTempDirectory(createTallyFiles([PROMPT_CASE, SCRIPT_CASE], REQUIRE_TESTS_CONFIG));
  const runCli = (args: string) => runCliJson(dir, args, api.env);
  expect(await runCliJson(dir, "test --record", api.model.env)).toMatchObject({ code: 0 });
  for (const flags of ["--replay", "--scripts-only", "--shard 2/2", "--prompt tally"]) {
    expect(await runCli(`test ${flags}`)).toMatchObject({ code: 0, gate: { passed: [] } });
  }
  expect(await runCli("publish --pin")).toMatchObject(GATE_REJECTION);

  await runCli("publish");
  const readRecordedTests = () => readJson(dir, "lockfile.skills.json").skills.tally.versions[0].tests;
  expect(await runCli("test")).toMatchObject({ gate: { lockfileChanged: true } });
  expect(await runCli("test")).toMatchObject({ gate: { lockfileChanged: false } });

  api.model.behaviour = () => createTextReply("Seven.");
  expect(await runCli("test --model cheaper")).toMatchObject({ code: 1, gate: { lockfileChanged: false } });
  expect(readRecordedTests()).toMatchObject({ passed: 2 });
  api.model.behaviour = () => createTextReply("No.", "refusal");
  expect(await runCli("test")).toMatchObject({ code: 1, gate: { failed: ["tally"] } });
  expect(readRecordedTests()).toBeUndefined();
  expect(await runCli("pin tally v1")).toMatchObject(GATE_REJECTION);
});

test("a pass no longer counts after the case's input file changes", async () => {
  const { env } = await startScriptedModel();
  const dir = createTempDirectory(createTallyFiles([PROMPT_CASE], REQUIRE_TESTS_CONFIG));
  await runCli(dir, "test", env);
  writeTree(dir, { "skills/tally/evals/numbers.txt": "6\n" });
  expect(await runCliJson(dir, "publish --pin", env)).toMatchObject(GATE_REJECTION);
  writeTree(dir, { "skills/tally/evals/numbers.txt": "1\r\n2\r\n3\r\n" });
  expect(await runCliJson(dir, "publish --pin", env)).toMatchObject({ code: 0 });
});

test("a replay grades edited checks, and names the change that made a recording stale", async () => {
  const model = await startScriptedModel();
  const dir = createTempDirectory(createTallyFiles([JUDGED_CASE]));
  await runCli(dir, "test --record", model.env);
  model.close();
  rmSync(join(dir, ".skillkit"), { recursive: true });
  const runReplay = async (tree: object, flags = "") => {
    writeTree(dir, { ...createTallyFiles([JUDGED_CASE]), ...tree });
    const [result] = (await runCliJson(dir, `test --replay --target anthropic${flags}`)).results.slice(-1);
    return `${result.status} ${result.reason?.message ?? result.checks.at(-1).actual}`;
  };
  const createSkillExpecting = (expect: object) => createTallyFiles([{ ...PROMPT_CASE, expect }]);

  expect(await runReplay({})).toBe("passed scripted pass");
  expect(await runReplay(createSkillExpecting({ files: { "total.txt": { contains: ["7"] } } }))).toBe(
    "failed it is not there",
  );
  expect(await runReplay(createSkillExpecting({ judge: ["Something new"] }))).toMatch(
    /^error the recording has no verdict/,
  );
  expect(await runReplay(BROKEN_TALLY)).toBe("error the recording is stale: the skill tally changed");
  expect(await runReplay({ "skills/tally/evals/numbers.txt": "4\n" }, " --model other")).toMatch(
    /the input files and the model changed/,
  );
  expect(await runReplay(createTallyFiles([{ ...JUDGED_CASE, prompt: "tally!" }]))).toMatch(/the prompt changed/);
  expect(await runReplay({}, " --repeat 2")).toMatch(/^error there is no recording at .*run\.2\.json/);
  writeTree(dir, createTallyFiles([JUDGED_CASE]));
  expect((await runCli(dir, "test --replay")).stdout).toContain("Passed tally adds-up  (replayed)");
  expect(await runReplay({ "skills/tally/evals/recordings/adds-up/run.1.json": "<<<<<<< HEAD" })).toMatch(
    /^error .*run\.1\.json is not valid JSON/,
  );
});

test("a run that ends in an error is not recorded", async () => {
  const model = await startScriptedModel(() => createTextReply("No.", "refusal"));
  const dir = createTempDirectory(createTallyFiles());
  expect(await runCli(dir, "test --record", model.env)).toMatchObject({ code: 2 });
  expect(existsSync(join(dir, "skills/tally/evals/recordings"))).toBe(false);
});

test("--against none compares a matrix column by column, and baseline failures do not fail the command", async () => {
  const model = await startScriptedModel((turn) =>
    turn.model === "sage" ? readSkillAndAnswer(turn) : createTextReply("Who knows?"),
  );
  const dir = createTempDirectory(createTallyFiles([PROMPT_CASE, UNRELATED_CASE]));
  const { code, stdout } = await runCli(
    dir,
    "test --against none --repeat 3 --model sage --model dunce --junit out/j.xml",
    model.env,
  );
  expect(code).toBe(1);
  expect(stdout).toMatch(/tally adds-up +3\/3 +0\/3 +improvement \(p = 0.050\) +0\/3 +0\/3 +same\n/);
  expect(stdout).toMatch(/tally unrelated +3\/3 +- +3\/3 +-\n/);
  expect(readText(dir, "out/j.xml")).toContain(
    '<testsuites name="skillkit" tests="12" failures="3" errors="0" skipped="0"',
  );
  expect(await runCli(dir, "test --against none --model sage", model.env)).toMatchObject({ code: 0 });
});
