import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram, runProcess, runProcessSync } from "../../src/base/process.js";
import { createTempDirectory } from "../support/directory.js";
import { setMode } from "../support/platform.js";

const runNode = (source: string, options = {}) => runProcess(process.execPath, ["-e", source], options);

test.skipIf(process.platform === "win32")("a program is resolved only from an absolute PATH entry", async () => {
  const files = ["project/tool", "project/bin/tool", "not-executable/tool", "system/tool"];
  const root = createTempDirectory(Object.fromEntries(files.map((path) => [path, `#!/bin/sh\necho ${path}`])));
  for (const path of ["project/tool", "project/bin/tool", "system/tool"]) setMode(join(root, path), 0o755);
  const cwd = join(root, "project");
  const untrusted = { PATH: [".", "", "bin", join(root, "not-executable")].join(delimiter) };
  expect(findProgram("tool", untrusted)).toBeUndefined();
  expect(await runProcess("tool", [], { cwd, env: untrusted })).toMatchObject({ error: { code: "ENOENT" } });
  expect(() => runProcessSync("tool", [], { cwd, env: untrusted })).toThrow("tool is not on the PATH");

  const env = { PATH: untrusted.PATH + delimiter + join(root, "system") };
  expect(String((await runProcess("tool", [], { cwd, env })).stdout)).toBe("system/tool\n");
  expect(runProcessSync("tool", [], { cwd, env })).toBe("system/tool\n");
});

test("runProcess passes input, and returns both streams and the exit code", async () => {
  const result = await runNode("process.stdin.pipe(process.stdout); console.error(1); process.exitCode = 3", {
    input: "thé",
  });
  expect([String(result.stdout), String(result.stderr), result.exitCode]).toEqual(["thé", "1\n", 3]);
});

test("runProcess reports a timeout, unread input and a missing directory without rejecting", async () => {
  expect(await runNode("setInterval(() => {}, 1000)", { timeoutMs: 50 })).toMatchObject({
    exitCode: null,
    timedOut: true,
  });
  expect(await runNode("", { input: "x".repeat(5_000_000) })).toMatchObject({ exitCode: 0 });
  expect(await runNode("", { cwd: join(createTempDirectory(), "missing") })).toMatchObject({
    error: { code: "ENOENT" },
  });
});

test("runProcessSync throws with the status and stderr of a failed program", () => {
  const args = ["-e", "console.error('no tea'); process.exit(3)"];
  expect(() => runProcessSync(process.execPath, args, {})).toThrow("status 3: no tea");
});
