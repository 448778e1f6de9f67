import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importRemoteSkills } from "../../../src/operations/import.js";
import { installSkills } from "../../../src/operations/install.js";
import { mergeLockfiles } from "../../../src/operations/lock.js";
import { pinSkill, rollBackSkills, unpinSkill } from "../../../src/operations/move-pins.js";
import { packMarketplace } from "../../../src/operations/pack/marketplace.js";
import { getPins } from "../../../src/operations/pins.js";
import { promoteSkills } from "../../../src/operations/promote.js";
import { publishSkills } from "../../../src/operations/publish.js";
import { getStatus } from "../../../src/operations/status.js";
import { createSkillFiles, createSkillMd, readText, writeTree } from "../../support/directory.js";
import { createProjectWithApi, createSkillUpload, createTestProject, LOCKFILE } from "../../support/project.js";
import { initGitProject } from "../../support/ship.js";
import {
  createConfig,
  createReleasedProject,
  INSTALLED_TEA,
  listPaths,
  MODULES,
  PACKED_TEA,
  readTrees,
} from "./support.js";

test("a release rewrites every generated file, and an offline rollback in a fresh clone restores its bytes", async () => {
  const testProject = await createReleasedProject();
  await testProject.generateAll();
  const originalFiles = testProject.readGenerated();
  const dryRunResult = await testProject.publishEdit("tea", "Bad.", { dryRun: true });
  expect(testProject.readGenerated()).toEqual(originalFiles);
  const releaseResult = await testProject.publishEdit("tea", "Bad.");
  expect(releaseResult.error).toBeUndefined();
  expect(listPaths(releaseResult)).toEqual(expect.arrayContaining([...MODULES, ".claude/skills/tea", PACKED_TEA]));
  expect(dryRunResult.generated).toEqual(releaseResult.generated);
  for (const path of MODULES)
    expect(readText(testProject.dir, path)).toContain(testProject.readLockEntry("tea").versions[1].id);
  for (const path of [INSTALLED_TEA, PACKED_TEA]) expect(readText(testProject.dir, path)).toContain("Bad.");
  for (const out of MODULES) await testProject.callOk(getPins, { out, check: true });
  testProject.commit("Release");

  const clone = testProject.clone();
  const { code, stdout } = await clone.run("rollback --last --offline");
  expect([code, stdout]).toEqual([0, expect.stringContaining("Updated app/pins.py\n")]);
  expect(readTrees(clone.dir, ["app", ".claude", ".claude-plugin", "plugins"])).toEqual(originalFiles);
});

test("pin, unpin and promote rewrite the files too, and a selection gains no skill", async () => {
  const testProject = await createReleasedProject();
  await testProject.callOk(getPins, { skills: ["tea"], out: "app/tea.json" });
  await testProject.callOk(getPins, { out: "app/all.json" });
  await testProject.callOk(installSkills, { skills: ["tea"] });
  await testProject.callOk(installSkills, { skills: ["jam"], link: true });
  expect(listPaths(await testProject.publishEdit("pie", "Bake."))).toEqual(["app/all.json"]);
  expect(listPaths(await testProject.publishEdit("tea", "Two.", { pin: "staging" }))).toEqual([]);
  const expectedPaths = ["app/all.json", "app/tea.json", ".claude/skills/tea"];
  expect(
    listPaths(await testProject.callOk(promoteSkills, { skills: ["tea"], from: "staging", to: "production" })),
  ).toEqual(expectedPaths);
  expect(listPaths(await testProject.callOk(unpinSkill, { skill: "tea" }))).toEqual(expectedPaths);
  expect([readText(testProject.dir, "app/tea.json"), existsSync(join(testProject.dir, INSTALLED_TEA))]).toEqual([
    "[]\n",
    false,
  ]);
  expect(listPaths(await testProject.callOk(pinSkill, { skill: "tea", version: "v1" }))).toEqual(expectedPaths);
  expect(readText(testProject.dir, INSTALLED_TEA)).toBe(createSkillMd("tea"));
});

