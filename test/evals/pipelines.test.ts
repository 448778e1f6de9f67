import { expect, test } from "vitest";
import { testSkills as runTests } from "../../src/operations/test.js";
import { createSkillFiles, createTempDirectory } from "../support/directory.js";

test("a script with a hidden crash does not pass on `excludes` alone", async () => {
  const rows: [run: string, status: string, exitCode?: number][] = [
    ["python3 -S -c 'import pandas' | head -5", "error"],
    ["python3 -c 'import nothing' 2>/dev/null | head -5", "failed"],
    ["sh -c 'exit 3' | head -5", "failed"],
    ["sh -c 'exit 3' | head -5", "passed", 3],
    ["sh -c 'exit 3' | grep x", "failed", 1],
    ["sh -c 'exit 3' | grep x", "failed", 3],
    ["yes | head -1", "passed"],
    ...["CRASH\nls", "for i in 1; do CRASH; done; true", "CRASH; ls || true"].map((run) => [run, "failed"]),
    ...["echo $(CRASH)", "set +e; CRASH; ls"].map((run) => [run, "error"]),
    ...["CRASH || true", 'echo "$({ CRASH || true; })"', "CRASH || true; true; echo $?"].map((run) => [run, "passed"]),
    ...["! CRASH", "CRASH; test $? = 1", "CRASH || test $? = 1", "if CRASH; then false; fi"].map((run) => [
      run,
      "failed",
    ]),
    ["if python3 -c 'import nothing' 2>/dev/null; then false; fi", "passed"],
    ["if python3 /skills/tea/missing.py 2>/dev/null; then exit 1; fi", "failed"],
    ["seq 99999 | diff - /dev/null | head -1", "failed"],
    ["python3 -c 'exit(2)'; ls", "failed"],
    ["CRASH; exit 3", "failed"],
    ["grep zebra /skills/tea/SKILL.md | wc -l", "passed"],
  ];
  const cases = rows.map(([run, , exitCode], index) => ({
    name: `case-${index}`,
    run: run.replace("CRASH", "python3 /skills/tea/a.py 2>/dev/null"),
    expect: { exitCode, text: { excludes: ["skillkit"] } },
  }));
  const cwd = createTempDirectory({
    ...createSkillFiles("tea"),
    "skills/tea/a.py": "1 / 0\n",
    "skills/tea/evals/cases.yaml": JSON.stringify({ cases }),
  });
  const { results } = await runTests({ cwd, processEnv: process.env }, { target: "local" });
  expect(results.map(({ status }) => status)).toEqual(rows.map(([, status]) => status));
});
