import { cpSync, existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installSkills } from "../../src/operations/install.js";
import { publishSkills } from "../../src/operations/publish.js";
import { createSkillMd, createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import { getMode, setMode } from "../support/platform.js";
import { createProjectWithApi, createTestProject, LOCKFILE } from "../support/project.js";

const RECORD_PATH = ".claude/skills/.skillkit-installed.json";
const INSTALLED_TEA = ".claude/skills/tea/SKILL.md";

test("install writes the pinned files instead of the working tree's, and updates them when the pins move", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"], {
    "skills/tea/run.sh": "#!/bin/sh\n",
    ".claude/skills/own/SKILL.md": createSkillMd("own"),
  });
  await testProject.runOk("publish --pin");
  await testProject.runOk("install --dry-run");
  expect(existsSync(join(testProject.dir, INSTALLED_TEA))).toBe(false);
  testProject.editSkill("tea", "Unreleased.");
  await testProject.runOk("install");
  expect([
    readText(testProject.dir, INSTALLED_TEA),
    getMode(join(testProject.dir, ".claude/skills/tea/run.sh")) & 0o100,
  ]).toEqual([createSkillMd("tea"), 0o100]);

  // Another clone moves the pins, so the installed copies here are outdated.
  const otherClone = createTestProject(createTempDirectory(), testProject.api.env);
  cpSync(testProject.dir, otherClone.dir, { recursive: true });
  await otherClone.runOk("publish tea --pin");
  await otherClone.runOk("unpin jam");
  writeTree(testProject.dir, {
    [LOCKFILE]: readText(otherClone.dir, LOCKFILE),
    ".claude/skills/tea/__pycache__/a.pyc": "",
  });
  const envWithoutKey = { ANTHROPIC_API_KEY: undefined };
  expect((await testProject.runOk("install", envWithoutKey)).results).toMatchObject([
    { skill: "tea", action: "installed", version: { number: 2 } },
    { skill: "jam", action: "removed" },
  ]);
  expect((await testProject.runOk("install", envWithoutKey)).results).toMatchObject([{ action: "unchanged" }]);
  expect(testProject.listFiles(".claude/skills")).toEqual([
    ".skillkit-installed.json",
    "own",
    "own/SKILL.md",
    "tea",
    "tea/SKILL.md",
    "tea/run.sh",
  ]);
  expect((await testProject.runOk("pack --list .")).skills.map(({ name }) => name)).toEqual(["own", "jam", "tea"]);
});

test("unpinning the last skill removes its copy, and install rejects a misspelt environment or the wrong target", async () => {
  const testProject = await createProjectWithApi(["tea"]);
  await testProject.runOk("publish --pin");
  await testProject.runOk("install");
  await testProject.runOk("unpin tea");
  for (const wrongFlag of ["--env prodution", "--target local"]) {
    expect((await testProject.runJson(`install ${wrongFlag}`)).error.code).toBe("not-pinned");
  }
  expect(testProject.listFiles(".claude/skills")).toEqual([".skillkit-installed.json"]);
  expect((await testProject.runOk("install")).results).toEqual([]);
});

test("install never overwrites an unmanaged directory, and overwrites an edited copy only with --force", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"], { [INSTALLED_TEA]: "Someone's own." });
  await testProject.runOk("publish --pin");
  expect((await testProject.runJson("install --force")).error.code).toBe("install-blocked");
  expect([readText(testProject.dir, INSTALLED_TEA), existsSync(join(testProject.dir, ".claude/skills/jam"))]).toEqual([
    "Someone's own.",
    false,
  ]);

  await testProject.runOk("install --to out");
  writeTree(testProject.dir, { "out/tea/.vscode/settings.json": "Mine." });
  expect((await testProject.runJson("install --to out")).error.code).toBe("local-changes");
  await testProject.runOk("install --to out --force");
  expect(readText(testProject.dir, "out/tea/SKILL.md")).toBe(createSkillMd("tea"));
});

test("a link and a copy replace each other without modifying the source directory", async () => {
  const testProject = await createProjectWithApi();
  await testProject.runOk("publish --pin");
  await testProject.runOk("install");
  await testProject.runOk("install --link");
  expect(realpathSync(join(testProject.dir, ".claude/skills/tea"))).toBe(join(testProject.dir, "skills/tea"));
  expect((await testProject.runOk("install --link")).results).toMatchObject([{ action: "unchanged" }]);
  testProject.editSkill("tea", "Unreleased.");
  await testProject.runOk("install");
  expect([readText(testProject.dir, INSTALLED_TEA), readText(testProject.dir, "skills/tea/SKILL.md")]).toEqual([
    createSkillMd("tea"),
    createSkillMd("tea", "Unreleased."),
  ]);
});

