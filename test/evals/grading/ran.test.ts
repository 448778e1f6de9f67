import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeLine, runLine } from "../../../bench/verdicts-support.mjs";
import { createSkillTracer } from "../../../src/evals/runners/container-record.js";
import { joinOutput } from "../../../src/evals/trace/steps.js";
import { openContainer } from "../../../src/sandbox/container.js";
import { hasBubblewrap } from "../../sandbox/support.js";
import { bash, createSkill, createStep, gradeObservation } from "./support.js";

const BREW = "/skills/tea/scripts/brew.py";
const TEA = createSkill("tea", {
  "SKILL.md": "Run scripts/brew.py.",
  "scripts/brew.py": 'print("The tea is ready")\n',
  "scripts/serve.py": "import brew\n",
  "scripts/pour.mjs": "console.log(1);\n",
});
const gradeRan = async (steps: object[], script = "scripts/brew.py", skills: object[] = [TEA]) =>
  (await gradeObservation({ ran: [script] }, { steps }, skills)).checks[0];

test.each([
  `python3 ${BREW} in.csv > out.txt`,
  "cd /skills/tea/scripts && LANG=C timeout 30 /usr/bin/python3.11 -u brew.py",
  "cd /skills/tea && ./scripts/serve.py; python -m scripts.brew",
  `X=$(uv run python \\\n  ${BREW})`,
  `python3 -W ignore ${BREW}`,
  `uv run --with pandas ${BREW}`,
  'cd /skills/tea && python3 -c "from scripts.brew import f; f()"',
  `python3 - <<EOF\nimport subprocess\nsubprocess.run(['python3', '${BREW}'])\nEOF`,
  "python3 /skills/tea/scripts/serve.py",
  `cp ${BREW} /tmp/mine.py && python3 /tmp/mine.py`,
  `args=(-u ${BREW}); python3 "\${args[@]}"`,
  `python3 ${BREW} & wait`,
  `f() { python3 ${BREW}; }; export -f f; bash -c f`,
  `for n in $(seq 20); do python3 ${BREW} $n || echo failed; done`,
])("%j starts the script", async (command) => {
  expect((await gradeRan([bash(command)])).status).toBe("passed");
});

test.each([
  [`cat ${BREW}`],
  [`true || python3 ${BREW}`],
  [`python3 -m py_compile ${BREW}`],
  [`python3 /tmp/mine.py ${BREW}`],
  [`f() { python3 ${BREW}; }`],
  [`exit 0; python3 ${BREW}`],
  [`cat > notes.md <<'EOF'\npython3 ${BREW}\nEOF`],
  [`cd /nope && python3 ${BREW}`, "bash: line 1: cd: /nope: No such file or directory", 1],
  [`cd /nope && python3 ${BREW}; true`, "bash: line 1: cd: /nope: No such file or directory"],
  [`python3 -Z ${BREW}`, "Unknown option: -Z", 2],
  [
    `python3 - <<E\nimport os\nopen("x")\nos.system("python3 ${BREW}")\nE`,
    'Traceback (most recent call last):\n  File "<stdin>", line 2, in <module>',
    1,
  ],
  [`python2 ${BREW}`, "bash: line 1: python2: command not found", 127],
  [`python3 ${BREW} > /nope/out`, "bash: line 1: /nope/out: No such file or directory", 1],
  ["python3 scripts/brew.py", "python3: can't open file '/workspace/scripts/brew.py': [Errno 2]", 2],
  [`python3 ${BREW}`, `  File "${BREW}", line 1\n    print(\n         ^\nSyntaxError: '(' was never closed`, 1],
])("%j does not start the script", async (command, output = "", exitCode = 0) => {
  expect((await gradeRan([bash(command, output, exitCode)])).status).toBe("failed");
});

test.each([
  [`grep -q a b && python3 ${BREW} >/dev/null; true`, "whether the command reached the script"],
  [`python3 ${BREW} &`, "with no `wait`"],
  ['cd /skills/tea; python3 "$(cat which.txt)"', "is computed"],
  [`timeout 1 bash -c "sleep 5; python3 ${BREW}" || true`, "reached the script"],
  [`strace python3 ${BREW}`, "passed to strace"],
  [`sed s/a/b/ ${BREW} | python3`, "cannot trace"],
  [`python3 -c "exec(open('${BREW}').read())"`, "runs other code dynamically"],
  [`if then python3 ${BREW}`, "could not be parsed"],
  [`${"grep -q a b && ls; ".repeat(12)}python3 ${BREW} && false || true; f() { f; }; f`, "too complex"],
])("%j is an error with a reason", async (command, reason) => {
  expect(await gradeRan([bash(command)])).toMatchObject({ status: "error", actual: expect.stringContaining(reason) });
});

test("a script's message or traceback proves a conditional start, unless a file could have printed it", async () => {
  const command = `grep -q a b && python3 ${BREW}; true`;
  expect((await gradeRan([bash(command, "The tea is ready\n")])).status).toBe("passed");
  expect((await gradeRan([bash(command, `Traceback:\n  File "${BREW}", line 1, in <module>\n`)])).status).toBe(
    "passed",
  );
  expect((await gradeRan([bash(`${command}; cat old.log`, "The tea is ready\n")])).status).toBe("error");
});