test("import --pin adds the skill to a module", async () => {
  const testProject = await createProjectWithApi(["tea"]);
  await testProject.callOk(publishSkills, { pin: true });
  await testProject.callOk(getPins, { out: "pins.py" });
  const { id } = await testProject.api.client.skills.create(await createSkillUpload("pie"));
  expect(listPaths(await testProject.callOk(importRemoteSkills, { skills: [id], pin: true }))).toEqual(["pins.py"]);
  expect(readText(testProject.dir, "pins.py")).toContain(id);
});

test.each(["production", "staging"])(
  "a rollback of the first release to %s removes the version from every generated file",
  async (env) => {
    const testProject = await createReleasedProject();
    if (env === "staging") await testProject.callOk(publishSkills, { pin: env });
    await testProject.generateAll({ env });
    await testProject.callOk(rollBackSkills, { last: true, env, offline: true });
    expect(JSON.stringify(testProject.readGenerated())).not.toMatch(/skver_|SKILL\.md/);
    for (const out of MODULES) await testProject.callOk(getPins, { out, env, check: true });
    await testProject.callOk(pinSkill, { skill: "tea", version: "v1", env });
    for (const path of MODULES) expect(readText(testProject.dir, path)).toContain(testProject.readLockEntry("tea").id);
    expect(readText(testProject.dir, INSTALLED_TEA)).toBe(createSkillMd("tea"));
  },
);

test("a rollback reports and keeps edited files, rewrites the others, and completes on a rerun", async () => {
  const testProject = await createReleasedProject();
  await testProject.generateAll();
  const originalFiles = testProject.readGenerated();
  await testProject.publishEdit("tea", "Bad.");
  const releasedFiles = testProject.readGenerated();
  const edits = {
    "app/pins.py": `${releasedFiles["app/pins.py"]}TIMEOUT = 3\n`,
    "app/pins.json": releasedFiles["app/pins.json"].replace(testProject.readLockEntry("jam").versions[0].id, "latest"),
    [INSTALLED_TEA]: "Edited.",
    [PACKED_TEA]: "Edited.",
  };
  writeTree(testProject.dir, edits);
  const { code, stderr } = await testProject.run("rollback --last");
  expect([code, testProject.getPinnedNumber("tea")]).toEqual([2, 1]);
  for (const path of ["app/pins.py", "app/pins.json", ".claude/skills/tea", PACKED_TEA]) expect(stderr).toContain(path);
  expect(testProject.readGenerated()).toMatchObject({ ...edits, "app/pins.ts": originalFiles["app/pins.ts"] });

  writeTree(testProject.dir, Object.fromEntries(Object.keys(edits).map((path) => [path, releasedFiles[path]])));
  await testProject.callOk(rollBackSkills, { last: true });
  expect(testProject.readGenerated()).toEqual(originalFiles);
});

test("a formatted module, compiler output and an edit that the release does not affect cause no failure", async () => {
  const testProject = await createReleasedProject();
  await testProject.generateAll();
  const compiledText = readText(testProject.dir, "app/pins.ts").replace(" as const", "");
  writeTree(testProject.dir, {
    "app/pins.ts": readText(testProject.dir, "app/pins.ts")
      .replaceAll('"', "'")
      .replaceAll("{ ", "{\r\n    ")
      .replaceAll(";", ""),
    "dist/pins.js": compiledText,
    ".claude/skills/jam/SKILL.md": "Edited.",
  });
  await testProject.callOk(getPins, { out: "app/pins.ts", check: true });
  expect((await testProject.publishEdit("tea", "Two.")).error).toBeUndefined();
  expect(readText(testProject.dir, "app/pins.ts")).toContain(testProject.readLockEntry("tea").versions[1].id);
  expect([readText(testProject.dir, "dist/pins.js"), readText(testProject.dir, ".claude/skills/jam/SKILL.md")]).toEqual(
    [compiledText, "Edited."],
  );
});

