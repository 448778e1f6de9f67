import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { diffVersions } from "../../src/operations/diff.js";
import { runDoctor } from "../../src/operations/doctor.js";
import { importRemoteSkills } from "../../src/operations/import.js";
import { installSkills } from "../../src/operations/install.js";
import { mergeLockfiles } from "../../src/operations/lock.js";
import { getReleaseLog } from "../../src/operations/log.js";
import { pinSkill, rollBackSkills, unpinSkill } from "../../src/operations/move-pins.js";
import { getPins } from "../../src/operations/pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { pullSkill } from "../../src/operations/pull.js";
import { getStatus } from "../../src/operations/status.js";
import { testSkills as runTests } from "../../src/operations/test.js";
import { listVersions } from "../../src/operations/versions.js";
import { createTempDirectory, readText, writeTree } from "../support/directory.js";
import { startScriptedModel } from "../support/model.js";
import { createSymlink, setMode } from "../support/platform.js";
import { createTestProject } from "../support/project.js";
import { createClaudeCodeSkillMd, createKeylessProject, createShipConfig, SHIP_CLAUDE_CODE } from "../support/ship.js";

const SKILL_PATH = "skills/pr/SKILL.md";
const RELEASE_OPTIONS = { pin: "production" };
const GATED_CONFIG = { environments: { production: { requireTests: true }, staging: {} } };

async function releaseAndCommit(testProject, body: string, file = SKILL_PATH) {
  testProject.commitFiles({ [file]: createClaudeCodeSkillMd("pr", body) });
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  testProject.commit("Release");
}

async function readInstalledFile(testProject, file = "SKILL.md") {
  const to = createTempDirectory();
  const { error } = await testProject.call(installSkills, { to });
  return error ?? readText(to, `pr/${file}`);
}

test("release, inspection and rollback work without an API key, using the committed lockfile", async () => {
  const testProject = createKeylessProject();
  const first = await testProject.run("publish --pin");
  expect(first).toMatchObject({ code: 0, stderr: "" });
  expect(first.stdout).toContain("Commit lockfile.skills.json: users get a pin through");
  expect((await testProject.run("init --dry-run")).stdout).toContain("no key is needed");
  expect(testProject.readLockfile().skills).toEqual({});
  testProject.commitFiles({ [SKILL_PATH]: createClaudeCodeSkillMd("pr", "Two.") });
  const commit = testProject.runGit("rev-parse", "HEAD");
  expect((await testProject.callOk(diffVersions, { skill: "pr" })).files[0].patch).toContain("+Two.");
  await testProject.callOk(publishSkills, { pin: "staging" }, { CI: "1" });
  await testProject.callOk(promoteSkills, { from: "staging", to: "production" });
  expect((await testProject.callOk(listVersions, { skill: "pr" })).versions[0]).toMatchObject({ number: 2, commit });
  await testProject.callOk(getStatus, { check: true });
  expect((await testProject.callOk(runDoctor)).checks.find(({ check }) => check === "credentials").message).toContain(
    "none needed",
  );

  await testProject.callOk(rollBackSkills, { last: true });
  expect(await readInstalledFile(testProject)).toBe(createClaudeCodeSkillMd("pr", "One."));
  expect((await testProject.callOk(publishSkills, RELEASE_OPTIONS)).pins).toMatchObject([{ outcome: "held" }]);
  expect((await testProject.callOk(getReleaseLog)).entries.map(({ action }) => action)).toEqual([
    "rollback",
    "promote",
    "publish",
    "publish",
  ]);
  await testProject.callOk(pullSkill, { skill: "pr", version: "v1" });
  expect(readText(testProject.dir, SKILL_PATH)).toBe(createClaudeCodeSkillMd("pr", "One."));
  await testProject.callOk(pullSkill, { skill: "pr" });
  expect(readText(testProject.dir, SKILL_PATH)).toBe(createClaudeCodeSkillMd("pr", "Two."));

  expect((await testProject.callOk(pruneTarget, { olderThan: "0h", yes: true })).results).toEqual([]);
  expect((await testProject.call(getPins)).error.code).toBe("not-on-api");
  expect((await testProject.call(importRemoteSkills, { skills: ["pr"] })).error.code).toBe("not-on-api");
  expect((await testProject.call(deleteTrackedSkill, { skill: "pr", yes: true })).error.code).toBe("pinned");
  await testProject.callOk(unpinSkill, { skill: "pr", everywhere: true });
  await testProject.callOk(deleteTrackedSkill, { skill: "pr", yes: true });
  expect([testProject.readLockfile().gitSkills, existsSync(join(testProject.dir, ".skillkit/local"))]).toEqual([
    undefined,
    false,
  ]);
});

