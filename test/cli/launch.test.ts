import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { createSkillWithBody } from "../../src/lint/examples.js";
import { CLI_PATH, runCli } from "../support/cli.js";
import { createSkillFiles, createTempDirectory } from "../support/directory.js";

test("--help prints the same text as the help command", async () => {
  const cwd = createTempDirectory();
  const { stdout } = await runCli(cwd, "--help");
  expect(stdout).toContain("Examples:");
  expect(stdout).toBe((await runCli(cwd, "help")).stdout);
});

test("lint writes nothing to stderr", async () => {
  expect((await runCli(createTempDirectory(createSkillFiles("tea")), "lint --json")).stderr).toBe("");
});

/** The JSON output is many times larger than a pipe's buffer. */
function spawnLintWithLargeOutput() {
  const links = Array.from({ length: 150 }, (_, i) => `[a](${"leaf".repeat(60)}${i}.md)`).join("\n");
  const files = Array.from({ length: 10 }, (_, i) => [
    `skills/${i}/tea/SKILL.md`,
    createSkillWithBody(links)["SKILL.md"],
  ]);
  return spawn(process.execPath, [CLI_PATH, "lint", "--json"], { cwd: createTempDirectory(Object.fromEntries(files)) });
}

test("lint waits for a slow reader before it exits", async () => {
  const child = spawnLintWithLargeOutput();
  const exited = once(child, "exit");
  await once(child.stdout, "readable");
  await setTimeout(200);
  const { findings } = JSON.parse(await text(child.stdout));
  expect(findings.filter(({ rule }) => rule === "reference-missing")).toHaveLength(1500);
  expect((await exited)[0]).toBe(1);
});

test("lint keeps its exit code when the reader closes the pipe", async () => {
  const child = spawnLintWithLargeOutput();
  child.stdout.destroy();
  const [[code], stderr] = await Promise.all([once(child, "exit"), text(child.stderr)]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: "" });
});
