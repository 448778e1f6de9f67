import { expect, test } from "vitest";
import { detectSandbox } from "../../src/sandbox/detect.js";
import { describeEachSandbox, openTestContainer } from "./support.js";

const SCRIPTS = {
  "scripts/main.py": `#!/usr/bin/env python3
import sys
from pathlib import Path
import helper

POEM = """one
 two"""
here = Path(__file__).resolve().parent
print(__name__, here, helper.WORD, repr(POEM), (here.parent / "data.txt").read_text())
print(sys.argv[1:], sys.stdin.read())
`,
  "scripts/helper.py": 'WORD = "thé"\n',
  "scripts/args.py": "#!/usr/bin/python3\nimport os, sys\nprint(*sys.argv[1:], os.environ.get('LEAF'))\n",
  "scripts/run.sh": '#!/bin/bash\nset -euo pipefail\nexport LEAF=$#\n"$(dirname "$0")/args.py" "$@"\n',
  "data.txt": "茶",
};

describeEachSandbox(() => {
  test("runs a script as __main__, with sibling imports, arguments and stdin", async () => {
    const result = await (await openTestContainer(SCRIPTS)).run(
      "printf 'é in' | python /skills/tea/scripts/main.py 'a é' --help",
    );
    expect(result).toMatchObject({
      stdout: "__main__ /skills/tea/scripts thé 'one\\n two' 茶\n['a é', '--help'] é in\n",
      stderr: "",
      exitCode: 0,
    });
  });

  test.each([
    ["cd /skills/tea/scripts; LEAF=green ./args.py é", "é green\n"],
    ['S=/skills/tea/scripts/args.py; false; "$S" $?', "1 None\n"],
    ['env LEAF="it\'s" /skills/tea/scripts/args.py a; echo $LEAF', "a it's\n\n"],
    ["echo a b | xargs timeout 60 /skills/tea/scripts/args.py", "a b None\n"],
    ["/skills/tea/scripts/run.sh 1 2 3 4 5 6 7 8 9 10", "1 2 3 4 5 6 7 8 9 10 10\n"],
    ["cat /skills/tea/data.txt | /skills/tea/scripts/main.py | tail -1", "[] 茶\n"],
    ['f() { echo "$1"; }; F=f; $F a; /bin/echo b; /skills/tea/data.txt; echo $?; ./none; echo $?', "a\nb\n126\n127\n"],
  ])("follows the #! line in `%s`", async (command, stdout) => {
    expect((await (await openTestContainer(SCRIPTS)).run(command)).stdout).toBe(stdout);
  });

  test.each([
    [`python3 -uc 'import sys; print(sys.argv, end="")' é`, "['-c', 'é']", "", 0],
    [`echo '{"a":1}' | python3 -m json.tool --compact`, '{"a":1}\n', "", 0],
    ["python3 - x <<'PY'\nimport sys\nprint('''日\n 本''', sys.argv)\nsys.exit(7)\nPY", "日\n 本 ['-', 'x']\n", "", 7],
    [`python3 -c 'raise SystemExit("no thé")'`, "", "no thé\n", 1],
    ["python3 none.py", "", expect.stringContaining("can't open file '/workspace/none.py'"), 2],
    [
      "python3 -c '1/0'",
      "",
      expect.stringMatching(/^Traceback .*\n {2}File "<string>", line 1, in <module>\n( .*\n)*ZeroDivisionError/),
      1,
    ],
  ])("runs `%s`", async (command, stdout, stderr, exitCode) => {
    expect(await (await openTestContainer()).run(command)).toEqual({ stdout, stderr, exitCode, outputs: [] });
  });

  test("preserves every byte value in files and on stdout", async () => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const container = await openTestContainer({}, [{ name: "in.bin", content: bytes }]);
    const { outputs } = await container.run(`python3 -c '
import os, sys
data = sys.stdin.buffer.read()
left_open = open(os.environ["OUTPUT_DIR"] + "/é.bin", "wb")
left_open.write(data)
sys.stdout.buffer.write(data)' < $INPUT_DIR/in.bin > $OUTPUT_DIR/out.bin`);
    expect(outputs).toEqual([
      { name: "out.bin", content: bytes },
      { name: "é.bin", content: bytes },
    ]);
  });

  test("directory operations use container paths", async () => {
    const result = await (await openTestContainer(SCRIPTS)).run(`python3 - <<'PY'
import glob, os, shutil, tempfile, zoneinfo
with tempfile.TemporaryDirectory() as directory:
    shutil.copytree("/skills/tea", directory + "/a")
    os.rename(directory + "/a", directory + "/b")
    os.replace(directory + "/b/data.txt", directory + "/data.txt")
    print(sorted(os.listdir(directory)), os.listdir(directory + "/b"))
print(os.path.exists(directory), os.getcwd(), glob.glob("/skills/**/*.sh", recursive=True))
PY`);
    expect(result).toMatchObject({
      stderr: "",
      stdout: "['b', 'data.txt'] ['scripts']\nFalse /workspace ['/skills/tea/scripts/run.sh']\n",
    });
  });

  test("runs the Python version that detectSandbox reports", async () => {
    const { stdout } = await (await openTestContainer()).run("python -V");
    expect(stdout).toBe(`Python ${(await detectSandbox(process.env)).pythonVersion}\n`);
  });
});
