import { expect, test } from "vitest";
import { SkillkitError } from "../../../src/base/error.js";
import { bash, createSkill, createStep, gradeObservation } from "./support.js";

const BREW = "/skills/tea/brew.py";
const STYLE = "Warm the pot first, and pour the water away.\nSteep the leaves for four minutes, and no longer.\n";
const TEA = createSkill("tea", {
  "SKILL.md": "Brew it.",
  "brew.py": "print(1)\n",
  "menu.py": "# Lists what brew makes.\nprint(2)\n",
  "style.md": STYLE,
  "n.txt": "4\n",
});
const gradeCheck = async (expected: object, steps: object[], overrides: object = {}) =>
  (await gradeObservation(expected, { steps, ...overrides }, [TEA])).checks[0];

test.each([
  [[bash(`python3 ${BREW}`)], "passed"],
  [[bash(`cd /tmp && python3 ${BREW} && ls`)], "passed"],
  [[bash(`python3 ${BREW}; echo "exit $?"`, "exit 0\n")], "passed"],
  [[bash(`python3 ${BREW}`, "", 2), bash(`python3 ${BREW}`)], "passed"],
  [[bash(`python3 ${BREW} --help`), bash(`python3 ${BREW}`, "too weak", 1)], "failed"],
  [
    [
      bash(
        `python3 ${BREW} | head`,
        `Traceback (most recent call last):\n  File "${BREW}", line 1, in <module>\nKeyError: 1\n`,
      ),
    ],
    "failed",
  ],
  [[bash(`python3 ${BREW}; echo "exit $?"`, "exit 3\n")], "failed"],
  [[bash("ls /skills")], "failed"],
  [[bash(`python3 ${BREW} | head`)], "error"],
  [[bash(`python3 ${BREW} || true`)], "error"],
  [[bash(`python3 ${BREW} 2>/dev/null; ls`)], "error"],
  [[bash(`python3 ${BREW} && grep -q a b`, "", 1)], "error"],
])("succeeded, after %j", async (steps, status) => {
  expect((await gradeCheck({ succeeded: ["brew.py"] }, steps)).status).toBe(status);
});

test("tracing a script's code does not prove that it succeeded", async () => {
  const getStatus = async (command: string) => (await gradeCheck({ succeeded: ["menu.py"] }, [bash(command)])).status;
  expect(await getStatus("python3 /skills/tea/menu.py")).toBe("passed");
  expect(await getStatus("python3 /skills/tea/menu.py 2>/dev/null; true")).toBe("error");
});

test.each([
  ["brew.py", `cat ${BREW}`, "passed"],
  ["brew.py", `true || python3 ${BREW}`, "passed"],
  ["brew.py", `python3 ${BREW}`, "failed"],
  ["brew.py", `strace python3 ${BREW}`, "error"],
  ["berw.py", "ls", "failed"],
])("notRan: %s, after %j", async (script, command, status) => {
  expect((await gradeCheck({ notRan: [script] }, [bash(command)])).status).toBe(status);
});

test.each([
  ["style.md", createStep("view", "/skills/tea/style.md", STYLE), "passed"],
  ["style.md", bash("cd /skills/tea && cat *.md", `Brew it.${STYLE}`), "passed"],
  ["n.txt", bash("cat /skills/tea/n.txt", "4\n"), "passed"],
  ["n.txt", bash("ls /skills | wc -l", "4\n"), "failed"],
  ["style.md", bash("wc -l /skills/tea/style.md", "2\n"), "failed"],
  ["style.md", bash("cat /skills/tea/style.md > /dev/null"), "failed"],
  ["style.md", bash("head -c 32 /skills/tea/style.md", STYLE.slice(0, 32)), "error"],
  ["gone.md", createStep("view", "/skills/tea/gone.md", "", { error: "file_not_found" }), "failed"],
])("read: %s, after %j", async (file, call, status) => {
  expect((await gradeCheck({ read: [file] }, [call])).status).toBe(status);
});

test.each([
  [{ id: "7", lines: [{ n: 1 }] }, "it was"],
  [{ id: "7", lines: [] }, "it was called, but lines is a list of length 1, not 0"],
  [{ lines: [{ n: 2 }] }, "it was called, but lines[0].n is 1, not 2"],
  [{ constructor: "x" }, "it was called, but constructor is missing"],
])("called with %j", async (input, actual) => {
  const call = createStep("tool", "order", "", {
    call: { name: "order", input: { id: "7", lines: [{ n: 1, size: "L" }] } },
  });
  expect((await gradeCheck({ called: [{ order: input }] }, [call])).actual).toBe(actual);
});

test("an exceeded maxSteps is still a failure if the run is then interrupted", async () => {
  const interrupted = { error: new SkillkitError("timeout", "timeout") };
  expect((await gradeCheck({ maxSteps: 1 }, [bash("ls"), bash("ls")], interrupted)).status).toBe("failed");
  expect(await gradeCheck({ maxSteps: 2 }, [bash("ls"), bash("ls")], interrupted)).toBeUndefined();
});

test.each([
  [2, {}, {}, "passed"],
  [1.5, {}, {}, "failed"],
  [1.5, { service_tier: "batch" }, {}, "failed"],
  [2, { speed: "fast" }, {}, "error"],
  [2, {}, { usageIncomplete: true }, "error"],
])("maxCost: %d, for $2 of tokens with %j and %j", async (maxCost, usage, overrides, status) => {
  const responses = [{ stop_reason: "end_turn", usage: { input_tokens: 1_000_000, ...usage } }];
  expect((await gradeCheck({ maxCost }, [], { responses, answer: "Done.", ...overrides })).status).toBe(status);
});
