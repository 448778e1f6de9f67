import { execFileSync } from "node:child_process";
import { cpSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCli, runCliJson } from "../support/cli.js";
import { createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";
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
import { createSymlink } from "../support/platform.js";

const LOCAL = { SKILLKIT_TARGET: "local" };
const GATED_CONFIG = { environments: { production: { requireTests: true } } };
const listCaseNames = ({ results }) => results.map((result) => result.case);
const createScriptCase = (name: string, command: string, extraFields: object = {}) => ({
  name,
  run: command,
  ...extraFields,
});
const createJudgedCase = (...judge: string[]) => ({ ...PROMPT_CASE, expect: { judge } });

describe("case selection", () => {
  test("--tag selects the cases with any of the tags, and rejects an unknown tag", async () => {
    const dir = createTempDirectory(
      createTallyFiles([
        createScriptCase("a", "true", { tags: ["smoke"] }),
        createScriptCase("b", "true", { tags: [2026] }),
        createScriptCase("c", "true"),
      ]),
    );
    expect(await runCliJson(dir, "test --tag smoke --tag 2026", LOCAL)).toMatchObject({
      results: [{ case: "a" }, { case: "b" }],
      gate: { passed: [] },
    });
    expect(await runCli(dir, "test --tag smoek", LOCAL)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"smoke"'),
    });
  });

  test("--failed uses each case's latest run, ignoring regrades", async () => {
    const createFiles = (commandB: string, commandC: string) =>
      createTallyFiles([
        createScriptCase("a", "true"),
        createScriptCase("b", commandB),
        createScriptCase("c", commandC),
      ]);
    const dir = createTempDirectory(createFiles("false", "echo a; exit 1"));
    expect(await runCliJson(dir, "test --failed", LOCAL)).toMatchObject({ code: 2, error: { code: "run-unknown" } });
    await runCli(dir, "test", LOCAL);
    await runCli(dir, "test --case a", LOCAL);
    writeTree(
      dir,
      createTallyFiles([
        createScriptCase("a", "true"),
        createScriptCase("b", "false"),
        createScriptCase("c", "echo a; exit 1", { expect: { exitCode: 1 } }),
      ]),
    );
    expect((await runCli(dir, "test --regrade --case c", LOCAL)).code).toBe(0);
    writeTree(dir, createFiles("false", "true"));
    expect(listCaseNames(await runCliJson(dir, "test --failed", LOCAL))).toEqual(["b", "c"]);
    writeTree(dir, createFiles("true", "true"));
    expect(listCaseNames(await runCliJson(dir, "test --failed", LOCAL))).toEqual(["b"]);
    expect(await runCliJson(dir, "test --failed", LOCAL)).toMatchObject({ code: 0, results: [] });
  });

  test("with --bail, a failing script case skips every prompt case", async () => {
    const model = await startScriptedModel();
    const dir = createTempDirectory({ ...createTallyFiles([PROMPT_CASE, SCRIPT_CASE]), ...BROKEN_TALLY });
    expect(await runCliJson(dir, "test --bail", model.env)).toMatchObject({
      code: 1,
      results: [{ status: "skipped", reason: { code: "bailed" } }, { status: "failed" }],
    });
    expect(model.bodies).toEqual([]);
  });
});

