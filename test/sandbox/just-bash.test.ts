import { describe, expect, test, vi } from "vitest";
import { hasBubblewrap, openTestContainer } from "./support.js";

const SKILL_FILES = {
  "errexit.sh": "#!/bin/bash -e\nfalse\necho on\n",
  "split.sh": "#!/usr/bin/env -S bash -eu\necho $UNSET\n",
  "unsplit.sh": "#!/usr/bin/env bash -e\necho on\n",
  "elsewhere.sh": "#!/opt/homebrew/bin/bash\necho on\n",
  "crlf.sh": "#!/bin/bash\r\necho on\r\n",
  "piped.sh": "false | true\necho on\n",
  "unclosed.sh": "if true; then\n",
  "library.sh": 'start() { /skills/tea/errexit.sh; }\necho "$1"\n',
  "job.sh": "false & wait $!\n",
  "arrays.sh": "#!/bin/sh\nleaves=(a b)\n",
  "newer.py": "type Leaf = int\n",
};

async function openInSandbox(kind: string) {
  vi.stubEnv("SKILLKIT_SANDBOX", kind);
  const container = await openTestContainer(SKILL_FILES);
  vi.unstubAllEnvs();
  return container;
}

/** Each script runs in its own bash process, in the skill's directory. */
const BASH_CASES: [script: string, stdout: string, exitCode: number][] = [
  ["./errexit.sh", "", 1],
  ["bash errexit.sh", "on", 0],
  ["./split.sh", "", 1],
  ["./unsplit.sh", "", 127],
  ["./elsewhere.sh || exit 9", "", 9],
  ["./crlf.sh || exit 9", "", 9],
  ["PATH=$PWD:$PATH; errexit.sh", "", 1],
  ["eval ./errexit.sh", "", 1],
  ["command ./errexit.sh", "", 1],
  ["timeout 60 ./errexit.sh", "", 1],
  ["source library.sh a; start", "a", 1],
  ["bash -eu errexit.sh", "", 1],
  ["bash -euo pipefail piped.sh", "", 1],
  ["bash -ec 'false; echo on'", "", 1],
  ["echo 'echo $1; false; echo on' | bash -es a", "a", 1],
  ["bash -n errexit.sh", "", 0],
  ["bash -n unclosed.sh", "", 2],
  ["exec false; echo on", "", 1],
  ["set -o pipefail; false | true", "", 1],
  ["set -e; (false; echo in); echo on", "", 1],
  ["set -e; (false && true); echo on", "", 1],
  ["set -e; false && true; ! true; echo on", "on", 0],
  ["set -e; f() { false && true; }; f; echo on", "", 1],
  ["set -e; f() { false; echo in; }; f || echo or; ! f; echo on", "in\nin\non", 0],
  ["set -e; f() { return 3; }; f || echo $?", "3", 0],
  ["set -e; eval 'false && true'; echo on", "", 1],
  ["set -e; echo a | { false && true; }; echo on", "", 1],
  ["set -e; a=$(false && true); echo on", "", 1],
  ["set -e; a=$(false; echo in); echo $a; false; echo on", "in", 1],
  ["set -e; a=$(set +e; true); false; echo on", "", 1],
  ["set -e; shopt -s inherit_errexit; a=$(false; echo in); echo on", "", 1],
  ["false; a=$(echo $?; true); eval 'echo $a'", "1", 0],
  ["touch /tmp/none/a", "", 1],
  ["cp job.sh /tmp/none/a", "", 1],
  ["cp job.sh /tmp/none/", "", 1],
];

// Running the cases in real bash verifies the expected values.
describe.each(hasBubblewrap ? ["bubblewrap", "just-bash"] : ["just-bash"])("in %s", (kind) => {
  test("scripts fail as they do in bash", async () => {
    const container = await openInSandbox(kind);
    for (const [index, [script]] of BASH_CASES.entries()) await container.writeFile(`/tmp/${index}.sh`, script);
    const { stdout, missingDependency } = await container.run(
      `cd /skills/tea; for i in $(seq 0 ${BASH_CASES.length - 1}); do bash /tmp/$i.sh; echo "=$?"; done`,
    );
    const results = [...stdout.matchAll(/([^=]*)=(\d+)\n/g)];
    expect(results.map(([, text, code], i) => [BASH_CASES[i][0], text.trim(), Number(code)])).toEqual(BASH_CASES);
    expect(missingDependency).toBeUndefined();
  });

  test("a redirection does not create a missing parent directory", async () => {
    expect((await (await openInSandbox(kind)).run("echo a > none/a")).exitCode).toBe(1);
  });
});

