import { expect, test } from "vitest";
import { Transcript } from "../../../src/evals/runners/messages-api/transcript.js";
import { Mounts } from "../../../src/evals/trace/disk.js";
import { SkillUse } from "../../../src/evals/trace/skill-use.js";
import { bash, createSkill, gradeObservation } from "../grading/support.js";

const createTextBlock = (text: string) => ({ type: "text", text });
const createCallBlock = (id: string, tool: string, input: object) => ({
  type: "server_tool_use",
  id,
  name: `${tool}_code_execution`,
  input,
});
const createResultBlock = (tool_use_id: string, content: object) => ({
  type: "some_tool_result",
  tool_use_id,
  content,
});

test("calls are paired with results by id across responses, and the answer is the last passage", () => {
  const transcript = Transcript.fromResponses([
    {
      content: [
        { type: "thinking" },
        createTextBlock("I will brew."),
        createCallBlock("a", "bash", { command: "one" }),
        createCallBlock("b", "bash", { command: "two" }),
      ],
    },
    {
      content: [
        createResultBlock("b", { stdout: "2", stderr: "oops", return_code: 1, content: [] }),
        createResultBlock("a", { stdout: "1", stderr: "", return_code: 0, content: [{ file_id: "file_1" }] }),
        createTextBlock("Tea is "),
        createTextBlock("ready."),
      ],
    },
  ]);
  expect(transcript.steps.slice(1, 3)).toEqual([
    { kind: "bash", input: "one", output: "1", exitCode: 0, fileIds: ["file_1"] },
    { kind: "bash", input: "two", output: "2\noops", exitCode: 1, fileIds: [] },
  ]);
  expect(transcript.answer).toBe("Tea is ready.");
});

test.each([
  ["server_tool_use", "shell_v2", {}, "error"],
  ["server_tool_use", "text_editor_code_execution", { command: "run" }, "error"],
  ["future_tool_use", "shell", {}, "error"],
  ["server_tool_use", "web_search", {}, "passed"],
  ["mcp_tool_use", "shell", {}, "passed"],
  ["tool_use", "shell", {}, "passed"],
])("after a %s of %s %j, `triggered: false` and `notRan` are %s", async (type, name, input, status) => {
  const content = [{ type, id: "a", name, input }, createResultBlock("a", {}), createTextBlock("Done.")];
  const { steps, answer } = Transcript.fromResponses([{ content }]);
  const skill = createSkill("tea", { "SKILL.md": "Brew the tea for three minutes.", "scripts/brew.py": "print(1)" });
  const { checks } = await gradeObservation({ triggered: false, notRan: ["scripts/brew.py"] }, { steps, answer }, [
    skill,
  ]);
  expect(checks.map((check) => check.status)).toEqual([status, status]);
});

test("skill use is traced under any skills directory", () => {
  const mounts = new Mounts("/opt/plugin/tools", [createSkill("tea", { "scripts/brew.py": "print(1)" })]);
  const use = SkillUse.fromSteps([bash("python3 /opt/plugin/tools/tea/scripts/brew.py", "1")], mounts, new Map());
  expect(use.skillsTriggered).toEqual(["tea"]);
  expect(use.filesUsed.map((path) => use.toRelativePath(path))).toEqual(["tea/scripts/brew.py"]);
  expect(use.detectStart(use.resolvePath("tea", "scripts/brew.py")).answer).toBe("yes");
});