describe("--against", () => {
  const runGit = (dir: string, ...args: string[]) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd: dir });
  const summarizeResults = ({ results }) => results.map(({ kind, version, status }) => `${kind} ${version} ${status}`);

  test("a commit or a directory is uploaded as a separate draft, and no published skill is created", async () => {
    const api = await startWorkspaceWithModel();
    const dir = createTempDirectory(createTallyFiles([PROMPT_CASE, SCRIPT_CASE]));
    for (const args of ["init -q", "add -A", "commit -qm first"]) runGit(dir, ...args.split(" "));
    cpSync(join(dir, "skills/tally"), join(dir, "old/copy"), { recursive: true });
    writeTree(dir, BROKEN_TALLY);
    for (const against of ["git:HEAD", "./old/copy", "./old"]) {
      const result = await runCliJson(dir, `test --against ${against} --repeat 1`, api.env);
      expect(summarizeResults(result)).toEqual(
        ["prompt", "script"].flatMap((kind) => [`${kind} folder failed`, `${kind} ${against} passed`]),
      );
    }
    const listSkillNames = async () =>
      (await api.client.skills.list()).data.map(({ display_name }) => display_name.split(" (")[0]);
    expect((await listSkillNames()).sort()).toEqual(["skillkit draft: tally", "skillkit draft: tally@baseline"]);
    await runCli(dir, "prune tally --drafts --yes", api.env);
    expect(await listSkillNames()).toEqual([]);

    writeTree(dir, {
      "skills/new/SKILL.md": createSkillMd("new"),
      "skills/new/evals/cases.yaml": "cases: [{ name: a, run: ls }]",
    });
    expect((await runCliJson(dir, "test --scripts-only --against git:HEAD", api.env)).warnings).toEqual([
      "new is not in git:HEAD, so it has no baseline",
    ]);
    for (const [args, code] of [
      ["new --against git:HEAD", "skill-not-found"],
      ["tally --against git:nope", "ref-unknown"],
      ["tally --against ./skills/tally", "skill-not-found"],
      ["tally --against ./nope", "skill-not-found"],
    ]) {
      expect((await runCliJson(dir, `test ${args}`, api.env)).error.code).toBe(code);
    }
  });

  test("run:last runs only the current side, copies the baseline's files, and omits a changed case", async () => {
    const model = await startScriptedModel();
    const dir = createTempDirectory(createTallyFiles([PROMPT_CASE, SCRIPT_CASE, UNRELATED_CASE]));
    expect((await runCliJson(dir, "test --against run:last", model.env)).error.code).toBe("run-unknown");
    const first = await runCliJson(dir, "test", model.env);
    writeTree(dir, {
      ...createTallyFiles([PROMPT_CASE, SCRIPT_CASE, { ...UNRELATED_CASE, prompt: "What is jam?" }]),
      ...BROKEN_TALLY,
    });
    const second = await runCliJson(dir, "test --against run:last", model.env);
    expect(summarizeResults(second).slice(3)).toEqual(["prompt run:last passed", "script run:last passed"]);
    expect(second).toMatchObject({
      summary: { costUsd: first.summary.costUsd },
      warnings: [expect.stringContaining("no baseline for tally unrelated")],
      comparisons: [{ case: "adds-up" }, { case: "script", verdict: "regression" }],
    });
    expect(first.report).toContain(second.results[3].reused);
    rmSync(join(dir, dirname(first.report)), { recursive: true });
    expect(readText(dir, second.results[3].files[0].path)).toBe("total: 6\n");
  });
});

