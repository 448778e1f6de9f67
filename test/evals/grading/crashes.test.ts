import { expect, test } from "vitest";
import { describeEachSandbox, getSandboxEnv } from "../../sandbox/support.js";
import { createTempDirectory, writeTree } from "../../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  respondInOrder,
  startScriptedModel,
  UNRELATED_CASE,
} from "../../support/model.js";
import { createTestRunner } from "../../support/test-runner.js";
import { bash as call, createSkill, gradeObservation } from "./support.js";

const TEST_CASE = "import unittest\n\nclass T(unittest.TestCase):\n    def test_a(self):\n        pass\n";
const HIDDEN_CRASH = 'echo "Result $(python3 /skills/tally/raises.py)"';
const SCRIPTS = {
  "skills/tally/typo.py": "prnt(1)\n",
  "skills/tally/raises.py": "raise KeyError('amount')\n",
  "skills/tally/evals/no_main.py": TEST_CASE,
  "skills/tally/evals/with_main.py": `${TEST_CASE}unittest.main()\n`,
  "skills/tally/syntax.py": "def (\n",
  "skills/tally/rejects.py": "import sys\nsys.exit('bad input')\n",
};

const SCRIPT_ROWS: [run: string, expected: object, status: string][] = [
  ["python3 /skills/tally/typo.py", { exitCode: 1 }, "failed"],
  ["python3 /skills/tally/typo.py 2>/dev/null", { exitCode: 1, text: { excludes: ["total"] } }, "failed"],
  ["python3 /skills/tally/syntax.py", { exitCode: 1 }, "failed"],
  ["python3 /skills/tally/missing.py", { exitCode: 2 }, "failed"],
  ["cd /skills/talyy && python3 rejects.py", { exitCode: 1 }, "failed"],
  ["python3 /skills/tally/typo.py", { exitCode: 1, text: { contains: ["NameError"] } }, "passed"],
  ["python3 /skills/tally/rejects.py", { exitCode: 1 }, "passed"],
  ["mkdir -p $OUTPUT_DIR/a/b && touch $OUTPUT_DIR/a/b/key.pem", { files: { "*.pem": { exists: false } } }, "failed"],
  ["mkdir $OUTPUT_DIR/a && touch $OUTPUT_DIR/a/key.pub", { files: { "*.pem": { exists: false } } }, "passed"],
  ["touch $OUTPUT_DIR/a.txt", { files: { "a.txt": { matches: ["^$"] } } }, "passed"],
  ["! python3 /skills/tally/typo.py", {}, "failed"],
  ["python3 /skills/tally/missing.py\ntest $? != 0", {}, "failed"],
  ["! grep -q TODO /skills/tally/SKIL.md", {}, "failed"],
  ["! python3 /skills/tally/rejects.py", {}, "passed"],
  [HIDDEN_CRASH, { text: { contains: ["Total: 6"] } }, "failed"],
  [HIDDEN_CRASH, { files: { "a.txt": {} } }, "failed"],
  [HIDDEN_CRASH, { check: 'grep -q Total "$ANSWER_FILE"' }, "failed"],
  [HIDDEN_CRASH, { text: { contains: ["Result"] } }, "error"],
  ["! python3 /skills/tally/raises.py", {}, "failed"],
  ["python3 /skills/tally/raises.py; test $? = 1", {}, "failed"],
  ["! python3 /skills/tally/raises.py", { text: { contains: ["KeyError"] } }, "passed"],
  ["if python3 /skills/tally/missing.py; then exit 1; fi", {}, "failed"],
  ["if python3 /skills/tally/rejects.py; then exit 1; fi", {}, "passed"],
  ["cp missing.csv a.csv\npython3 /skills/tally/rejects.py", { exitCode: 1 }, "failed"],
  ["cp missing.csv a.csv && python3 /skills/tally/rejects.py", { exitCode: 1 }, "failed"],
  ["touch a.csv\npython3 /skills/tally/rejects.py", { exitCode: 1 }, "passed"],
  ["python3 /skills/tally/rejects.py || exit 3\necho accepted", { exitCode: 3 }, "passed"],
  ["true", { check: 'python3 "$EVALS_DIR/no_main.py"' }, "error"],
  ["true", { check: 'python3 "$EVALS_DIR/with_main.py"' }, "passed"],
  ["grep x missing.txt || true", {}, "passed"],
  ["mkdir $OUTPUT_DIR/a && echo key >$OUTPUT_DIR/a/b", { check: '! grep -r key "$OUTPUT_DIR"' }, "error"],
  ["true", { check: 'test -z "$(grep TODO $OUTPUT_DIR/missing.txt)"' }, "error"],
  ["true", { check: "python3 -m no_such_test_runner" }, "error"],
  ["true", { check: '! grep -q TODO "$OUTPUT_DIR/missing.txt"' }, "error"],
];
const createProject = () =>
  createTempDirectory({
    ...createTallyFiles(SCRIPT_ROWS.map(([run, expect], index) => ({ name: `c${index}`, run, expect }))),
    ...SCRIPTS,
  });
const expectStatuses = ({ results }) =>
  expect(results.map(({ input, status }) => [input, status])).toEqual(
    SCRIPT_ROWS.map(([run, , status]) => [run, status]),
  );

describeEachSandbox((kind) => {
  test("a crash, a nested forbidden file and a grader bug do not pass, live or regraded", async () => {
    const tests = createTestRunner(createProject(), { SKILLKIT_TARGET: "local", ...getSandboxEnv(kind) });
    expectStatuses(await tests.run());
    expectStatuses(await tests.run({ regrade: true }));
  });
});

