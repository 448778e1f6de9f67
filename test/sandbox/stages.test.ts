import { expect, test } from "vitest";
import { describeEachSandbox, isSetUp, openTestContainer } from "./support.js";

const SCRIPTS = {
  "fails.sh": "#!/bin/sh\necho partial; exit 3\n",
  "crashes.py": "print('a', flush=True)\nprint('b')\n1 / 0\n",
  "endless.py": "while True: print('x')\n",
  "words.txt": "tea\njam\n",
};

/** Runs all `commands` in one container, and returns the failed stages of each. */
async function collectFailedStages(commands: string[]) {
  const container = await openTestContainer(SCRIPTS);
  const stagesByCommand: Record<string, string[]> = {};
  for (const command of commands) {
    const { failedStages = [] } = await container.run(`cd /skills/tea; ${command}`, { watchPipelines: true });
    stagesByCommand[command] = failedStages.map((stage) => `${stage.command} → ${stage.exitCode}`);
  }
  return stagesByCommand;
}

describeEachSandbox((kind) => {
  const isLinux = kind !== "just-bash";

  test("reports a failed stage, wherever its pipeline is in the command", async () => {
    const expected = {
      "./fails.sh | head -5": ["./fails.sh → 3"],
      "echo é | ./fails.sh 2>&1 | cat; true": ["./fails.sh 2>&1 → 3"],
      'echo "$(./fails.sh | wc -l)" `false | cat`': ["./fails.sh → 3", "false → 1"],
      "set -e; if ! ./fails.sh | grep -q x; then :; fi": ["./fails.sh → 3"],
      "set -e; (false; echo on) | cat": ["(false; echo on) → 1"],
      "(false && grep x words.txt) | cat": ["(false && grep x words.txt) → 1"],
      "grep x none.txt | wc -l": ["grep x none.txt → 2"],
      "nothing-here | cat": ["nothing-here → 127"],
      "python3 crashes.py 2>/dev/null | head -1": [expect.stringMatching(/^python3 crashes.py.* → (1|120)$/)],
      ...(isLinux && {
        "sh -c 'kill -SEGV $$' | cat": ["sh -c 'kill -SEGV $$' → 139"],
        "exec ./fails.sh | cat": ["exec ./fails.sh → 3"],
      }),
    };
    expect(await collectFailedStages(Object.keys(expected))).toEqual(expected);
  });

  test("does not report a broken pipe or a false predicate", async () => {
    const commands = [
      // just-bash generates 32 MB before `head` starts, which takes far longer with short lines.
      isLinux ? "yes | head -1" : "yes $(seq 300) | head -1",
      "grep x words.txt | wc -l",
      "for f in *.txt; do LC_ALL=C grep x $f; done | wc -l",
      "echo words.txt | xargs grep x | wc -l",
      "diff words.txt endless.py | wc -l",
      "{ ./fails.sh || true; } | cat",
      "echo 'false | cat'",
      ...(isLinux ? ["python3 endless.py 2>&1 | head -1", "yes | cat | python3 -c 'input()'"] : []),
      ...(isSetUp ? [`node -e 'setInterval(() => process.stdout.write("x\\n"))' 2>&1 | head -1`] : []),
    ];
    expect(await collectFailedStages(commands)).toEqual(Object.fromEntries(commands.map((command) => [command, []])));
  });

  test("reports a crash after which the command continues, except in a program's child process", async () => {
    const parent = "import subprocess\nsubprocess.run(['python3', '/skills/tea/crashes.py'])\n";
    const container = await openTestContainer({ ...SCRIPTS, "parent.py": parent, "throws.js": "null.x\n" });
    const findHiddenCrash = async (command: string) =>
      (await container.run(`cd /skills/tea; ${command}; true`, { watchPipelines: true })).hiddenCrash;
    expect(await findHiddenCrash("python3 crashes.py")).toBe(
      "crashes.py crashed with ZeroDivisionError: division by zero",
    );
    if (isLinux) expect(await findHiddenCrash("python3 parent.py")).toBeUndefined();
    if (isSetUp) expect(await findHiddenCrash("node throws.js")).toContain("throws.js crashed with TypeError");
  });

  test("an instrumented command has the same output and exit code as the original", async () => {
    const container = await openTestContainer(SCRIPTS);
    for (const command of [
      "false; echo $? | cat",
      "cat <<END | tr a b\n$(echo a | cat) é\nEND",
      `(exit 4) | true; echo \${PIPESTATUS[@]}`,
      "set -o pipefail; (exit 4) | true",
      "f() { echo $1 | cat; }; f a | cat # a | b",
      "ls none |& wc -l; x=1 | cat; echo -$x",
      "echo a \\\n | while read -r l; do echo $l; done |\n cat",
    ]) {
      const { failedStages: _, ...instrumentedResult } = await container.run(command, { watchPipelines: true });
      expect(instrumentedResult, command).toEqual(await container.run(command));
    }
  });

  test("falls back to pipefail if a stage cannot be located, and is disabled by default", async () => {
    const container = await openTestContainer();
    const command = "x=`false \\$y | cat`";
    expect((await container.run(command, { watchPipelines: true })).exitCode).toBe(1);
    expect(await container.run("false | cat")).toEqual({ stdout: "", stderr: "", exitCode: 0, outputs: [] });
  });
});