test.each([
  ["false & wait $!", "background jobs"],
  ["source /skills/tea/job.sh 2>/dev/null || true", "background jobs"],
  ["trap 'exit 3' EXIT", "`trap`"],
  ["set -o pipefail; seq 50000 | head -1", "closes early"],
  ["/skills/tea/arrays.sh", "a true sh"],
  ["echo a |", "a missing command"],
  ["echo $((1/0)); true", "division by 0"],
  ["tar cJf a.txz /skills/tea; true", "xz"],
  [`python3 -c '"aa".replace("a", "b", count=1)' 2>/dev/null`, "replace(count=)"],
])("just-bash reports `%s` as unsupported", async (command, feature) => {
  const { missingDependency, exitCode } = await (await openInSandbox("just-bash")).run(command);
  expect(missingDependency).toContain(feature);
  expect(exitCode).not.toBe(0);
});

test("just-bash runs sqlite3, and does not report a background job that is never reached", async () => {
  const result = await (await openInSandbox("just-bash")).run(
    "if false; then true & fi; sqlite3 :memory: 'select 1 + 1'",
  );
  expect(result).toEqual({ stdout: "2\n", stderr: "", exitCode: 0, outputs: [] });
});

/** Python source, and the exception that Python 3.11 raises for it, if any. */
const PYTHON_311_CASES = [
  ["type X = int", "SyntaxError"],
  ["def first[T](items: list[T]): pass", "SyntaxError"],
  ["import newer", "SyntaxError"],
  ['f"{ {"a": 1}["a"] }"', "SyntaxError"],
  [`f"{'\\n'.join('ab')}"`, "SyntaxError"],
  ['f"{1 +\n1}"', "SyntaxError"],
  ['f"""{1 # one\n}"""', "SyntaxError"],
  [`f"{f'{"a"}'}"`, "SyntaxError"],
  [`f"\\n \\" {'#'!r:>{3}} {f'{1}'}"; f"""{"a" +\n'b'}"""; f"a \\\nb"`, ""],
  ["from itertools import batched", "ImportError"],
  ["from typing import override", "ImportError"],
  ["from typing import *; from math import *; List, sqrt; sumprod", "NameError"],
  ["from os.path import *; from math import *; join(str(sqrt(4)))", ""],
  ["import copy; copy.replace", "AttributeError"],
  ["import os; os.path.splitroot", "AttributeError"],
  ["import pathlib; pathlib.Path('.').walk()", "AttributeError"],
  ["import pathlib; assert list(pathlib.Path('/skills').rglob('*.py'))[0].with_suffix('').root == '/'", ""],
  ["import sys; assert sys.version_info[:2] == (3, 11)", ""],
  ["assert sum([0.1] * 10) < 1", ""],
  ["import math; math.cbrt(8); math.sumprod = max; math.sumprod(1, 2)", ""],
  ["import asyncio, dataclasses; dataclasses.replace(dataclasses.make_dataclass('A', ['count'])(1), count=2)", ""],
  ["open('none/a', 'w')", "FileNotFoundError"],
];

test("just-bash's Python raises the same errors as Python 3.11", async () => {
  const container = await openInSandbox("just-bash");
  await container.writeFile("sources.json", JSON.stringify(PYTHON_311_CASES.map(([source]) => source)));
  const { stdout, stderr, missingDependency } = await container.run(`PYTHONPATH=/skills/tea python3 - <<'PY'
import json
results = []
for source in json.load(open("sources.json")):
    try:
        exec(source, {})
        results.append([source, ""])
    except Exception as error:
        results.append([source, type(error).__name__])
print(json.dumps(results))
PY`);
  expect(stderr).toBe("");
  expect(missingDependency).toBeUndefined();
  expect(JSON.parse(stdout)).toEqual(PYTHON_311_CASES);
});

test("a script with post-3.11 syntax fails in just-bash", async () => {
  const result = await (await openInSandbox("just-bash")).run("python3 /skills/tea/newer.py");
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("SyntaxError") });
});
