import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { CLI_PATH } from "../support/cli.js";
import { createSkillFiles, createSkillMd, createTempDirectory } from "../support/directory.js";
import { requireCapability } from "../support/platform.js";

const PROJECT_FILES = {
  ...createSkillFiles("tea", "teapot", "jam"),
  "skills/odd/SKILL.md": createSkillMd("te$(touch pwned)"),
  "skillkit.config.json": '{ "targets": { "prod": {} } }',
};

const COMPLETION_SCRIPT = `
  skillkit() { "$NODE" "$CLI" "$@"; }
  eval "$(skillkit completion bash)"
  COMP_WORDS=(skillkit "$@"); COMP_CWORD=$#; _skillkit; echo "\${COMPREPLY[*]}"`;

test.each([
  ["pi", "pin pins"],
  ["publish te", "tea teapot"],
  ["publish --pin tea ", "jam tea teapot"],
  ["pin --env staging j", "jam"],
  ["pin tea ", "latest production"],
  ["promote --from p", "production"],
  ["new x --template r", "reference"],
  ["rules reference-c", "reference-case"],
  ["publish --dr", "--dry-run"],
  ["status --target ", "anthropic local prod"],
  ["lint --format s", "sarif"],
  ["lock ", "merge"],
  ["unp", "unpin"],
  ["help --a", "--all"],
])("bash completes `%s`", (line, expected) => {
  requireCapability("a POSIX shell");
  const options = {
    cwd: createTempDirectory(PROJECT_FILES),
    env: { ...process.env, NODE: process.execPath, CLI: CLI_PATH },
    encoding: "utf8",
  };
  expect(execFileSync("bash", ["-c", COMPLETION_SCRIPT, "bash", ...line.split(" ")], options).trim()).toBe(expected);
});