test("`ran` passes on a non-zero exit, fails on a file outside the bundle, and is an error on an unexplained result", async () => {
  expect((await gradeRan([bash(`python3 ${BREW}`, "too weak", 1)])).actual).toBe("the command exited with 1");
  expect((await gradeRan([bash("python3 /skills/tea/steep.py")], "steep.py")).actual).toBe("it is not in the bundle");
  expect(
    (await gradeRan([createStep("bash", `python3 ${BREW}`, "", { error: "execution_time_exceeded" })])).status,
  ).toBe("error");
  expect((await gradeRan([bash(`python2 ${BREW}`, "", 127)])).status).toBe("error");
  expect((await gradeRan([bash(`python3 ${BREW} >&5`, "bash: line 1: 5: Bad file descriptor", 1)])).status).toBe(
    "error",
  );
});

test("`ran` is an error if the interpreter is missing from only one of two PATHs", async () => {
  const call = bash(`python3 ${BREW}; PATH=/nope python3 -V`, "bash: line 1: python3: command not found", 127);
  expect((await gradeRan([call])).status).toBe("error");
});

test("Node starts a script that it runs or imports, but not one under --check", async () => {
  const getStatus = async (command: string) => (await gradeRan([bash(command)], "scripts/pour.mjs")).status;
  expect(await getStatus("node /skills/tea/scripts/pour.mjs")).toBe("passed");
  expect(await getStatus(`node -e 'await import("/skills/tea/scripts/pour.mjs")'`)).toBe("passed");
  expect(await getStatus("node --check /skills/tea/scripts/pour.mjs")).toBe("failed");
});

test("files and the working directory persist between calls, and Python cells are traced", async () => {
  const code = "import sys\nsys.path.insert(0, '/skills/tea/scripts')\nimport brew\n";
  const create = createStep("create", "/tmp/job.py", "", { change: { after: code } });
  const edit = createStep("edit", "/tmp/job.py", "", { change: { before: "import brew", after: "pass" } });
  expect((await gradeRan([create])).status).toBe("failed");
  expect((await gradeRan([create, bash("python3 /tmp/job.py")])).status).toBe("passed");
  expect((await gradeRan([create, edit, bash("python3 /tmp/job.py")])).status).toBe("failed");
  expect((await gradeRan([createStep("code", code, "", { exitCode: 0 })])).status).toBe("passed");
  expect((await gradeRan([bash("cd /skills/tea"), bash("python3 scripts/brew.py")])).status).toBe("passed");
});

test("without the version's files, the output shows whether the script exists", async () => {
  const getStatus = async (call: object) => (await gradeRan([call], "scripts/brew.py", [{ name: "tea" }])).status;
  expect(await getStatus(bash(`python3 ${BREW}`))).toBe("passed");
  expect(await getStatus(bash(`python3 ${BREW}`, `python3: can't open file '${BREW}'`, 2))).toBe("failed");
});

const SHELL_TOKENS = [
  ..."'\"\\$(){}[]`<>|&;#\n =*-/.ac",
  ...["<<E", "\nE\n", "sh -c ", "cd ", "cat ", "python3 -c ", "for a in ", "; do ", "; done", "/skills", "f() "],
  ...["while ", "xargs ", "find ", "mkdir -p ", "cp ", "eval ", "printf ", "case ", "node -e ", "import "],
];
/** Syntax with which a command can start a script without naming it, or exceed the tracer's limits. */
const DYNAMIC_SYNTAX = /[$`*[{(]|while|xargs|find|import/;

test("for arbitrary commands, grading terminates and `ran` passes only for a script that was started", async () => {
  const command = fc.string({ unit: fc.constantFrom(...SHELL_TOKENS), maxLength: 20 });
  const sequences = fc.sample(fc.array(command, { maxLength: 3 }), { seed: 1, numRuns: 500 });
  let errorCount = 0;
  for (const commands of sequences) {
    const label = JSON.stringify(commands);
    const steps = [bash("ls /skills"), ...commands.map((input) => bash(input))];
    const { status } = await gradeRan(steps);
    if (status === "error") errorCount += 1;
    expect(DYNAMIC_SYNTAX.test(commands.join()) ? ["failed", "error"] : ["failed"], label).toContain(status);
    // Earlier commands do not hide a real start, and naming the script in a here-document is not a start.
    expect((await gradeRan([...steps, bash(`python3 ${BREW}`)])).status, label).toBe("passed");
    const hereDocument = bash(`cat >/tmp/notes <<'END'\n${commands.join("\n")}\npython3 ${BREW}\nEND`);
    expect((await gradeRan([hereDocument])).status, label).toBe("failed");
  }
  // An undecidable result must be the exception, even with dynamic syntax.
  expect(errorCount).toBeLessThan(sequences.length / 25);
});

test.skipIf(!hasBubblewrap)("inferred starts match the real starts of generated commands in the sandbox", async () => {
  const lines = [];
  for (let seed = 0; seed < 40; seed += 1) {
    const run = await runLine(seed, { openContainer, joinOutput }, process.env);
    lines.push({ command: run.step.input, ...judgeLine(run, { createSkillTracer }) });
  }
  expect(lines.filter(({ falsePasses, falseFailures }) => falsePasses.length + falseFailures.length > 0)).toEqual([]);
  expect(lines.filter(({ unclear }) => unclear.length > 0).length).toBeLessThan(lines.length / 4);
});
