import { expect, test } from "vitest";
import { describeEachSandbox, getSandboxEnv } from "../sandbox/support.js";
import { createTempDirectory } from "../support/directory.js";
import { createBashCall, createTallyFiles, createTextReply, startScriptedModel } from "../support/model.js";
import { createTestRunner } from "../support/test-runner.js";

const COMMANDS: Record<string, "passed" | "failed"> = {
  "false\necho done": "failed",
  "#!/bin/bash\n# a comment\nsh -c 'exit 1'\necho done\n": "failed",
  "false; echo done": "failed",
  "total=$(false)\necho done": "failed",
  "for i in 1 2; do test $i = 2; done\necho done": "failed",
  "f() { false; echo done; }\nf": "failed",
  "cat <<END | grep -q b\na\nEND\necho done": "failed",
  "cd /missing && ls\necho done": "failed",
  "for i in 1; do sh -c 'exit 2' && echo built; done\necho done": "failed",
  "test a = b && test a = a\necho done": "failed",
  "false\ntrue || code=$?": "failed",
  "false\ntest $? = 2\necho done": "failed",
  "set -e\nfalse\necho $?": "failed",
  "false || true\necho done": "passed",
  "if false; then exit 1; fi\necho done": "passed",
  "! false\necho done": "passed",
  "! true\necho done": "failed",
  "! false && ! true\necho done": "failed",
  "! true\ntest $? = 1\necho done": "passed",
  "if ! true; then exit 1; fi\n! true && echo no\necho done": "passed",
  "echo a | grep -q b && echo ok\necho done": "passed",
  "[ a = b ] && echo ok\necho done": "passed",
  '[ "$(seq 1)" = 2 ] && echo ok\necho done': "failed",
  "echo a >a; echo b >b; diff a b | head -20": "failed",
  "echo a >a; echo b >b; cat a | cmp - b | tee log | tail -1": "failed",
  "echo a >a; diff a a | head -20": "passed",
  "echo a >a; echo b >b; diff a b | head -20 | wc -l": "passed",
  "echo a >a; echo b >b; line=$(diff a b | head -1); diff a b | tail -1 >c; diff a b | cat || true": "passed",
  "while false && true; do :; done\necho done": "passed",
  "false\ntest $? = 1\necho done": "passed",
  'sh -c "exit 3"; code=$?\nif [ "$code" != 3 ]; then exit 1; fi': "passed",
  "false\ncase $? in 1) echo done;; *) exit 1;; esac": "passed",
  "[ -f missing ] && rm missing\necho done": "passed",
  "command -v missing && missing\necho done": "passed",
  "sh -c 'exit 1' && exit 1\necho done": "passed",
  "cat >a <<END && cd /tmp\nx\nEND\ntest $PWD = /tmp": "passed",
  "set +e\nfalse\nfalse && true\necho done": "passed",
  "echo 'false; echo done' >a.sh\nbash a.sh": "passed",
  'n=$(for w in a b; do echo $w >f; grep b f; done | wc -l)\ntest "$n" -eq 1': "passed",
};

const RUN_CASES = Object.keys(COMMANDS).map((run, index) => ({ name: `run-${index}`, run }));
const CHECK_CASES = Object.keys(COMMANDS)
  .slice(0, 2)
  .concat("false || true\necho done")
  .map((check, index) => ({ name: `check-${index}`, run: "true", expect: { check } }));

const getStatusByCommand = (results) =>
  Object.fromEntries(
    results.filter((result) => result.case.startsWith("run")).map(({ input, status }) => [input, status]),
  );

describeEachSandbox((kind) => {
  test("`run` and `check` stop at the first unhandled failure", async () => {
    const directory = createTempDirectory(createTallyFiles([...RUN_CASES, ...CHECK_CASES]));
    const { results } = await createTestRunner(directory, { SKILLKIT_TARGET: "local", ...getSandboxEnv(kind) }).run();
    expect(getStatusByCommand(results)).toEqual(COMMANDS);
    expect(results[1].answer).toBe("");
    expect(results[1].steps[0].output).toBe("[skillkit] stopped at line 3: `sh -c 'exit 1'`");
    expect(results.slice(-3).map(({ checks }) => checks.at(-1))).toMatchObject([
      { status: "failed", actual: expect.stringContaining("stopped at line 1: `false`") },
      { status: "failed" },
      { status: "passed" },
    ]);
  });
});

test("`run` stops at the same failures with --scripts-on target", async () => {
  const model = await startScriptedModel(({ prompt, results }) =>
    results.length === 0 ? createBashCall(/^(`+)bash\n(.*)\n\1$/s.exec(prompt)[2]) : createTextReply("Done."),
  );
  const { results } = await createTestRunner(createTempDirectory(createTallyFiles(RUN_CASES)), model.env).run({
    scriptsOn: "target",
  });
  expect(getStatusByCommand(results)).toEqual(COMMANDS);
  expect(results[0].steps[0].output).toContain("stopped at line 1");
});
