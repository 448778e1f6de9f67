import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSkillFiles, createSkillMd, createTempDirectory, readText, writeTree } from "../support/directory.js";
import { createSymlink } from "../support/platform.js";
import { createProjectWithApi, createSkillUpload, createTestProject, LOCKFILE } from "../support/project.js";
import { rejectDownloads } from "../support/server.js";

test("status reports each state, and writes nothing", async () => {
  const names = [
    "current",
    "modified",
    "unpinned",
    "rolled-back",
    "drifted",
    "pin-deleted",
    "skill-deleted",
    "folder-gone",
    "invalid",
  ];
  const testProject = await createProjectWithApi(names);
  await testProject.runOk("publish --pin");
  for (const name of ["unpinned", "rolled-back", "pin-deleted", "modified"]) testProject.editSkill(name, "Two.");
  await testProject.runOk("publish unpinned pin-deleted");
  await testProject.runOk("publish rolled-back --pin");
  await testProject.runOk("rollback rolled-back --no-hold");
  const { skills: remoteSkills } = testProject.api.client;
  await remoteSkills.versions.create(
    testProject.readLockEntry("drifted").id,
    await createSkillUpload("drifted", "Theirs."),
  );
  await remoteSkills.versions.delete(testProject.readLockEntry("pin-deleted").versions[0].id, {
    skill_id: testProject.readLockEntry("pin-deleted").id,
  });
  await remoteSkills.delete(testProject.readLockEntry("skill-deleted").id);
  rmSync(join(testProject.dir, "skills/folder-gone"), { recursive: true });
  createSymlink("nowhere", join(testProject.dir, "skills/invalid/link"));
  testProject.editSkill("new", "One.");
  rmSync(join(testProject.dir, ".skillkit"), { recursive: true });
  const before = [testProject.listFiles(), readText(testProject.dir, LOCKFILE)];
  testProject.api.requests.length = 0;

  const online = await testProject.runOk("status");
  expect(online.skills.map(({ state }) => state)).toEqual([...names, "new"].sort());
  expect(online.skills.find(({ skill }) => skill === "pin-deleted")).toMatchObject({
    states: ["pin-deleted", "unpinned"],
    version: { number: 2 },
    pins: { production: { number: 1, exists: false } },
  });
  expect((await testProject.run("status")).stdout).toMatch(
    /^pin-deleted +pinned version deleted, published, not pinned +v2 +v2 +v1 \(deleted\)$/m,
  );
  expect([
    (await testProject.run("status --check")).code,
    (await testProject.run("status --check current")).code,
  ]).toEqual([1, 0]);
  expect(testProject.api.requests.every((request) => request.startsWith("GET"))).toBe(true);

  const offline = await testProject.runOk("status --offline drifted modified", { ANTHROPIC_API_KEY: undefined });
  expect(offline.skills).toMatchObject([
    { state: "current", pins: { production: { exists: null } } },
    { state: "modified" },
  ]);
  expect([testProject.listFiles(), readText(testProject.dir, LOCKFILE)]).toEqual(before);
});

test("each status hint names the skill and environment, and runs once its placeholders are filled", async () => {
  const testProject = createTestProject(createTempDirectory(createSkillFiles("jam", "tea")), {
    SKILLKIT_TARGET: "local",
  });
  const listHintCommands = async () =>
    Array.from((await testProject.run("status tea --env qa")).stdout.matchAll(/`skillkit (.*?)`/g), ([, command]) =>
      command.replace("<skill>", "tea").replace("<version>", "v2").replace(" --target local", ""),
    );
  await testProject.runOk("publish --pin --env qa");
  for (const name of ["jam", "tea"]) testProject.editSkill(name, "Changed.");
  const whenModified = await listHintCommands();
  expect(whenModified).toEqual(["diff tea --env qa", "publish tea"]);
  for (const command of whenModified) await testProject.runOk(command);
  const whenUnpinned = await listHintCommands();
  expect(whenUnpinned).toEqual(["pin tea v2 --env qa", "promote tea --from <environment> --to qa"]);
  await testProject.runOk(whenUnpinned[0]);
  expect((await testProject.runOk("status --env qa")).skills.map(({ state }) => state)).toEqual([
    "modified",
    "current",
  ]);
});

test("status escapes a skill name in Markdown output", async () => {
  const testProject = createTestProject(
    createTempDirectory({
      ...createSkillFiles("tea"),
      "skills/x/SKILL.md": createSkillMd('"a|b @all <img> [x](y)"').replace(/description: .*/, "description: x"),
    }),
    {},
  );
  const { stdout } = await testProject.run("status --offline --format markdown --target anthropic");
  expect(stdout).toContain("### Skills on anthropic: 2 of 2 not up to date");
  expect(stdout).toContain("| a\\|b @<!---->all \\<img\\> \\[x\\](y) | new | - |\n| tea | new | - |");
});

test("diff compares any two of the directory, a version and an environment", async () => {
  const testProject = await createProjectWithApi(["tea"], {
    "skills/tea/logo.png": Buffer.from([0, 1]),
    "skills/tea/old.txt": "old\n",
    "skills/tea/same.txt": "a\n",
  });
  await testProject.release("tea", "One.");
  testProject.editSkill("tea", "Two.");
  writeTree(testProject.dir, { "skills/tea/logo.png": Buffer.from([0, 1, 2]), "skills/tea/same.txt": "a\r\n" });
  rmSync(join(testProject.dir, "skills/tea/old.txt"));
  const { stdout, stderr, code } = await testProject.run("diff tea");
  expect(stdout).toMatch(/^--- a\/SKILL.md\n\+\+\+ b\/SKILL.md\n@@ .* @@\n( .*\n)+-One.\n\+Two.\n/);
  expect(stdout).toContain(
    "File logo.png modified: 2 bytes → 3 bytes\n--- a/old.txt\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-old\n",
  );
  expect([code, stderr]).toEqual([0, "tea, production (v1) → folder: 3 files differ\n"]);

  await testProject.runOk("publish --pin --env staging");
  expect((await testProject.runOk("diff tea staging v1")).files.map(({ change }) => change)).toEqual([
    "modified",
    "modified",
    "added",
  ]);
  await testProject.api.client.skills.versions.create(
    testProject.readLockEntry("tea").id,
    await createSkillUpload("tea", "Theirs."),
  );
  expect((await testProject.run("diff tea latest")).stdout).toContain("-Theirs.\n+Two.");

  testProject.api.intercept = rejectDownloads;
  expect((await testProject.runOk("diff tea v2")).files).toEqual([]);
  expect((await testProject.runJson("diff tea v1")).error.code).toBe("download-refused");
});

test("a download that does not match the recorded digest is rejected", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.", "Two.");
  const [forged] = (await createSkillUpload("tea", "Forged.")).files;
  testProject.api.intercept = async (request, next) =>
    request.url.includes("/content") ? new Response(forged) : next();
  expect((await testProject.runJson("diff tea v1")).error.code).toBe("digest-mismatch");
});