test("two projects can install into one directory", async () => {
  const [firstProject, secondProject, sharedDirectory] = [
    await createProjectWithApi(["tea"]),
    await createProjectWithApi(["jam"]),
    createTempDirectory(),
  ];
  for (const testProject of [firstProject, secondProject]) {
    await testProject.runOk("publish --pin");
    await testProject.runOk(["install", "--to", sharedDirectory]);
  }
  expect(["tea", "jam"].map((name) => readText(sharedDirectory, `${name}/SKILL.md`))).toEqual([
    createSkillMd("tea"),
    createSkillMd("jam"),
  ]);
});

test("install --link rejects a skill name that escapes the install directory", async () => {
  const testProject = createTestProject(
    createTempDirectory({ "skills/tea/SKILL.md": createSkillMd("../../escape") }),
    {},
  );
  expect([
    (await testProject.runJson("install --link")).error.code,
    existsSync(join(testProject.dir, ".claude")),
  ]).toEqual(["install-blocked", false]);
});

test("in a repository that is itself the skill, installed copies never ship", async () => {
  const testProject = await createProjectWithApi([], { "SKILL.md": createSkillMd("tea") });
  await testProject.runOk("publish --pin");
  for (const args of ["install", "install --link"]) {
    await testProject.runOk(args);
    expect((await testProject.runOk("publish")).results).toMatchObject([{ action: "unchanged" }]);
  }
});

test("concurrent installs of different skills keep all record entries", async () => {
  const names = ["tea", "jam", "pie", "bun"];
  const testProject = await createProjectWithApi(names);
  await testProject.callOk(publishSkills, { pin: true });
  await Promise.all(names.map((name) => testProject.runOk(`install ${name}`)));
  expect(readJson(testProject.dir, RECORD_PATH).skills).toHaveLength(4);
});

test("a rerun completes an install that was killed between the record write and the swap", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.");
  await testProject.callOk(installSkills);
  await testProject.release("tea", "Two.");
  const [oldDigest, desiredDigest] = testProject.readLockEntry("tea").versions.map(({ digest }) => digest);
  const record = {
    installVersion: 1,
    skills: [{ name: "tea", digest: desiredDigest, replaces: { digest: oldDigest } }],
  };
  writeTree(testProject.dir, { [RECORD_PATH]: JSON.stringify(record) });

  await testProject.callOk(installSkills);
  expect([readText(testProject.dir, INSTALLED_TEA), readJson(testProject.dir, RECORD_PATH).skills]).toEqual([
    createSkillMd("tea", "Two."),
    [{ name: "tea", digest: desiredDigest }],
  ]);
});

test("install skips a skill whose ship entry omits claude-code, and installs a skill with no entry", async () => {
  const ship = { tea: ["api"], pie: ["api", "claude-code"] };
  const testProject = await createProjectWithApi(["tea", "jam", "pie"], {
    "skillkit.config.json": JSON.stringify({ ship }),
  });
  await testProject.callOk(publishSkills, { pin: true });
  for (const options of [{}, { link: true, to: "links" }]) {
    expect((await testProject.callOk(installSkills, options)).results.map(({ skill }) => skill)).toEqual([
      "jam",
      "pie",
    ]);
    expect((await testProject.call(installSkills, { ...options, skills: ["tea"] })).error.message).toBe(
      "tea does not ship to claude-code",
    );
  }
});

test("a copy whose mode differs from the release is installed again", async () => {
  const testProject = await createProjectWithApi(["tea"], { "skills/tea/run.sh": "#!/bin/sh\n" });
  await testProject.callOk(publishSkills, { pin: true });
  await testProject.callOk(installSkills);
  setMode(join(testProject.dir, ".claude/skills/tea/run.sh"), 0o644);
  expect((await testProject.callOk(installSkills)).results).toMatchObject([{ action: "installed" }]);
  expect(getMode(join(testProject.dir, ".claude/skills/tea/run.sh")) & 0o100).toBe(0o100);
});
