import { expect, test } from "vitest";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { pinSkill, rollBackSkills, unpinSkill } from "../../src/operations/move-pins.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import { createProjectWithApi, createSkillUpload, createTestProject, LOCKFILE } from "../support/project.js";
import { createApiError, interceptFirst } from "../support/server.js";

const listVersionNumbers = (testProject) => testProject.readLockEntry("tea").versions.map(({ number }) => number);

test("prune keeps pinned, five previous, latest, recent and unrecorded versions, and the directory's version", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "1", "2", "3", "4");
  const unrecordedVersion = await testProject.api.client.skills.versions.create(
    testProject.readLockEntry("tea").id,
    await createSkillUpload("tea", "Theirs."),
  );
  expect((await testProject.runJson("prune --older-than 0d --yes")).error.code).toBe("drift");
  testProject.editSkill("tea", "5");
  await testProject.runOk("publish --pin --allow-drift");
  await testProject.release("tea", "6", "7", "8", "9", "10");
  testProject.editSkill("tea", "11");
  await testProject.runOk("publish");
  await testProject.runOk("pin tea v1 --env legacy");
  testProject.editSkill("tea", "3");

  expect((await testProject.runOk("prune --yes")).results).toEqual([]);
  expect((await testProject.runJson("prune --older-than 0d")).error.code).toBe("confirmation-required");
  expect((await testProject.runOk("prune --older-than 0d --dry-run")).results).toMatchObject([
    { version: { number: 2 }, deleted: false },
    { version: { number: 4 }, deleted: false },
  ]);
  await testProject.runOk("prune --older-than 0d --yes");
  expect(listVersionNumbers(testProject)).toEqual([1, 3, 5, 6, 7, 8, 9, 10, 11]);
  const { id, versions, pins } = testProject.readLockEntry("tea");
  const recordedIds = versions.map((version) => version.id);
  expect(await testProject.api.listVersionIds(id)).toEqual([...recordedIds, unrecordedVersion.id].sort());
  expect(recordedIds).toEqual(expect.arrayContaining(pins.production.previous));
});

test("a version number is not reused after its version is pruned", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "1");
  testProject.editSkill("tea", "2");
  await testProject.runOk("publish");
  await testProject.api.client.skills.versions.delete(testProject.readLockEntry("tea").versions[1].id, {
    skill_id: testProject.readLockEntry("tea").id,
  });
  testProject.editSkill("tea", "3");
  await testProject.runOk("prune --older-than 0d --yes");
  await testProject.runOk("publish");
  expect(listVersionNumbers(testProject)).toEqual([1, 3]);
});

test("a version stays recorded if its deletion fails, and another target's pin protects a version", async () => {
  const testProject = await createProjectWithApi(["tea"], { "skillkit.config.json": '{ "targets": { "eu": {} } }' });
  for (const body of ["1", "2", "3"]) {
    testProject.editSkill("tea", body);
    await testProject.runOk("publish");
  }
  await testProject.runOk("import tea --target eu");
  await testProject.runOk("pin tea v1 --target eu");
  testProject.api.intercept = interceptFirst("DELETE", async () => createApiError(403, "permission_error"));
  expect([(await testProject.runJson("prune --older-than 0d --yes")).code, listVersionNumbers(testProject)]).toEqual([
    2,
    [1, 2, 3],
  ]);
  await testProject.runOk("prune --older-than 0d --yes");
  expect(listVersionNumbers(testProject)).toEqual([1, 3]);
  expect((await testProject.runJson("delete tea --yes")).error.message).toContain(
    "cannot delete tea: lockfile.skills.eu.json pins it",
  );
});

test("prune --drafts deletes the user's drafts and idle drafts, but no published skill", async () => {
  const testProject = await createProjectWithApi();
  await testProject.runOk("publish");
  const createDraft = async (owner: string) =>
    testProject.api.client.skills.create({
      ...(await createSkillUpload("tea")),
      display_name: `skillkit draft: tea (${owner})`,
    });
  const [, otherUsersDraft] = [await createDraft("me"), await createDraft("them")];
  await testProject.runOk("prune --drafts --yes", { SKILLKIT_DRAFT_OWNER: "me" });
  expect(await testProject.api.listSkillIds()).toEqual([otherUsersDraft.id, testProject.readLockEntry("tea").id]);
  await testProject.runOk("prune --drafts --older-than 0h --yes");
  expect(await testProject.api.listSkillIds()).toEqual([testProject.readLockEntry("tea").id]);
});