test("the verdicts are the same with --scripts-on target", async () => {
  const model = await startScriptedModel(({ prompt, results }) =>
    results.length === 0 ? createBashCall(/^(`+)bash\n(.*)\n\1$/s.exec(prompt)[2]) : createTextReply("Done."),
  );
  expectStatuses(await createTestRunner(createProject(), model.env).run({ scriptsOn: "target" }));
});

const BREW = "/skills/tea/brew.py";
const createTraceback = (path: string, scope = "<module>", exception = "KeyError: 1") =>
  `Traceback (most recent call last):\n  File "${path}", line 1, in ${scope}\n    brew()\n${exception}\n`;
const NODE_STACK =
  "file:///skills/tea/pour.mjs:1\nnull.x\n^\n\nTypeError: null\n    at file:///skills/tea/pour.mjs:1:6\n\nNode.js v22.1.0\n";

test.each([
  [[call(`python3 ${BREW}`, createTraceback(BREW), 1)], "failed"],
  [[call(`python3 ${BREW} 2>&1 | tail`, createTraceback(BREW))], "failed"],
  [[call(`cd /skills/tea && python3 ./brew.py; ls`, createTraceback("/skills/tea/./brew.py"))], "failed"],
  [[call(`cp ${BREW} /tmp/a.py && python3 /tmp/a.py`, createTraceback("/tmp/a.py"), 1)], "failed"],
  [[call("node /skills/tea/pour.mjs", NODE_STACK, 1)], "failed", "pour.mjs"],
  [[call(`python3 ${BREW}`, createTraceback(BREW), 1), call(`python3 ${BREW} a`)], "passed"],
  [[call(`python3 ${BREW}; python3 ${BREW} a`, createTraceback(BREW))], "passed"],
  [[call(`python3 ${BREW} && python3 /tmp/b.py`, createTraceback("/tmp/b.py"), 1)], "passed"],
  [[call(`python3 ${BREW}`, `${createTraceback(BREW, "load")}skipped a row\n`, 1)], "passed"],
  [[call(`python3 ${BREW} | head -1`, createTraceback(BREW, "<module>", "BrokenPipeError: [Errno 32]"))], "passed"],
  [[call(`python3 ${BREW} 2>&1 | tail -3`, createTraceback(BREW).replace(/.*\n/, ""))], "failed"],
  [[call(`python3 ${BREW} 2>&1 | head -2`, createTraceback(BREW).replace(/ +brew\(\).*/s, ""))], "failed"],
  [[call(`python3 ${BREW} 2>&1 | tail -1`, "KeyError: 1\n")], "error"],
  [[call("node /skills/tea/pour.mjs 2>&1 | tail -1", "Node.js v22.1.0\n")], "error", "pour.mjs"],
  [[call(`python3 ${BREW} 2>&1 | tail -1`, "Error: no such unit\n")], "passed"],
  [[call(`python3 ${BREW} >log 2>&1`, "", 1), call("cat log", createTraceback(BREW))], "error"],
  [[call("python3 /skills/tea/catches.py; ls", createTraceback("/skills/tea/catches.py"))], "error", "catches.py"],
])("`ran` after %j", async (steps, status, script = "brew.py") => {
  const tea = createSkill("tea", {
    "catches.py": "try: int('x')\nexcept ValueError: traceback.print_exc()\n",
    "brew.py": "print(1)\n",
    "pour.mjs": "null.x\n",
  });
  expect((await gradeObservation({ ran: [script] }, { steps }, [tea])).status).toBe(status);
});

test("a script path relative to the skill gets a hint", async () => {
  const steps = [call("python3 scripts/a.py", "python3: can't open file '/workspace/scripts/a.py'", 2)];
  const { checks } = await gradeObservation({ exitCode: 0 }, { steps }, [], "script");
  expect(checks[0].actual).toContain("write /skills/<name>/scripts/a.py");
});

test("a grader's long output is truncated in the middle", async () => {
  const graderRuns = [{ command: "grade", exitCode: 1, output: `first\n${"row\n".repeat(1000)}last\n` }];
  const [{ actual }] = (await gradeObservation({ check: "grade" }, { steps: [call("true")], graderRuns }, [], "script"))
    .checks;
  expect([actual.length < 1000, actual]).toEqual([true, expect.stringMatching(/^first\n.*….*\nlast$/s)]);
});

test("a check that is added after a key was redacted is an error under --replay and --regrade", async () => {
  const key = "sk-ant-made-up-0123456789";
  const model = await startScriptedModel(respondInOrder(createTextReply(`It is ${key}`)));
  const directory = createTempDirectory(createTallyFiles([UNRELATED_CASE]));
  await createTestRunner(directory, { ...model.env, SKILLKIT_MCP_ORDERS: key }).run({ recordings: "record" });
  const checks = { triggered: false, text: { contains: ["It is"], excludes: ["sk-ant-"] } };
  writeTree(directory, createTallyFiles([{ ...UNRELATED_CASE, expect: checks }]));
  for (const options of [{ regrade: true }, { recordings: "replay" }]) {
    const { results } = await createTestRunner(directory, { SKILLKIT_TARGET: "local", SKILLKIT_MCP_ORDERS: "" }).run(
      options,
    );
    expect(results[0].checks.map(({ status }) => status)).toEqual(["passed", "passed", "error"]);
  }
});

test("a run that is stopped at its trigger is graded on the trigger alone, and reports why it has no answer", async () => {
  const model = await startScriptedModel();
  const cases = [true, false].map((triggered) => ({
    name: `is-${triggered}`,
    prompt: "Use tally",
    expect: { triggered },
  }));
  expect((await createTestRunner(createTempDirectory(createTallyFiles(cases)), model.env).run()).results).toMatchObject(
    [
      { status: "passed", answer: "" },
      { status: "failed", checks: [{ actual: expect.stringContaining("stopped there, so it has no answer") }] },
    ],
  );
});
