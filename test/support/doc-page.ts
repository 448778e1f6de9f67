import { spawnSync } from "node:child_process";
import { expect } from "vitest";
import { CLI_PATH } from "./cli.js";
import { createTempDirectory, readText } from "./directory.js";
import { requireCapability } from "./platform.js";

/** Returns the lines of the `language` code blocks of the Markdown file `page`. */
export const readCodeBlockLines = (page: string, language: string) =>
  [...readText(".", page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)\n\`\`\``, "gms"))].flatMap(([, code]) =>
    code.split("\n"),
  );

/**
 * Runs the `sh` blocks of `page` in `cwd`, and asserts that they print the lines of its `text` blocks, in order.
 * Commands that need the Claude API belong in `bash` blocks, which are not run.
 */
export function runPageCommands(page: string, cwd = createTempDirectory()): void {
  requireCapability("a POSIX shell");
  const commands = readCodeBlockLines(page, "sh").map((line) =>
    line.replace(/^(.*?) +# exits 1$/, "code=0; $1 || code=$?; test $code = 1"),
  );
  const script = ["set -e", "exec 2>&1", 'skillkit() { "$NODE" "$CLI" "$@"; }', ...commands].join("\n");
  const env = { ...process.env, NODE: process.execPath, CLI: CLI_PATH };
  const { status, stdout } = spawnSync("sh", ["-c", script], { cwd, env, encoding: "utf8" });
  expect(status, stdout).toBe(0);
  let remainingOutput = stdout;
  for (const line of readCodeBlockLines(page, "text")) {
    expect(remainingOutput).toContain(line);
    remainingOutput = remainingOutput.slice(remainingOutput.indexOf(line));
  }
}