test("publish rejects uncommitted content, and names the file", async () => {
  const getPublishError = async (testProject) => (await testProject.call(publishSkills, RELEASE_OPTIONS)).error;
  const projectWithoutGit = createTestProject(
    createTempDirectory({ [SKILL_PATH]: createClaudeCodeSkillMd("pr"), ...createShipConfig({ pr: SHIP_CLAUDE_CODE }) }),
    {},
  );
  expect((await getPublishError(projectWithoutGit)).help).toContain("git repository");

  const testProject = createKeylessProject({
    ".gitignore": "*.csv\n",
    ".skillignore": "!rates.csv\n",
    "skills/pr/a.txt": "a",
  });
  writeTree(testProject.dir, { [SKILL_PATH]: createClaudeCodeSkillMd("pr", "Two.") });
  expect(await getPublishError(testProject)).toMatchObject({
    code: "uncommitted",
    message: expect.stringContaining(SKILL_PATH),
  });
  testProject.commitFiles({ "skills/pr/rates.csv": "1" });
  expect((await getPublishError(testProject)).message).toContain("skills/pr/rates.csv");
  rmSync(join(testProject.dir, "skills/pr/rates.csv"));
  setMode(join(testProject.dir, "skills/pr/a.txt"), 0o755);
  expect((await getPublishError(testProject)).message).toContain("modes");
  testProject.commit("Run bit");
  writeTree(testProject.dir, { "skills/pr/evals/notes.txt": "An edit that does not ship." });
  expect(await getPublishError(testProject)).toBeUndefined();
});

test("a checkout that converts line endings records the committed bytes", async () => {
  const testProject = createKeylessProject({ "skills/pr/a.txt": "a\n" });
  const crlfClone = testProject.clone("-c", "core.autocrlf=true");
  expect(readText(crlfClone.dir, "skills/pr/a.txt")).toBe("a\r\n");
  const [theirs, ours] = [await crlfClone.callOk(publishSkills), await testProject.callOk(publishSkills)];
  expect(theirs.results[0].version).toEqual(ours.results[0].version);
});

