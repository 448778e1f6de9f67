import { expect, test } from "vitest";
import { runDoctor } from "../../src/operations/doctor.js";
import { createSkillFiles, createSkillMd, createTempDirectory, writeTree } from "../support/directory.js";
import { createProjectWithApi, createTestProject, LOCKFILE } from "../support/project.js";
import { API_KEY, startWorkspace } from "../support/server.js";
import { createKeylessProject, createShipConfig, SHIP_CLAUDE_CODE } from "../support/ship.js";

const indexChecksByName = ({ checks }) => Object.fromEntries(checks.map((check) => [check.check, check]));

test("doctor prints the credential source and the workspace, and never the key", async () => {
  const testProject = await createProjectWithApi();
  await testProject.runOk("publish");
  const { stdout, code } = await testProject.run("doctor");
  expect(stdout).toMatch(
    /ok +credentials +from the variable ANTHROPIC_API_KEY\nok +workspace +wrkspc_01, with 1 skill\n/,
  );
  expect([code, stdout.includes(API_KEY), stdout.includes("[ANTHROPIC_API_KEY]")]).toEqual([0, false, false]);

  const wrongWorkspace = await testProject.runJson("doctor", (await startWorkspace({ idMark: "02" })).env);
  expect([wrongWorkspace.code, indexChecksByName(wrongWorkspace).workspace]).toMatchObject([
    1,
    { status: "problem", help: expect.stringContaining("credential") },
  ]);
  expect(indexChecksByName(await testProject.runJson("doctor", { ANTHROPIC_API_KEY: "wrong" })).workspace.status).toBe(
    "problem",
  );
  expect(
    indexChecksByName(await testProject.runOk("doctor --offline", { ANTHROPIC_API_KEY: "wrong" })).workspace.status,
  ).toBe("skipped");
});

test("a new project without credentials passes with a warning, and no file is written", async () => {
  const testProject = createTestProject(createTempDirectory(createSkillFiles("tea")), {});
  expect(indexChecksByName(await testProject.runOk("doctor")).target).toMatchObject({
    status: "warning",
    help: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
  expect(testProject.listFiles()).toEqual(["skills", "skills/tea", "skills/tea/SKILL.md"]);
});

test("doctor reports where skills ship, and whether a project with plugins has an Admin key", async () => {
  const testProject = createKeylessProject({}, { plugins: { ops: { skills: ["pr"], description: "Pull requests." } } });
  const { ship, organisation } = indexChecksByName(await testProject.runOk("doctor"));
  expect([ship.message, organisation.message]).toEqual(["1 to claude-code", expect.stringContaining("is not set")]);
  const { stdout } = await testProject.run("doctor", { SKILLKIT_ADMIN_KEY: "tea-key" });
  expect([stdout.includes("SKILLKIT_ADMIN_KEY is set"), stdout.includes("tea-key")]).toEqual([true, false]);
  writeTree(testProject.dir, createShipConfig({ "*": SHIP_CLAUDE_CODE, rp: SHIP_CLAUDE_CODE }));
  expect(indexChecksByName(await testProject.runJson("doctor")).ship.status).toBe("problem");
});

test("doctor lists script dependencies missing from the sandbox separately from those missing from the API", async () => {
  const cwd = createTempDirectory({
    ...createSkillFiles("jam", "tea"),
    "skills/tea/brew.py":
      "import csv, pandas, helper, torch\nfrom . import x\ntry:\n  import docx, yaml\nexcept ImportError:\n  pass",
    "skills/tea/lib/helper.py": 'import sqlite3\n"""\nimport scipy\n"""',
    "skills/tea/examples/sample.py": "import sympy, flask",
    "skills/tea/scripts/fill_template.py": "import jinja2",
    "skills/tea/SKILL.md": createSkillMd("tea", "Run `python scripts/fill_template.py`."),
    "skills/jam/boil.py": "from pandas import DataFrame",
    "skills/jam/jar.mjs": 'import "node:fs"; import "./lid.js"; import "pptxgenjs"; import "@jar/lid/x";',
    "skills/jam/seal.sh": "ls | bc; rg x; curl x",
  });
  const processEnv = { ...process.env, SKILLKIT_SANDBOX: "just-bash" };
  const result = await runDoctor({ cwd, processEnv }, { offline: true });
  const { libraries, imports } = indexChecksByName(result);
  expect(libraries.missing.map(({ name }) => name)).toEqual(["bc", "docx", "node", "pandas", "pptxgenjs", "sqlite3"]);
  expect(libraries.message).toContain("pandas (jam, tea)");
  expect(libraries.help).toMatch(/^run `skillkit sandbox setup`; for pptxgenjs: /);
  expect([result.ok, imports.missing]).toEqual([
    true,
    [
      { name: "@jar/lid", skills: ["jam"] },
      { name: "jinja2", skills: ["tea"] },
      { name: "torch", skills: ["tea"] },
    ],
  ]);
});

test("every failed check is reported, each with help", async () => {
  const testProject = createTestProject(
    createTempDirectory({
      [LOCKFILE]: "<<<<<<< HEAD\n",
      "skillkit.config.json": '{ "targets": { "prod": { "profile": "live" } } }',
    }),
    {},
  );
  const listFailedChecks = async (args: string) =>
    (await testProject.runJson(args, { SKILLKIT_SANDBOX: "none" })).checks
      .filter(({ status, help }) => status === "problem" && help)
      .map(({ check }) => check);
  expect(await listFailedChecks("doctor")).toEqual(["lockfile", "credentials", "sandbox"]);
  expect(await listFailedChecks("doctor --target prod")).toEqual(["credentials", "sandbox"]);
  writeTree(testProject.dir, { "skillkit.config.json": "{" });
  expect(await listFailedChecks("doctor")).toEqual(["project", "sandbox"]);
});