test.each(["recorded", "inferred"])(
  "if the source is %s, moves in other environments and on the local target change no file",
  async (kind) => {
    const testProject = await createReleasedProject();
    await testProject.callOk(publishSkills, { pin: "staging" });
    await testProject.callOk(publishSkills, { pin: true, target: "local" });
    await testProject.generateAll();
    if (kind === "inferred") testProject.removeSources();
    const originalFiles = testProject.readGenerated();
    await testProject.publishEdit("tea", "Two.", { pin: "staging" });
    await testProject.publishEdit("tea", "Two.", { target: "local" });
    await testProject.callOk(rollBackSkills, { last: true, target: "local" });
    expect(testProject.readGenerated()).toEqual(originalFiles);

    await testProject.publishEdit("pie", "Bake.");
    for (const path of MODULES) expect(readText(testProject.dir, path)).toContain(testProject.readLockEntry("pie").id);
    expect(Object.keys(testProject.readGenerated()).filter((path) => path.endsWith("pie/SKILL.md"))).toHaveLength(2);
  },
);

test("a file with no source follows the environment that its versions or its name indicate", async () => {
  const testProject = await createReleasedProject();
  await testProject.callOk(publishSkills, { pin: "staging" });
  const printPins = async (options) =>
    `${JSON.stringify((await testProject.callOk(getPins, options)).skills, null, 2)}\n`;
  writeTree(testProject.dir, {
    "app/staging.json": await printPins({}),
    "app/jam.json": await printPins({ skills: ["jam"] }),
  });
  expect(listPaths(await testProject.publishEdit("tea", "Two.", { pin: "staging" }))).toContain("app/staging.json");
  writeTree(testProject.dir, { "app/next.json": await printPins({ env: "staging" }) });
  expect(listPaths(await testProject.publishEdit("jam", "Two.")).filter((path) => !path.includes(".skillkit"))).toEqual(
    ["app/jam.json"],
  );
  expect(JSON.parse(readText(testProject.dir, "app/jam.json"))).toHaveLength(1);

  await testProject.callOk(promoteSkills, { from: "staging", to: "qa" });
  const { error } = await testProject.publishEdit("tea", "Three.", { pin: "qa" });
  expect(error).toMatchObject({ code: "source-ambiguous", message: expect.stringContaining("app/next.json") });
});

test("a header that omits its skill selection keeps that selection", async () => {
  const testProject = await createReleasedProject();
  const { text } = await testProject.callOk(getPins, { skills: ["jam"], format: "python" });
  await testProject.publishEdit("jam", "Two.");
  await testProject.publishEdit("jam", "Three.");
  const currentText = (await testProject.callOk(getPins, { skills: ["jam"], format: "python" })).text;
  writeTree(testProject.dir, {
    "stale.py": text.replace("pins jam", "pins"),
    "current.py": currentText.replace("pins jam", "pins"),
  });
  await testProject.callOk(rollBackSkills, { last: true });
  for (const out of ["stale.py", "current.py"])
    await testProject.callOk(getPins, { skills: ["jam"], out, check: true });
});

test("a set's module follows the released set and not the config", async () => {
  const createSet = (version: string) => createConfig({ sets: { app: ["tea", `anthropic:xlsx@${version}`] } });
  const testProject = await createReleasedProject(createSet("20251013"));
  for (const out of MODULES) await testProject.callOk(getPins, { set: "app", out });
  writeTree(testProject.dir, { "app/printed.json": readText(testProject.dir, "app/pins.json") });
  const originalFiles = testProject.readGenerated();
  testProject.commitFiles(createSet("20260101"));
  expect(listPaths(await testProject.callOk(pinSkill, { skill: "jam", version: "v1" }))).toEqual([]);
  await testProject.callOk(publishSkills, { pin: true });
  for (const path of [...MODULES, "app/printed.json"]) expect(readText(testProject.dir, path)).toContain("20260101");
  await testProject.callOk(rollBackSkills, { last: true, offline: true });
  expect(testProject.readGenerated()).toMatchObject({ ...originalFiles, "app/.skillkit-pins.json": expect.anything() });
});