describe("--regrade", () => {
  test("only statements without a verdict are sent to the judge, and a regraded pass does not satisfy the gate", async () => {
    const model = await startScriptedModel((turn) =>
      turn.isJudge ? createTextReply("no JSON") : readSkillAndAnswer(turn),
    );
    const dir = createTempDirectory(
      createTallyFiles([createJudgedCase('It says "total: 6"'), SCRIPT_CASE], GATED_CONFIG),
    );
    expect(await runCli(dir, "test", model.env)).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("add --regrade"),
    });
    await runCli(dir, "test --scripts-only", model.env);
    model.behaviour = readSkillAndAnswer;
    const regrade = async () => {
      model.bodies.length = 0;
      const { code, summary, gate } = await runCliJson(dir, "test --regrade tally", model.env);
      return [
        code,
        summary.costUsd,
        gate.passed,
        model.bodies.map(({ system }) => JSON.stringify(system).split("Statements:")[1]),
      ];
    };
    expect(await regrade()).toEqual([0, 0.003, [], [expect.stringContaining("total: 6")]]);
    expect(await regrade()).toEqual([0, 0, [], []]);
    expect((await runCli(dir, "publish --pin", LOCAL)).code).not.toBe(0);

    writeTree(
      dir,
      createTallyFiles([createJudgedCase('It says "total: 6"', 'It ran "sum.sh"'), SCRIPT_CASE], GATED_CONFIG),
    );
    expect(await runCli(dir, "test --regrade", LOCAL)).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("no model for the judge"),
    });
    expect(await regrade()).toEqual([0, 0.003, [], [expect.not.stringContaining("total: 6")]]);
    expect((await runCli(dir, "test --regrade", LOCAL)).stdout).toMatch(
      /\(regraded\).*2 results were reused from the run \S+-live/s,
    );
  });

  test("a regraded failure blocks the gate if it replaces an error, but not if a check was edited", async () => {
    const model = await startScriptedModel();
    const suite = createTallyFiles([createJudgedCase('It says "total"')], GATED_CONFIG);
    const dir = createTempDirectory(suite);
    const canPin = async () => (await runCli(dir, "publish --pin --dry-run", LOCAL)).code === 0;
    await runCli(dir, "test", model.env);
    writeTree(dir, createTallyFiles([createJudgedCase('It says "nonsense"')], GATED_CONFIG));
    expect((await runCli(dir, "test --regrade", model.env)).code).toBe(1);
    writeTree(dir, suite);
    expect(await canPin()).toBe(true);

    model.behaviour = (turn) => (turn.isJudge ? createTextReply("no JSON") : readSkillAndAnswer(turn));
    await runCli(dir, "test", model.env);
    model.behaviour = (turn) => readSkillAndAnswer({ ...turn, prompt: "" });
    expect((await runCli(dir, "test --regrade", model.env)).code).toBe(1);
    expect(await canPin()).toBe(false);
  });

  test("it regrades the trials of the stored run, even after the project has moved", async () => {
    const model = await startScriptedModel();
    const parentDirectory = createTempDirectory(
      Object.fromEntries(
        Object.entries(createTallyFiles([PROMPT_CASE, SCRIPT_CASE])).map(([path, text]) => [`a/${path}`, text]),
      ),
    );
    const first = await runCliJson(
      join(parentDirectory, "a"),
      "test --case adds-up --repeat 2 --against none --model m1 --model m2",
      model.env,
    );
    renameSync(join(parentDirectory, "a"), join(parentDirectory, "b"));
    const regraded = await runCliJson(join(parentDirectory, "b"), ["test", "--regrade", first.report], LOCAL);
    const summarizeChecks = ({ results }) =>
      results.map(({ version, model, trial, checks }) => ({ version, model, trial, checks }));
    expect(summarizeChecks(regraded)).toEqual(summarizeChecks(first));
    expect(regraded).toMatchObject({
      comparisons: first.comparisons,
      warnings: ["these cases are not graded, because the stored run does not have them: tally script"],
    });
  });

  test("a stale, timed-out, corrupt or unknown run is an error", async () => {
    const dir = createTempDirectory(
      createTallyFiles([SCRIPT_CASE, createScriptCase("slow", "sleep 5", { timeout: 1 })]),
    );
    const regrade = async (args = "") => {
      const { error, results = [] } = await runCliJson(dir, `test --regrade ${args}`.trim(), LOCAL);
      return results.length > 0 ? results.map(({ reason }) => reason?.code) : error.code;
    };
    expect([await regrade(), await regrade("20200101")]).toEqual(["run-unknown", "run-unknown"]);
    const { report, results } = await runCliJson(dir, "test", LOCAL);

    const output = join(dir, results[0].files[0].path);
    rmSync(output);
    expect(await regrade(report)).toEqual(["run-invalid", "timeout"]);
    createSymlink(join(createTempDirectory({ secret: "total: 6" }), "secret"), output);
    expect(await regrade(report)).toEqual(["unsafe-link", "timeout"]);
    writeTree(dir, BROKEN_TALLY);
    expect(await regrade()).toEqual(["run-stale", "run-stale"]);
    writeTree(dir, { [join(dirname(report), "results.json")]: "{" });
    expect(await regrade(report)).toBe("run-invalid");
  });
});
