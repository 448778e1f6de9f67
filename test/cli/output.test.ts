import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatHint } from "../../src/base/hint.js";
import { COMMAND_NAMES, loadCommand } from "../../src/cli/catalog.js";
import { CLI_PATH, runCli } from "../support/cli.js";
import { createSkillMd, createTempDirectory } from "../support/directory.js";
import { requireCapability } from "../support/platform.js";
import { createProjectWithApi } from "../support/project.js";

/** Runs `line` in bash, with `skillkit` replaced by the built CLI. */
const runShell = (cwd: string, line: string) =>
  spawnSync("bash", ["-c", line.replace("skillkit", `"${process.execPath}" "${CLI_PATH}"`)], { cwd, encoding: "utf8" });

test.each([
  ["full disk", "skillkit pack --inline >/dev/full", "the disk is full"],
  ["partial write", "trap '' XFSZ; ulimit -f 1; skillkit pack --inline >prompt.txt", "EFBIG"],
  ["full disk with --help", "skillkit --help >/dev/full", "the disk is full"],
])("a failed write to stdout is an error: %s", (_, line, cause) => {
  requireCapability("a POSIX shell");
  if (line.includes("/dev/full")) requireCapability("/dev/full");
  const { status, stderr } = runShell(
    createTempDirectory({ "skills/tea/SKILL.md": createSkillMd("tea", "Steep. ".repeat(500)) }),
    line,
  );
  expect(stderr).toMatch(new RegExp(`^error\\[system\\]: the output is incomplete: .*${cause}`));
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(status).toBe(2);
});

/** Returns the output lines that a GitHub or Azure runner would execute as commands. */
const findRunnerCommands = ({ stdout, stderr }) =>
  `${stdout}\n${stderr}`.split("\n").filter((line) => /^\s*::\w+.*::|##(vso)?\[/.test(line));

test("a file name or a skill's text cannot inject a CI runner command", async () => {
  const cwd = createTempDirectory({
    "skills/tea/SKILL.md": createSkillMd("tea", "[a](gone.md) ##[error]planted"),
    "skills/tea/a\n::error::planted.md": "Tea",
  });
  for (const line of ["lint", "lint --format concise", "lint --json", "pack --list", "publish --target local"]) {
    const output = await runCli(cwd, line);
    expect(output.stdout, line).toContain("planted");
    expect(findRunnerCommands(output), line).toEqual([]);
  }
  const annotations = findRunnerCommands(await runCli(cwd, "lint --format github"));
  expect(annotations.length).toBeGreaterThan(0);
  expect(annotations.filter((line) => !/^::\w+ file=skills/.test(line))).toEqual([]);
});

test("an API error message or a script's output cannot inject a CI runner command", async () => {
  const cases = [{ name: "prints", run: "printf 'a\\n::error::planted\\n'; false" }];
  const p = await createProjectWithApi(["tea"], { "skills/tea/evals/cases.yaml": JSON.stringify({ cases }) });
  const error = { type: "invalid_request_error", message: "no\n::error::planted" };
  p.api.intercept = () => Response.json({ type: "error", error }, { status: 400 });
  const rejectedPublish = await p.run("publish");
  expect(rejectedPublish.stderr).toContain("no\\n::error::planted");
  const failedTest = await p.run("test");
  expect(failedTest.stdout).toContain("planted");
  expect([rejectedPublish, failedTest].flatMap(findRunnerCommands)).toEqual([]);
});

test("SARIF and GitHub annotations use paths relative to the repository root", async () => {
  const gitRoot = createTempDirectory({
    ".git/HEAD": "",
    "team/skillkit.config.json": "{}",
    "team/skills/tea/SKILL.md": createSkillMd("tea", "[a](a.md)"),
  });
  const [{ locations }] = JSON.parse((await runCli(join(gitRoot, "team"), "lint --format sarif")).stdout).runs[0]
    .results;
  expect(locations[0].physicalLocation.artifactLocation.uri).toBe("team/skills/tea/SKILL.md");
  expect((await runCli(join(gitRoot, "team"), "lint --format github")).stdout).toContain(
    "file=team/skills/tea/SKILL.md,",
  );
});

test("a hint adds --target to exactly the commands that accept it, and shell-quotes arguments", async () => {
  for (const command of COMMAND_NAMES) {
    const takesTarget = (await loadCommand(command)).options?.some(({ long }) => long === "--target") ?? false;
    expect(formatHint({ command, args: [] }, "prod").includes("--target prod"), command).toBe(takesTarget);
  }
  expect(formatHint({ command: "pin", args: ["a b;'c", "<version>"] })).toBe("`skillkit pin 'a b;'\\''c' <version>`");
});
