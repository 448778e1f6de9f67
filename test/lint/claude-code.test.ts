import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { runCliJson } from "../support/cli.js";
import { createTempDirectory, type FileTree } from "../support/directory.js";
import { summarizeFindings } from "./support.js";

const formatCodeBlock = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;

test.each([
  ["It costs $2/month.", true],
  [formatCodeBlock("sql", "select * from tea where id = $1"), true],
  [formatCodeBlock("bash", 'brew() {\n  echo "$1"\n}'), true],
  ["Write `` !`git status` `` to insert it.", true],
  [formatCodeBlock("markdown", "Status: !`git status`"), true],
  ["It costs $1.50, $1,000, $2k or \\$1/month.", false],
  [formatCodeBlock("bash", "#!/bin/sh\nawk '{ print $1 }'"), false],
  [`Brew $0.\n\n${formatCodeBlock("bash", "gh issue view $1")}`, false],
  ["Status: !`git status`", false],
  [formatCodeBlock("", "!`git diff`"), false],
  ["Use `!` or `a !` and `b`.", false],
])("substitution-unintended reports %j: %s", async (body, isReplaced) => {
  const expected = isReplaced ? ["warning substitution-unintended"] : [];
  expect(await summarizeFindings(createSkillWithBody(body), { surface: "claude-code" })).toEqual(expected);
});

function createSkills(dir: string, skillCount: number, description: string, extraFields = ""): FileTree {
  const names = Array.from({ length: skillCount }, (_, i) => `tea-${String(i).padStart(3, "0")}`);
  const formatSkillFile = (name: string) => `---\nname: ${name}\ndescription: ${description}\n${extraFields}---\n`;
  return Object.fromEntries(names.map((name) => [`${dir}/${name}/SKILL.md`, formatSkillFile(name)]));
}

const createPlugin = (name: string, skillCount: number) => ({
  ...createSkills(`${name}/skills`, skillCount, "x".repeat(500)),
  [`${name}/.claude-plugin/plugin.json`]: "{}",
});

// Observed: Claude Code listed every description of 210 such skills, and dropped one of 212.
test.each([
  ["210 skills", createSkills("skills", 210, "x".repeat(100)), 0],
  ["212 skills", createSkills("skills", 212, "x".repeat(100)), 1],
  ["30 Chinese descriptions", createSkills("skills", 30, "茶".repeat(500)), 1],
  ["unlisted skills", createSkills("skills", 60, "x".repeat(500), "disable-model-invocation: true\n"), 0],
  [
    "a separate budget for each plugin",
    { ...createPlugin("pot", 30), ...createPlugin("cup", 30), ...createPlugin("urn", 50) },
    1,
  ],
])("description-budget with %s", async (_, tree, expected) => {
  const { findings } = await runCliJson(createTempDirectory(tree), "lint --surface claude-code");
  expect(findings.filter(({ rule }) => rule === "description-budget")).toHaveLength(expected);
});
