import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { detectSandbox } from "../../src/sandbox/detect.js";
import { createTempDirectory, writeTree } from "../support/directory.js";
import { setMode } from "../support/platform.js";
import { hasBubblewrap, openTestContainer } from "./support.js";

/** Creates a venv in `dir` that contains the module `leaf`. */
function createVenv(dir: string, ...options: string[]): string {
  execFileSync("python3", ["-m", "venv", "--without-pip", ...options, dir]);
  const [libraryName = ""] = readdirSync(join(dir, "lib")).filter((name) => name.startsWith("python"));
  writeTree(dir, { [`lib/${libraryName}/site-packages/leaf.py`]: "" });
  return dir;
}

describe.runIf(hasBubblewrap)("SKILLKIT_PYTHON", () => {
  // The default TMPDIR of the tests can be in /dev/shm, which is writable in the sandbox.
  beforeEach(() => void vi.stubEnv("TMPDIR", "/tmp"));
  afterEach(() => void vi.unstubAllEnvs());

  test.each([
    ["a venv", "", []],
    ["its interpreter", "bin/python", []],
    ["a venv of copies", "", ["--copies"]],
  ])("accepts %s, and exposes no other file of the project that contains it", async (_, path, options) => {
    const project = createVenv(
      createTempDirectory({ ".env": "secret", "bin/deploy": "secret", "lib/keys.txt": "secret" }),
      ...options,
    );
    vi.stubEnv("SKILLKIT_PYTHON", join(project, path));
    const container = await openTestContainer({
      "a.py": "#!/usr/bin/env python3\nimport leaf, ssl, sys; print(sys.prefix)",
    });
    const { stdout } = await container.run(
      `/skills/tea/a.py; PYTHONPATH=/none python /skills/tea/a.py; cd ${project}; cat .env bin/deploy lib/keys.txt
       touch new lib/python*/site-packages/leaf.py 2>&1 | grep -c Read-only; python3 -V`,
    );
    expect(stdout).toBe(`${project}\n${project}\n2\nPython ${container.sandbox.python}\n`);
  });

  test("a command cannot replace a parent directory of the environment with a symlink", async () => {
    const project = createTempDirectory();
    vi.stubEnv("SKILLKIT_PYTHON", createVenv(join(project, "a/venv")));
    const container = await openTestContainer();
    expect((await container.run(`mv ${project} /tmp/moved || mv ${project}/a /tmp/moved`)).exitCode).not.toBe(0);
    expect((await container.run("python3 -c 'import leaf'")).exitCode).toBe(0);
  });

  test("the help for a missing module mentions SKILLKIT_PYTHON", async () => {
    vi.stubEnv("SKILLKIT_PYTHON", createVenv(createTempDirectory()));
    const { missingDependency } = await (await openTestContainer()).run("python3 -c 'import pandas'");
    expect(missingDependency).toMatch(/SKILLKIT_PYTHON.*`skillkit sandbox setup`/);
  });

  test("an invalid value is an error, with no fallback to another Python", async () => {
    const dir = createTempDirectory({ "text.txt": "", silent: "#!/bin/sh\n" });
    setMode(join(dir, "silent"), 0o755);
    const condaPrefix = createVenv(createTempDirectory());
    mkdirSync(join(condaPrefix, "conda-meta"));
    const validPython = "/usr/bin/python3";
    const cases: [string, string, object?][] = [
      [join(dir, "none"), "does not exist"],
      [dir, "has no bin/python"],
      [join(dir, "text.txt"), "is not a working Python 3"],
      [join(dir, "silent"), "is not a working Python 3"],
      [".venv", "neither an absolute path nor on the PATH"],
      [condaPrefix, "with your own files", { HOME: join(condaPrefix, "share/me"), PATH: process.env.PATH }],
      [validPython, "SKILLKIT_SANDBOX is just-bash", { SKILLKIT_SANDBOX: "just-bash" }],
      [validPython, "bubblewrap is not installed", { PATH: dir }],
    ];
    for (const [SKILLKIT_PYTHON, message, extraEnv] of cases) {
      await expect(detectSandbox({ ...process.env, SKILLKIT_PYTHON, ...extraEnv })).rejects.toThrow(message);
    }
  });

  test.runIf(existsSync("/usr/bin/python3"))("accepts the name of an interpreter on the PATH", async () => {
    const PATH = `/usr/bin:${process.env.PATH}`;
    expect((await detectSandbox({ PATH, SKILLKIT_PYTHON: "python3" })).pythonSource).toBe("SKILLKIT_PYTHON");
  });
});