test("delete rejects a pinned skill even with --yes, and otherwise requires confirmation", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.runOk("publish --pin");
  expect((await testProject.runJson("delete tea --yes")).error.code).toBe("pinned");
  await testProject.runOk("unpin tea");
  expect((await testProject.runJson("delete tea")).error.code).toBe("confirmation-required");
  await testProject.runOk("delete tea --dry-run");
  expect(await testProject.api.listSkillIds()).toHaveLength(2);
  expect(await testProject.runOk("delete tea --yes")).toMatchObject({ skill: "tea", versions: 1 });
  expect([await testProject.api.listSkillIds(), testProject.readLockEntry("tea")]).toEqual([
    [testProject.readLockEntry("jam").id],
    undefined,
  ]);
  expect(readText(testProject.dir, "skills/tea/SKILL.md")).toContain("name: tea");

  await testProject.runOk("unpin jam");
  await testProject.runOk("delete jam --forget --yes");
  expect([(await testProject.api.listSkillIds()).length, readJson(testProject.dir, LOCKFILE).skills]).toEqual([1, {}]);
});

test("rolled-back content stays blocked after its version is pruned", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "Good.", "Bad.");
  await testProject.runOk("rollback tea --no-hold");
  await testProject.release("tea", "Better.");
  await testProject.runOk("prune --older-than 0d --yes");
  await testProject.release("tea", "Bad.");
  expect([listVersionNumbers(testProject), testProject.getPinnedNumber("tea")]).toEqual([[1, 3, 4], 3]);
  await testProject.runOk("pin tea v4");
  expect(testProject.readLockEntry("tea").pins.production.rolledBack).toBeUndefined();
});

test("delete fails in a checkout that is missing the latest version or an upstream pin", async () => {
  const testProject = await createProjectWithApi();
  testProject.runGit("init", "-q");
  await testProject.callOk(publishSkills);
  testProject.commit("Unpinned");
  const staleClone = createTestProject(createTempDirectory(), testProject.api.env);
  staleClone.runGit("clone", "-q", testProject.dir, ".");

  await testProject.callOk(publishSkills, { pin: true });
  testProject.commit("Pinned");
  staleClone.runGit("fetch", "-q");
  expect((await staleClone.call(deleteTrackedSkill, { skill: "tea", yes: true })).error.code).toBe("pinned");
  await testProject.release("tea", "Two.");
  expect((await staleClone.call(deleteTrackedSkill, { skill: "tea", yes: true })).error.code).toBe("drift");
  expect(await testProject.api.listSkillIds()).toHaveLength(1);
});

test("prune measures age from when a version was unpinned, and keeps a withdrawn version", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.", "Two.");
  await testProject.callOk(rollBackSkills, { skills: ["tea"], hold: false });
  await testProject.release("tea", "Three.");
  const backdate = (field: string) =>
    writeTree(testProject.dir, {
      [LOCKFILE]: readText(testProject.dir, LOCKFILE).replace(new RegExp(`("${field}": ")\\d{4}`, "g"), "$12020"),
    });
  const listPrunableNumbers = async () =>
    (await testProject.callOk(pruneTarget, { dryRun: true })).results.map(({ version }) => version.number);

  backdate("createdAt");
  expect(await listPrunableNumbers()).toEqual([]);
  backdate("at");
  expect(await listPrunableNumbers()).toEqual([2]);

  await testProject.callOk(pinSkill, { skill: "tea", version: "v2", env: "staging" });
  await testProject.callOk(rollBackSkills, { last: true, env: "staging" });
  backdate("at");
  expect(await listPrunableNumbers()).toEqual([]);
});

test("rolled-back content stays blocked after an unpin, a prune, and a rollback of the unpin", async () => {
  const testProject = await createProjectWithApi();
  const publishBadContent = async () => {
    testProject.editSkill("tea", "Bad.");
    return (await testProject.callOk(publishSkills, { pin: true })).pins;
  };
  const blocked = [{ outcome: "held", rolledBackIn: "production" }];
  await testProject.release("tea", "Good.", "Bad.");
  await testProject.callOk(rollBackSkills, { skills: ["tea"], hold: false });
  await testProject.callOk(unpinSkill, { skill: "tea", hold: false });
  expect(await publishBadContent()).toMatchObject(blocked);

  await testProject.callOk(rollBackSkills, { last: true, hold: false });
  expect([testProject.getPinnedNumber("tea"), await publishBadContent()]).toMatchObject([1, blocked]);

  await testProject.release("tea", "Better.");
  await testProject.callOk(unpinSkill, { skill: "tea", hold: false });
  await testProject.callOk(pruneTarget, { olderThan: "0d", yes: true });
  expect(listVersionNumbers(testProject)).toEqual([3]);
  expect(await publishBadContent()).toMatchObject(blocked);

  await testProject.release("tea", "Best.");
  expect([testProject.getPinnedNumber("tea"), await publishBadContent()]).toMatchObject([5, blocked]);
});