test("a version survives a squash, a directory move and an edit of a linked file, and a lost version is rejected", async () => {
  const testProject = createKeylessProject({ "shared/style.md": "Plain." });
  createSymlink("../../shared/style.md", join(testProject.dir, "skills/pr/style.md"));
  await releaseAndCommit(testProject, "One.");
  const squashMerge = async (callback: () => Promise<unknown>) => {
    testProject.runGit("checkout", "-q", "-b", "topic");
    await callback();
    testProject.runGit("checkout", "-q", "main");
    testProject.runGit("merge", "-q", "--squash", "topic");
    testProject.commit("Squash");
    testProject.runGit("branch", "-q", "-D", "topic");
  };
  await squashMerge(() => releaseAndCommit(testProject, "Lost.").then(() => releaseAndCommit(testProject, "Three.")));
  await squashMerge(async () => {
    writeTree(testProject.dir, { "shared/style.md": "Terse." });
    await releaseAndCommit(testProject, "Three.");
  });
  testProject.runGit("mv", "skills/pr", "skills/pull-request");
  writeTree(testProject.dir, { "shared/style.md": "Florid." });
  await releaseAndCommit(testProject, "Five.", "skills/pull-request/SKILL.md");

  const clone = testProject.clone();
  await clone.callOk(rollBackSkills, { skills: ["pr"] });
  expect(await readInstalledFile(clone, "style.md")).toBe("Terse.");
  await clone.callOk(rollBackSkills, { skills: ["pr"], to: "v3" });
  expect(await readInstalledFile(clone)).toBe(createClaudeCodeSkillMd("pr", "Three."));
  expect((await clone.call(rollBackSkills, { skills: ["pr"], to: "v2" })).error).toMatchObject({
    code: "version-gone",
    help: expect.stringContaining("squash"),
  });
  await clone.callOk(rollBackSkills, { skills: ["pr"], to: "v2", offline: true });
  expect((await clone.callOk(getStatus)).skills[0].state).toBe("pin-deleted");
  expect((await clone.call(runDoctor)).checks.find(({ check }) => check === "lockfile").message).toContain(
    "pr v2 was not found in any commit",
  );
  await clone.callOk(rollBackSkills, { skills: ["pr"], to: "v1" });
  expect(await readInstalledFile(clone)).toBe(createClaudeCodeSkillMd("pr", "One."));

  const shallowClone = testProject.clone("--depth", "1");
  expect(await readInstalledFile(shallowClone)).toBe(createClaudeCodeSkillMd("pr", "Five."));
  await shallowClone.callOk(rollBackSkills, { skills: ["pr"], offline: true });
  expect((await readInstalledFile(shallowClone)).help).toContain("--unshallow");
  expect((await shallowClone.callOk(getStatus)).skills[0].pins.production.exists).toBeNull();
});

test("releases on two branches merge, and equal content becomes one version", async () => {
  const testProject = createKeylessProject();
  await releaseAndCommit(testProject, "One.");
  testProject.runGit("checkout", "-q", "-b", "topic");
  await releaseAndCommit(testProject, "Theirs.");
  await releaseAndCommit(testProject, "Same.");
  testProject.runGit("checkout", "-q", "main");
  await releaseAndCommit(testProject, "Same.");
  expect(testProject.tryGit("merge", "topic")).toBe(1);
  await testProject.callOk(mergeLockfiles, { action: "merge" });
  expect(testProject.readLockfile().gitSkills.pr.versions).toHaveLength(3);
  expect(await readInstalledFile(testProject)).toBe(createClaudeCodeSkillMd("pr", "Same."));
});

test("the gate applies without an API key, and a local model's pass does not satisfy it for the API", async () => {
  const cases = [{ name: "says", prompt: "Use pr", expect: { text: { contains: ["good"] } } }];
  const testProject = createKeylessProject({ "skills/pr/evals/cases.yaml": JSON.stringify({ cases }) }, GATED_CONFIG);
  const modelEnv = { SKILLKIT_MODEL_URL: (await startScriptedModel()).url };
  const getTestStatuses = async (options) =>
    (await testProject.call(runTests, options, modelEnv)).results.map((result) => result.status).sort();
  for (const word of ["bad", "good", "good too"]) {
    testProject.commitFiles({ [SKILL_PATH]: createClaudeCodeSkillMd("pr", `Run \`echo ${word}\`.`) });
    await testProject.callOk(publishSkills, { pin: "staging" });
  }
  expect((await testProject.call(pinSkill, { skill: "pr", version: "v2" })).error.code).toBe("tests-required");
  expect(await getTestStatuses({ version: "v2", against: "v1" })).toEqual(["failed", "passed"]);
  await testProject.callOk(pinSkill, { skill: "pr", version: "v2" });
  expect((await testProject.call(publishSkills, RELEASE_OPTIONS)).error.code).toBe("tests-required");
  expect([await getTestStatuses({ env: "staging", changed: true }), await getTestStatuses({ changed: true })]).toEqual([
    ["passed"],
    [],
  ]);
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  expect(testProject.readLockfile().workspaceId).toBeUndefined();

  writeTree(testProject.dir, createShipConfig({ pr: ["api", "claude-code"] }, GATED_CONFIG));
  expect((await testProject.call(publishSkills, RELEASE_OPTIONS)).error.code).toBe("tests-required");
});