test("ignored files and the rest of the repository are searched, and another project is not", async () => {
  const repository = await createProjectWithApi([], {
    ".gitignore": ".claude/\n.env\n",
    "ai/skillkit.config.json": "{}",
    "ai/skills/tea/SKILL.md": createSkillMd("tea"),
  });
  initGitProject(repository);
  const testProject = createTestProject(join(repository.dir, "ai"), repository.api.env);
  await testProject.callOk(publishSkills, { pin: true });
  await testProject.callOk(getPins, { out: "../backend/.env" });
  await testProject.callOk(installSkills, { to: "../.claude/skills" });
  await testProject.callOk(getPins, { out: "../other/pins.py" });
  writeTree(repository.dir, { [`other/${LOCKFILE}`]: readText(testProject.dir, LOCKFILE) });
  testProject.editSkill("tea", "Two.");
  expect(listPaths(await testProject.callOk(publishSkills, { pin: true }))).toEqual([
    "../backend/.env",
    "../.claude/skills/tea",
  ]);
});

test("an offline rollback fails only for the copy whose version is not in git, and succeeds if another copy has it", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"], createConfig());
  await testProject.callOk(publishSkills, { pin: true });
  await testProject.callOk(installSkills);
  await testProject.callOk(getPins, { out: "pins.py" });
  await testProject.callOk(installSkills, { to: "backup" });
  renameSync(join(testProject.dir, "backup"), join(testProject.dir, ".cache"));
  await testProject.release("tea", "Bad.");
  testProject.api.requests.length = 0;
  const { error, generated } = await testProject.call(rollBackSkills, { last: true, offline: true });
  expect([error.code, testProject.api.requests, testProject.getPinnedNumber("tea")]).toEqual(["connection", [], 1]);
  expect(generated.map(({ path, error }) => [path, Boolean(error)])).toEqual([
    ["pins.py", false],
    [".claude/skills/tea", true],
  ]);
  renameSync(join(testProject.dir, ".cache"), join(testProject.dir, "backup"));
  await testProject.callOk(rollBackSkills, { last: true, offline: true });
  expect(readText(testProject.dir, INSTALLED_TEA)).toBe(createSkillMd("tea"));
});

test.each(["jam", "tea"])("lock merge resolves generated files after releases of tea and %s", async (otherSkill) => {
  const testProject = await createReleasedProject();
  await testProject.generateAll();
  testProject.commit("Generate");
  testProject.runGit("checkout", "-q", "-b", "other");
  await testProject.publishEdit(otherSkill, "Theirs.");
  testProject.commit("Release");
  testProject.runGit("checkout", "-q", "main");
  expect((await testProject.publishEdit("tea", "Ours.", { allowDrift: true })).error).toBeUndefined();
  testProject.commit("Release");
  expect(testProject.tryGit("merge", "other")).toBe(1);
  testProject.runGit("checkout", "other", "--", `skills/${otherSkill}`);
  await testProject.callOk(mergeLockfiles, { action: "merge", prefer: "theirs" });
  expect(JSON.stringify(testProject.readGenerated())).not.toContain("<<<<<<<");
  expect(readText(testProject.dir, `.claude/skills/${otherSkill}/SKILL.md`)).toContain("Theirs.");
  for (const out of MODULES) await testProject.callOk(getPins, { out, check: true });
  await testProject.callOk(packMarketplace, { check: true });
});

test("status lists each outdated file with a command that updates it, and --check fails", async () => {
  const testProject = await createReleasedProject(createSkillFiles("tea"));
  await testProject.generateAll();
  testProject.commit("Generate");
  await testProject.callOk(getStatus, { check: true });
  await testProject.publishEdit("tea", "Two.");
  testProject.runGit("checkout", "--", "app", ".claude", "plugins");
  const staleFiles = testProject.readGenerated();
  const result = await testProject.call(getStatus, { check: true, offline: true });
  expect([result.error.code, testProject.readGenerated()]).toEqual(["not-current", staleFiles]);
  expect(listPaths(result)).toEqual(expect.arrayContaining([...MODULES, ".claude/skills/tea", PACKED_TEA]));
  expect((await testProject.run("status --offline")).stdout).toContain(
    "app/pins.py: behind production; run `skillkit pins",
  );
  for (const command of new Set(result.generated.map(({ command }) => command)))
    await testProject.runOk(command.replace("skillkit ", ""));
  await testProject.callOk(getStatus, { check: true });
});
