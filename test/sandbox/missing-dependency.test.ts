import { afterEach, describe, expect, test, vi } from "vitest";
import { STUBS_DIR } from "../../src/sandbox/layout.js";
import { describeEachSandbox, isSetUp, openTestContainer } from "./support.js";

// Removes site-packages from sys.path, so that these scripts find no libraries on any machine.
const HIDE_SITE_PACKAGES = "import sys; sys.path[:] = [p for p in sys.path if not p.endswith('-packages')]\n";
const SCRIPTS = {
  "dies.py": `${HIDE_SITE_PACKAGES}import pandas`,
  "quits.py": `${HIDE_SITE_PACKAGES}try:\n  import docx\nexcept ImportError:\n  sys.exit("install it")`,
  "wraps.py": `${HIDE_SITE_PACKAGES}sys.excepthook = lambda *a: 0\ntry:\n  import openpyxl\nexcept ImportError:\n  raise OSError("no")`,
  "survives.py": `${HIDE_SITE_PACKAGES}import traceback\ntry:\n  import pandas\nexcept ImportError:\n  traceback.print_exc()`,
};

async function runInSkillDirectory(command: string) {
  return (await openTestContainer(SCRIPTS)).run(`cd /skills/tea; ${command}`);
}

describeEachSandbox((kind) => {
  const testOnLinux = test.runIf(kind !== "just-bash");

  test("reports a missing library that the API's container has, and the command that installs it", async () => {
    const { missingDependency } = await runInSkillDirectory("python3 -S -c 'from sklearn.svm import SVC' 2>&1");
    expect(missingDependency).toContain(`sklearn, which the API's container has and the local ${kind} sandbox lacks`);
    expect(missingDependency).toContain("run `skillkit sandbox setup`");
  });

  test("reports a missing program, and whether setup provides it", async () => {
    expect((await runInSkillDirectory("PATH=/none; unrar x a.rar; true")).missingDependency).toMatch(
      /the program unrar.*: run `skillkit sandbox/,
    );
    expect((await runInSkillDirectory("PATH=/none; soffice")).missingDependency).toContain(
      "`skillkit sandbox setup` does not provide it",
    );
  });

  test.each([
    ["python3 dies.py 2>/dev/null | head -5", "pandas"],
    ["PYTHONPATH=. python quits.py >/dev/null 2>&1 || true", "docx"],
  ])("detects the missing module that `%s` hides", async (command, module) => {
    expect(await runInSkillDirectory(command)).toMatchObject({
      exitCode: 0,
      stderr: "",
      missingDependency: expect.stringContaining(module),
    });
  });

  testOnLinux.each([
    ["python3 dies.py 2>&1 | head -1", "pandas"],
    ['echo "$(/usr/bin/env python3 wraps.py)"', "openpyxl"],
    ["sh -c 'python3 dies.py 2>&-; true'", "pandas"],
  ])("detects the missing module that `%s` hides", async (command, module) => {
    expect(await runInSkillDirectory(command)).toMatchObject({
      exitCode: 0,
      missingDependency: expect.stringContaining(module),
    });
  });

  test.each(["soffice 2>/dev/null || true", "timeout 9 soffice 2>&1 | wc -l"])(
    "detects the missing program that `%s` hides",
    async (command) => {
      // Leave only the stubs on the PATH, in case this machine has the program.
      const isolatedCommand =
        kind === "just-bash" ? command : command.replace("soffice", `env PATH=${STUBS_DIR} soffice`);
      expect(await runInSkillDirectory(isolatedCommand)).toMatchObject({
        exitCode: 0,
        missingDependency: expect.stringContaining("the program soffice"),
      });
    },
  );

  test.runIf(isSetUp)("detects a missing Node package", async () => {
    const { missingDependency } = await runInSkillDirectory(
      `NODE_PATH= node --input-type=module -e 'import "pptxgenjs"' 2>/dev/null; true`,
    );
    expect(missingDependency).toContain("the Node package pptxgenjs");
  });

  test("does not carry a missing dependency over to the next command", async () => {
    const container = await openTestContainer();
    expect((await container.run(`${STUBS_DIR}/unrar`)).missingDependency).toContain("unrar");
    expect(await container.run("false")).not.toHaveProperty("missingDependency");
  });

  test.each([
    "python3 -S -c 'import torch'",
    `python3 -c 'open("node")'`,
    "python3 -c 'import json.nothing'",
    "python3 -c 'import winreg'",
    "no-such-program",
    "python3 survives.py; echo 'bash: node: command not found'",
  ])("reports no missing dependency for `%s`", async (command) => {
    const result = await runInSkillDirectory(command);
    expect(result.stderr).not.toBe("");
    expect(result).not.toHaveProperty("missingDependency");
  });
});

describe.skipIf(isSetUp)("features that are missing only in just-bash", () => {
  afterEach(() => void vi.unstubAllEnvs());

  test.each([
    ["./tool.js", "the program node"],
    ["python3 -c 'import sqlite3'", "the Python module sqlite3"],
    [`python3 -c 'import subprocess; subprocess.run("ls")'`, "subprocesses"],
    [`python3 -c 'import os; os.system("ls")'`, "subprocesses"],
    ["python3 -c 'import threading; threading.Thread().start()'", "threads"],
    [`python3 -c 'import zoneinfo; zoneinfo.ZoneInfo("Europe/Paris")'`, "time zone"],
    [`python3 -c 'open("big").read()'`, "over 8 MiB"],
    [`python3 -c 'open("out", "wb").write(bytes(9_000_000))'`, "over 8 MiB"],
  ])("`%s`", async (command, feature) => {
    vi.stubEnv("SKILLKIT_SANDBOX", "just-bash");
    const container = await openTestContainer({ "tool.js": "#!/usr/bin/env node\nconsole.log(1);\n" });
    await container.writeFile("big", Buffer.alloc(9_000_000));
    const { missingDependency } = await container.run(`ln -s /skills/tea/tool.js tool.js; ${command}`);
    expect(missingDependency).toContain(feature);
    expect(missingDependency).toContain("skillkit sandbox setup");
  });
});
