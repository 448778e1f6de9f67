import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { runGitUnattended } from "../../src/base/git-remote.js";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { importRemoteSkills } from "../../src/operations/import.js";
import { pinSkill, unpinSkill } from "../../src/operations/move-pins.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { getStatus } from "../../src/operations/status.js";
import { createTempDirectory, type FileTree, readText, writeTree } from "../support/directory.js";
import { setMode } from "../support/platform.js";
import { createProjectWithApi, createSkillUpload, createTestProject, LOCKFILE } from "../support/project.js";
import { rejectDownloads } from "../support/server.js";

const DELETE_OPTIONS = { skill: "tea", yes: true };
const PRUNE_OPTIONS = { olderThan: "0d", yes: true };

/** A checkout with three unpinned versions of tea, pushed to a bare repository whose default branch is `trunk`. */
async function createTeam(tree: FileTree = {}) {
  const author = await createProjectWithApi(["tea"], tree);
  for (const body of ["One.", "Two.", "Three."]) {
    author.editSkill("tea", body);
    await author.callOk(publishSkills);
  }
  const remote = createTestProject(createTempDirectory(), {});
  remote.runGit("init", "-q", "--bare", "-b", "trunk");
  author.runGit("init", "-q", "-b", "trunk");
  author.runGit("remote", "add", "origin", remote.dir);
  const push = (branch = "trunk") => {
    author.commit("Update");
    author.runGit("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
  };
  push();
  push("feature");
  const createClone = (...args: string[]) => {
    const copy = createTestProject(createTempDirectory(), author.api.env);
    copy.runGit("clone", "-q", ...args, pathToFileURL(remote.dir).href, ".");
    return copy;
  };
  const pinFirstVersion = (options = {}) => author.callOk(pinSkill, { skill: "tea", version: "v1", ...options });
  return { author, remote, push, createClone, pinFirstVersion };
}

/** Asserts that `delete` is rejected because of a pin in `revision`, and that `prune` deletes v2 and keeps v1. */
async function expectPinRespected(clone, revision: string, options = {}) {
  const { error } = await clone.call(deleteTrackedSkill, { ...DELETE_OPTIONS, ...options });
  expect(error).toMatchObject({ code: "pinned", message: expect.stringContaining(` in ${revision} pins it`) });
  const { results } = await clone.callOk(pruneTarget, { ...PRUNE_OPTIONS, ...options });
  expect(results.map(({ version }) => version.number)).toEqual([2]);
}

describe("a pin that was pushed after the clone", () => {
  test.each([
    ["a full clone", [], [], "origin"],
    ["a branch with no upstream", [], ["checkout", "-qb", "topic"], "origin"],
    ["a detached HEAD", [], ["checkout", "-q", "--detach"], "origin"],
    ["a shallow clone", ["--depth", "1"], [], "origin"],
    ["a shallow clone of another branch", ["--depth", "1", "--single-branch", "-b", "feature"], [], "origin"],
    ["a remote that is not named origin", ["-o", "company"], [], "company"],
  ])("is respected in %s", async (_, cloneArgs, gitArgs, remoteName) => {
    const { push, createClone, pinFirstVersion } = await createTeam();
    const staleClone = createClone(...cloneArgs);
    if (gitArgs.length > 0) staleClone.runGit(...gitArgs);
    await pinFirstVersion();
    push();
    await expectPinRespected(staleClone, `${remoteName}/trunk`);
  });

  test("is respected when the remote's HEAD names no branch", async () => {
    const { remote, push, createClone, pinFirstVersion } = await createTeam();
    const staleClone = createClone();
    remote.runGit("symbolic-ref", "HEAD", "refs/heads/master");
    await pinFirstVersion();
    push();
    await expectPinRespected(staleClone, "origin/trunk");
  });

  test.each(["feature", "skillkit/lockfiles"])("is respected on the unmerged branch %s", async (branch) => {
    const { push, createClone, pinFirstVersion } = await createTeam();
    const staleClone = createClone("-b", "feature");
    await pinFirstVersion();
    push(branch);
    await expectPinRespected(staleClone, `origin/${branch}`);
  });

  test("is respected in another target's lockfile that is missing from the clone", async () => {
    const { author, push, createClone, pinFirstVersion } = await createTeam({
      "skillkit.config.json": '{ "targets": { "eu": {} } }',
    });
    const staleClone = createClone();
    await author.callOk(importRemoteSkills, { skills: ["tea"], target: "eu" });
    await pinFirstVersion({ target: "eu" });
    push();
    await expectPinRespected(staleClone, "origin/trunk");
  });
});

test("an unpin takes effect only once it is committed and on the default branch", async () => {
  const { author, push, pinFirstVersion } = await createTeam();
  await pinFirstVersion();
  push();
  await author.callOk(unpinSkill, { skill: "tea" });
  await expectPinRespected(author, "HEAD");
  author.commit("Unpin");
  expect((await author.call(deleteTrackedSkill, DELETE_OPTIONS)).error.message).toContain("origin/trunk");
  push();
  await author.callOk(deleteTrackedSkill, DELETE_OPTIONS);
  expect(await author.api.listSkillIds()).toEqual([]);
});

test("prune keeps the rollback history of a pin on the remote", async () => {
  const { author, push, createClone, pinFirstVersion } = await createTeam();
  const staleClone = createClone();
  await pinFirstVersion();
  await author.callOk(pinSkill, { skill: "tea", version: "v3" });
  push();
  expect((await staleClone.callOk(pruneTarget, PRUNE_OPTIONS)).results).toMatchObject([{ version: { number: 2 } }]);
});

test("an unreachable remote fails delete and prune, and --no-fetch uses the last fetch", async () => {
  const { remote, push, createClone, pinFirstVersion } = await createTeam();
  const staleClone = createClone();
  await pinFirstVersion();
  push();
  staleClone.runGit("fetch", "-q");
  rmSync(remote.dir, { recursive: true });
  for (const [operation, options] of [
    [deleteTrackedSkill, DELETE_OPTIONS],
    [pruneTarget, PRUNE_OPTIONS],
  ]) {
    const { error } = await staleClone.call(operation, options);
    expect(error).toMatchObject({ code: "remote-unreachable", help: expect.stringContaining("--no-fetch") });
  }
  expect((await staleClone.runJson("delete tea --yes --no-fetch")).error.code).toBe("pinned");
  await expectPinRespected(staleClone, "origin/trunk", { fetch: false });
});

test("an invalid lockfile on the remote blocks a deletion", async () => {
  const { author, push, createClone } = await createTeam();
  const staleClone = createClone();
  writeTree(author.dir, { [LOCKFILE]: `<<<<<<< HEAD\n${readText(author.dir, LOCKFILE)}` });
  push();
  expect((await staleClone.call(deleteTrackedSkill, DELETE_OPTIONS)).error.message).toContain(
    "cannot check the pins in origin/trunk",
  );
  expect(await author.api.listSkillIds()).toHaveLength(1);
});

describe.skipIf(process.platform === "win32")("runGitUnattended", () => {
  test("times out if the command hangs", async () => {
    const context = { cwd: createTempDirectory(), processEnv: process.env, timeoutMs: 200 };
    await expect(runGitUnattended(context, ["-c", "alias.wait=!sleep 60", "wait"])).rejects.toThrow("timed out");
  });

  test("fails immediately if git would prompt for a password", async () => {
    const cwd = createTempDirectory({ askpass: "#!/bin/sh\nsleep 60\n" });
    setMode(join(cwd, "askpass"), 0o755);
    const context = { cwd, processEnv: { ...process.env, GIT_ASKPASS: join(cwd, "askpass") } };
    const request = runGitUnattended(context, ["credential", "fill"], "protocol=https\nhost=example.test\n\n");
    await expect(request).rejects.toThrow("terminal prompts disabled");
  });
});

describe("a second skill with the same name", () => {
  async function expectNoDuplicate(testProject, skillId: string) {
    expect((await testProject.callOk(getStatus, { check: true })).skills).toMatchObject([{ duplicates: [] }]);
    expect((await testProject.call(deleteTrackedSkill, { skill: skillId, yes: true })).error.code).toBe(
      "skill-not-found",
    );
    expect(await testProject.api.listSkillIds()).toContain(skillId);
  }

  test("is not a duplicate if any of its versions has different content", async () => {
    const testProject = await createProjectWithApi();
    await testProject.callOk(publishSkills, { pin: true });
    const { id } = await testProject.api.client.skills.create(await createSkillUpload("tea", "Theirs."));
    await expectNoDuplicate(testProject, id);
    await testProject.api.client.skills.versions.create(id, await createSkillUpload("tea"));
    await expectNoDuplicate(testProject, id);
  });

  test("is not a duplicate if it cannot be downloaded", async () => {
    const testProject = await createProjectWithApi();
    await testProject.callOk(publishSkills, { pin: true });
    const { id } = await testProject.api.client.skills.create(await createSkillUpload("tea"));
    testProject.api.intercept = rejectDownloads;
    await expectNoDuplicate(testProject, id);
  });

  test("is not deleted if the remote's lockfile records it", async () => {
    const { author, push, createClone } = await createTeam();
    const staleClone = createClone();
    const { id } = await author.api.client.skills.create(await createSkillUpload("tea", "One."));
    writeTree(author.dir, { [LOCKFILE]: readText(author.dir, LOCKFILE).replace(author.readLockEntry("tea").id, id) });
    push();
    const { error } = await staleClone.call(deleteTrackedSkill, { skill: id, yes: true });
    expect(error.message).toContain("records it in origin/trunk");
  });
});

test("prune --drafts keeps the drafts of other projects", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.callOk(publishSkills);
  const createDraft = async (name: string, owner: string) => {
    const files = await createSkillUpload(name, "Unfinished.");
    return (
      await testProject.api.client.skills.create({ ...files, display_name: `skillkit draft: ${name} (${owner})` })
    ).id;
  };
  await testProject.api.client.skills.create(await createSkillUpload("tea", "Another project's."));
  await createDraft("tea", "them");
  await createDraft("kettle", "them");
  const [idleDraft, ownDraft] = [await createDraft("jam", "them"), await createDraft("kettle", "me")];
  const pruneDrafts = async (options = {}) => {
    const { results } = await testProject.callOk(
      pruneTarget,
      { drafts: true, ...PRUNE_OPTIONS, ...options },
      { SKILLKIT_DRAFT_OWNER: "me" },
    );
    return results.map(({ skillId }) => skillId);
  };
  expect(await pruneDrafts()).toEqual([idleDraft]);
  expect(await pruneDrafts({ skills: ["kettle"], olderThan: "30d" })).toEqual([ownDraft]);
});
