import { expect, test } from "vitest";
import { SkillkitError } from "../../../src/base/error.js";
import { appendMissingDependencyNotice } from "../../../src/targets/local/host/missing-dependency-notice.js";
import { bash, createSkill, createStep, gradeObservation } from "./support.js";

const TEA = [createSkill("tea", { "SKILL.md": "Brew.", "brew.py": "" })];
const VIEW = createStep("view", "/skills/tea/SKILL.md", "Brew.");
const withRunError = (code: string) => ({ error: new SkillkitError(code, code) });
const MISSING_DEPENDENCY = bash(
  "python3 -c 'import pandas'",
  appendMissingDependencyNotice("ImportError", "no pandas"),
  1,
);
const OUTAGE = createStep("bash", "ls", "", { error: "unavailable" });
const ENDED = { responses: [{ stop_reason: "end_turn", usage: {} }] };

const RUN_ERRORS = [
  ["timeout", [], withRunError("timeout")],
  ["cut-off", [], withRunError("cut-off")],
  ["client-tool", [], withRunError("client-tool")],
  ["sandbox-lacks", [MISSING_DEPENDENCY], {}],
  ["tool-unavailable", [OUTAGE], {}],
] as const;

test.each(RUN_ERRORS)("a forbidden trigger is still a failure after a later %s", async (code, steps, overrides) => {
  expect(
    await gradeObservation({ triggered: false, ran: ["brew.py"] }, { steps: [VIEW, ...steps], ...overrides }, TEA),
  ).toMatchObject({
    status: "failed",
    reason: { code },
    checks: expect.arrayContaining([expect.objectContaining({ kind: "triggered", status: "failed" })]),
  });
});

test.each(RUN_ERRORS)("a failure that %s could have caused becomes an error", async (code, steps, overrides) => {
  const expected = { triggered: true, ran: ["brew.py"], text: { contains: ["tea"] }, files: { "a.txt": {} } };
  const { status, reason, checks } = await gradeObservation(expected, { steps: [VIEW, ...steps], ...overrides }, TEA);
  expect([status, reason.code]).toEqual(["error", code]);
  expect(checks.filter((check) => check.status === "failed")).toEqual([]);
});

test("`triggered` is an error for an interrupted run with no trigger", async () => {
  for (const triggered of [true, false])
    expect(
      (await gradeObservation({ triggered }, { steps: [bash("ls")], ...withRunError("timeout") }, TEA)).status,
    ).toBe("error");
});

test("`triggered: true` still fails when a dependency is missing", async () => {
  expect((await gradeObservation({ triggered: true }, { steps: [MISSING_DEPENDENCY] }, TEA)).status).toBe("failed");
});

test("a failed download leaves a text failure, and turns a file failure into an error", async () => {
  const observation = { steps: [VIEW], answer: "coffee", ...ENDED, ...withRunError("connection") };
  expect((await gradeObservation({ text: { contains: ["tea"] } }, observation, TEA)).status).toBe("failed");
  expect((await gradeObservation({ files: { "a.txt": {} } }, observation, TEA)).status).toBe("error");
});

test.each([
  [{ excludes: ["Error"] }, "timeout", "failed"],
  [{ excludes: ["Error"] }, "sandbox-lacks", "error"],
  [{ contains: ["done"] }, "timeout", "error"],
])("a script case with %j and the run error %s", async (text, code, status) => {
  const observation = { steps: [bash("./run", "Error", 137)], answer: "Error", ...withRunError(code) };
  expect((await gradeObservation({ exitCode: 0, text }, observation, TEA, "script")).status).toBe(status);
});
