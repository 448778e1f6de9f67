import { expect, test } from "vitest";
import { hasBubblewrap } from "../sandbox/support.js";
import { runCli, runCliJson } from "../support/cli.js";
import { createTempDirectory, writeTree } from "../support/directory.js";
import { createTallyFiles, PROMPT_CASE, SCRIPT_CASE, startScriptedModel } from "../support/model.js";

const LOCAL = { SKILLKIT_TARGET: "local" };
const EVALS = "skills/tally/evals";
const createGraderCase = (name: string, check: string | string[], baseCase: object = SCRIPT_CASE) => ({
  ...baseCase,
  name,
  expect: { check },
});
const getGraderVerdicts = (results) =>
  Object.fromEntries(
    results.map((result) => [
      result.case,
      result.checks.filter(({ kind }) => kind === "check").map(({ status, actual }) => `${status}: ${actual}`),
    ]),
  );

test.each(["just-bash", ...(hasBubblewrap ? ["bubblewrap"] : [])])(
  "a grader's exit code determines the verdict, in %s",
  async (sandbox) => {
    const dir = createTempDirectory({
      ...createTallyFiles([
        createGraderCase("sees", [
          'cat "$OUTPUT_DIR/total.txt" "$ANSWER_FILE" "$EVALS_DIR/golden/total.txt"',
          'wc -l < "$INPUT_DIR/numbers.txt"',
          'grep -q sum.sh "$TRANSCRIPT_FILE"',
          '"$EVALS_DIR/run.sh"',
        ]),
        createGraderCase("says-why", "echo the total is wrong; exit 1"),
        createGraderCase("piped", "cat /nope | wc -l"),
        createGraderCase("no-program", "no-such-grader"),
        createGraderCase("apart", ['rm "$OUTPUT_DIR/total.txt"', 'test -s "$OUTPUT_DIR/total.txt"']),
        {
          name: "hidden",
          run: 'test -z "$EVALS_DIR" && test ! -e /mnt/evals',
          expect: { check: 'test ! -e "$EVALS_DIR/cases.yaml"' },
        },
      ]),
      [`${EVALS}/golden/total.txt`]: "golden\n",
      [`${EVALS}/run.sh`]: "#!/bin/sh\r\necho started\r\n",
    });
    const { results } = await runCliJson(dir, "test", { ...LOCAL, SKILLKIT_SANDBOX: sandbox });
    expect(getGraderVerdicts(results)).toEqual({
      sees: ["passed: total: 6\ntotal: 6\ngolden", "passed: 3", "passed: it exited with 0", "passed: started"],
      "says-why": ["failed: the total is wrong"],
      piped: [expect.stringMatching(/^failed: .*No such file/s)],
      "no-program": [expect.stringMatching(/^error: the grader could not run: .*not found/)],
      apart: ["passed: it exited with 0", "passed: it exited with 0"],
      hidden: ["passed: it exited with 0"],
    });
    expect(results.at(-1).status).toBe("passed");
  },
);

test.skipIf(!hasBubblewrap)("a bug in a grader is an error, and a failed assertion is a failure", async () => {
  const scripts = {
    asserts: "assert 1 == 2, 'the total is 1'",
    "no-output": "import os; open(os.environ['OUTPUT_DIR'] + '/report.md')",
    "no-library": "import no_such_library",
    "container-library": "import statsmodels",
    typo: "prnt(1)",
    syntax: "def (",
  };
  const dir = createTempDirectory({
    ...createTallyFiles([
      ...[...Object.keys(scripts), "absent"].map((name) => createGraderCase(name, `python3 "$EVALS_DIR/${name}.py"`)),
      createGraderCase("hidden-crash", 'echo $(python3 "$EVALS_DIR/asserts.py")'),
    ]),
    ...Object.fromEntries(Object.entries(scripts).map(([name, code]) => [`${EVALS}/${name}.py`, `${code}\n`])),
  });
  expect(getGraderVerdicts((await runCliJson(dir, "test", LOCAL)).results)).toEqual({
    asserts: ["failed: AssertionError: the total is 1"],
    "no-output": [expect.stringMatching(/^failed: FileNotFoundError/)],
    "no-library": ["error: the grader could not run: ModuleNotFoundError: No module named 'no_such_library'"],
    "container-library": [expect.stringMatching(/^error: .*statsmodels.*sandbox setup/)],
    typo: [expect.stringMatching(/^error: .*NameError/)],
    syntax: [expect.stringMatching(/^error: .*SyntaxError/)],
    absent: [expect.stringMatching(/^error: .*can't open file/)],
    "hidden-crash": [expect.stringMatching(/^error: .*exit code did not show it/)],
  });
});

test("a prompt case's grader runs again under --replay, and editing it invalidates the pass", async () => {
  const model = await startScriptedModel();
  const gatedConfig = { environments: { production: { requireTests: true } } };
  const dir = createTempDirectory({
    ...createTallyFiles([createGraderCase("adds-up", 'bash "$EVALS_DIR/check.sh"', PROMPT_CASE)], gatedConfig),
    [`${EVALS}/check.sh`]: 'grep "total: 6" "$OUTPUT_DIR/total.txt" "$ANSWER_FILE"\n',
  });
  expect((await runCli(dir, "test --record", model.env)).code).toBe(0);
  writeTree(dir, { [`${EVALS}/.DS_Store`]: "x", [`${EVALS}/__pycache__/a.pyc`]: "x" });
  expect((await runCli(dir, "publish --pin --dry-run", LOCAL)).code).toBe(0);

  writeTree(dir, { [`${EVALS}/check.sh`]: "echo not enough; exit 1\n" });
  expect(await runCli(dir, "test --replay", LOCAL)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("got: not enough"),
  });
  expect((await runCliJson(dir, "publish --pin", LOCAL)).ok).toBe(false);
});

const JUDGED_CASE = { ...SCRIPT_CASE, expect: { judge: ['It prints "total: 6"'] } };

test("a script case's output can be judged, and is recorded with its verdict", async () => {
  const model = await startScriptedModel();
  const dir = createTempDirectory(
    createTallyFiles([JUDGED_CASE, { ...JUDGED_CASE, name: "wrong", run: "echo total: 7" }]),
  );
  const { results, summary } = await runCliJson(dir, "test --record", model.env);
  expect([results.map(({ status }) => status), summary.costUsd]).toEqual([["passed", "failed"], 0.006]);
  expect((await runCli(dir, "test --batch --case wrong", model.env)).stdout).toMatch(
    /\$ echo total: 7\n\s+\| total: 7/,
  );
  expect((await runCliJson(dir, "test --replay", LOCAL)).results).toMatchObject([
    { status: "passed", replayed: true },
    { status: "failed", replayed: true },
  ]);
});

test("without a judge, a judged script case is skipped unless another check fails, and records no pass", async () => {
  const model = await startScriptedModel();
  const dir = createTempDirectory(createTallyFiles([JUDGED_CASE]));
  expect(await runCliJson(dir, "test", LOCAL)).toMatchObject({
    code: 2,
    results: [{ status: "skipped", reason: { code: "no-model" } }],
  });
  expect(await runCliJson(dir, "test --scripts-only", { ...model.env, CI: "1" })).toMatchObject({
    code: 0,
    results: [{ status: "skipped", checks: [{ kind: "exitCode", status: "passed" }] }],
    gate: { passed: [] },
  });
  writeTree(dir, createTallyFiles([{ ...JUDGED_CASE, run: "exit 3" }]));
  expect((await runCli(dir, "test --scripts-only", model.env)).code).toBe(1);
  expect(model.bodies).toEqual([]);
});
