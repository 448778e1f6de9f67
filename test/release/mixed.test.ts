import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { diffBase } from "../../src/operations/diff.js";
import { importRemoteSkills } from "../../src/operations/import.js";
import { installSkills } from "../../src/operations/install.js";
import { mergeLockfiles } from "../../src/operations/lock.js";
import { rollBackSkills, setHolds } from "../../src/operations/move-pins.js";
import { listPackContents, packSkills } from "../../src/operations/pack.js";
import { getPins } from "../../src/operations/pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { pullSkill } from "../../src/operations/pull.js";
import { getStatus } from "../../src/operations/status.js";
import { containerSkills } from "../../src/runtime/index.js";
import { unzipBundle } from "../../src/skill/bundle/unzip.js";
import { createSkillMd, createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import {
  countUploads,
  createProjectWithApi,
  createSkillUpload,
  createTestProject,
  LOCKFILE,
} from "../support/project.js";
import { getMountedVersion } from "../support/runtime.js";
import {
  createClaudeCodeSkillMd,
  createMixedProject,
  createShipConfig,
  initGitProject,
  SHIP_BOTH,
  SHIP_CLAUDE_CODE,
} from "../support/ship.js";
import { createTwoWorkspaceProject, PRODUCTION_LOCKFILE, TWO_WORKSPACE_CONFIG } from "../support/workspaces.js";

const RELEASE_OPTIONS = { pin: "production" };
const TEA_FILE = "skills/tea/SKILL.md";
const readFirstZipEntry = async (zip) => (await unzipBundle(Buffer.from(zip)))[0].content.toString();

async function downloadPinnedText(testProject, name: string) {
  const { id, pins } = testProject.readLockEntry(name);
  const response = await testProject.api.client.beta.skills.versions.download(pins.production.version, {
    skill_id: id,
  });
  return readFirstZipEntry(await response.arrayBuffer());
}

async function readInstalledText(testProject, name: string) {
  const to = createTempDirectory();
  await testProject.callOk(installSkills, { to });
  return readText(to, `${name}/SKILL.md`);
}

test("one release moves API and git pins, one rollback undoes it, and requests mount no git version", async () => {
  const testProject = await createMixedProject({ sets: { app: ["pr", "tea"] } });
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  expect((await testProject.callOk(packSkills)).skills.map(({ name }) => name)).toEqual(["jam", "tea"]);
  const ids = ["jam", "tea"].map((name) => testProject.readLockEntry(name).id);
  expect((await testProject.api.listSkillIds()).sort()).toEqual(ids.toSorted());
  expect((await testProject.callOk(getPins)).skills).toEqual(containerSkills(testProject.readLockfile()));
  expect((await testProject.callOk(getPins, { set: "app" })).skills).toEqual(
    containerSkills(testProject.readLockfile(), { set: "app" }),
  );
  expect(containerSkills(testProject.readLockfile(), { set: "app" })).toMatchObject([{ skill_id: ids[1] }]);
  expect(() => containerSkills(testProject.readLockfile(), { skills: ["pr"] })).toThrow("does not ship");
  expect((await testProject.call(getPins, { skills: ["pr", "tea"] })).error.code).toBe("not-on-api");
  const agent = await testProject.api.client.beta.agents.create({
    name: "a",
    model: "m",
    tools: [{ type: "agent_toolset_20260401" }],
  });
  expect((await testProject.runOk(`deploy --agent ${agent.id} --yes`)).changes.map(({ skill }) => skill)).toEqual([
    "jam",
    "tea",
  ]);

  // The directory is dirty, so the recorded commit does not contain the uploaded version.
  testProject.commitFiles({ "skills/pr/SKILL.md": createClaudeCodeSkillMd("pr", "Two.") });
  writeTree(testProject.dir, { [TEA_FILE]: createClaudeCodeSkillMd("tea", "Two.") });
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  testProject.commit("Release");
  testProject.commitFiles({
    "skills/pr/SKILL.md": createClaudeCodeSkillMd("pr", "Three."),
    [TEA_FILE]: createClaudeCodeSkillMd("tea", "Three."),
  });
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  expect((await testProject.callOk(rollBackSkills, { last: true })).pins.map(({ skill }) => skill).sort()).toEqual([
    "pr",
    "tea",
  ]);
  testProject.commit("Roll back");
  const clone = testProject.clone();
  expect([await readInstalledText(clone, "pr"), await readInstalledText(clone, "tea")]).toEqual([
    createClaudeCodeSkillMd("pr", "Two."),
    createClaudeCodeSkillMd("tea", "Two."),
  ]);
  await clone.callOk(setHolds, { skills: ["pr"], off: true });
  await clone.callOk(rollBackSkills, { skills: ["pr"] });
  expect((await clone.callOk(getStatus, { skills: ["pr"] })).skills).toMatchObject([
    { state: "rolled-back", store: "git" },
  ]);
});

test("without an API key, a git skill is released to the committed lockfile, although API skills default to the local target", async () => {
  const testProject = createTestProject((await createMixedProject()).dir, {});
  expect((await testProject.callOk(publishSkills, { dryRun: true })).target).toBe("local");
  await testProject.callOk(publishSkills, { ...RELEASE_OPTIONS, skills: ["pr"] });
  expect(Object.keys(readJson(testProject.dir, LOCKFILE).gitSkills)).toEqual(["pr"]);
});

test("an upload omits only the Claude Code keys, and a download restores them", async () => {
  const lines = [
    ["---\n# Kept\nname: tea\n"],
    ["hooks:\n  Stop:\n    # Inside\n    - command: 'true' # Why\n", "key"],
    ["\n# Also kept\ndescription: >\n  Use for tea.\n"],
    ["when_to_use: |\n  When thirsty.\n\n  Or cold.\n", "key"],
    ["\nmetadata: { model: kept }\n"],
    ['"argument-hint":\n', "key"],
    ["paths: [a,\n  b]\n", "key"],
    ["---\nmodel: in the body\n"],
  ];
  const fullText = lines.map(([text]) => text).join("");
  const textWithoutKeys = lines.flatMap(([text, isKey]) => (isKey ? [] : text)).join("");
  const testProject = await createProjectWithApi([], {
    [TEA_FILE]: `\ufeff${fullText.replaceAll("\n", "\r\n")}`,
    ...createShipConfig({ tea: SHIP_BOTH }),
  });
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  expect(await downloadPinnedText(testProject, "tea")).toBe(textWithoutKeys);
  const [packed] = (await testProject.callOk(packSkills, { skills: ["tea"], surface: "claude-ai" })).skills;
  expect(await readFirstZipEntry(readFileSync(join(testProject.dir, packed.zip)))).toBe(textWithoutKeys);
  expect((await testProject.callOk(listPackContents)).skills[0].withoutKeys).toEqual({
    keys: ["hooks", "when_to_use", "argument-hint", "paths"],
    digest: packed.digest,
  });
  expect((await testProject.run("pack --list")).stdout).toMatch(/Left out hooks, .*on api/);

  writeTree(testProject.dir, { [TEA_FILE]: createClaudeCodeSkillMd("tea") });
  expect(await readInstalledText(testProject, "tea")).toBe(fullText);
  writeTree(testProject.dir, { [LOCKFILE]: readText(testProject.dir, LOCKFILE).replace("Or cold", "Or warm") });
  expect((await testProject.call(installSkills, { to: createTempDirectory() })).error.code).toBe("digest-mismatch");
});

test("a change to only a Claude Code key is verified, pinned and rolled back like any release", async () => {
  const cases = JSON.stringify({ cases: [{ name: "runs", run: "true" }] });
  const testProject = await createMixedProject(
    { environments: { production: { requireTests: true } } },
    { "skills/tea/evals/cases.yaml": cases },
  );
  const teaSelection = { skills: ["tea"] };
  for (const model of ["opus", "haiku"]) {
    writeTree(testProject.dir, { [TEA_FILE]: createClaudeCodeSkillMd("tea", "One.", model) });
    const { verification } = await testProject.callOk(publishSkills, { ...teaSelection, ...RELEASE_OPTIONS });
    expect(verification).toMatchObject([{ skill: "tea", cases: [{ status: "passed" }] }]);
    expect([await downloadPinnedText(testProject, "tea"), await readInstalledText(testProject, "tea")]).toEqual([
      createSkillMd("tea", "One."),
      createClaudeCodeSkillMd("tea", "One.", model),
    ]);
  }
  await testProject.callOk(rollBackSkills, teaSelection);
  expect(await readInstalledText(testProject, "tea")).toBe(createClaudeCodeSkillMd("tea", "One.", "opus"));
});

test("pull and import add the directory's Claude Code keys to an external upload", async () => {
  const testProject = await createMixedProject();
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  const externalText = "---\ndescription: >\n  Use for\n  tea.\nname: tea\n---\nTheirs.\n";
  await testProject.api.client.skills.versions.create(
    testProject.readLockEntry("tea").id,
    await createSkillUpload("tea", "", { "SKILL.md": externalText }),
  );
  await testProject.callOk(pullSkill, { skill: "tea" });
  expect(readText(testProject.dir, TEA_FILE)).toBe(externalText.replace("tea\n---", "tea\nmodel: opus\n---"));
  await testProject.callOk(importRemoteSkills);
  expect((await testProject.callOk(publishSkills, RELEASE_OPTIONS)).results.map(({ action }) => action)).toEqual(
    Array(3).fill("unchanged"),
  );
  await testProject.callOk(pullSkill, { skill: "tea", version: "v1" });
  expect(readText(testProject.dir, TEA_FILE)).toBe(createClaudeCodeSkillMd("tea", "One."));
});

test("a merge conflicts if two branches recorded one upload with different Claude Code keys", async () => {
  const testProject = await createMixedProject();
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  testProject.commit("Release");
  for (const [branch, model] of [
    ["a", "haiku"],
    ["b", "sonnet"],
  ]) {
    testProject.runGit("checkout", "-q", "-b", branch, "main");
    writeTree(testProject.dir, { [TEA_FILE]: createClaudeCodeSkillMd("tea", "One.", model) });
    await testProject.callOk(publishSkills, RELEASE_OPTIONS);
    testProject.commit("Release");
  }
  testProject.tryGit("merge", "a");
  expect((await testProject.call(mergeLockfiles, { action: "merge" })).error.message).toContain(
    "different Claude Code keys",
  );
  await testProject.callOk(mergeLockfiles, { action: "merge", prefer: "theirs" });
  expect(await readInstalledText(testProject, "tea")).toBe(createClaudeCodeSkillMd("tea", "One.", "haiku"));
});

test("changing `ship` in either direction is a release, after which the API skill can be deleted", async () => {
  const testProject = await createMixedProject();
  const isMounted = (name: string) => getMountedVersion(testProject.readLockfile(), name, "production") !== undefined;
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  testProject.commit("Release");
  writeTree(testProject.dir, createShipConfig({ pr: SHIP_BOTH, tea: SHIP_CLAUDE_CODE }));
  expect((await testProject.callOk(getStatus)).skills.map(({ state }) => state)).toEqual([
    "current",
    "modified",
    "modified",
  ]);
  expect((await testProject.callOk(diffBase, { base: "HEAD" })).skills.map(({ release }) => release.outcome)).toEqual([
    "moved",
    "moved",
  ]);
  await testProject.callOk(publishSkills, RELEASE_OPTIONS);
  expect(["pr", "tea"].map(isMounted)).toEqual([true, false]);
  await testProject.callOk(getStatus, { check: true });
  await testProject.callOk(pruneTarget, { olderThan: "0h", yes: true });
  const releasedLockfile = readText(testProject.dir, LOCKFILE);
  await testProject.callOk(rollBackSkills, { last: true });
  expect(["pr", "tea"].map(isMounted)).toEqual([false, true]);
  const { id } = testProject.readLockEntry("tea");
  expect((await testProject.call(deleteTrackedSkill, { skill: id, yes: true })).error.code).toBe("pinned");

  writeTree(testProject.dir, { [LOCKFILE]: releasedLockfile });
  testProject.commit("Move tea to git");
  await testProject.callOk(deleteTrackedSkill, { skill: id, yes: true });
  expect([(await testProject.api.listSkillIds()).includes(id), testProject.readLockEntry("tea")]).toEqual([
    false,
    undefined,
  ]);
  expect(await readInstalledText(testProject, "tea")).toBe(createClaudeCodeSkillMd("tea", "One."));
});

test("a promotion between workspaces copies API and git versions, and uploads only the API skills", async () => {
  const tree = {
    [TEA_FILE]: createClaudeCodeSkillMd("tea", "One."),
    "skills/pr/SKILL.md": createClaudeCodeSkillMd("pr", "One."),
  };
  const testProject = initGitProject(
    await createTwoWorkspaceProject([], tree, {
      ...TWO_WORKSPACE_CONFIG,
      ship: { pr: SHIP_CLAUDE_CODE, tea: SHIP_BOTH },
    }),
  );
  await testProject.callOk(publishSkills, { pin: "staging" });
  testProject.commitFiles({
    [TEA_FILE]: createClaudeCodeSkillMd("tea", "Two."),
    "skills/pr/SKILL.md": createClaudeCodeSkillMd("pr", "Two."),
  });
  await testProject.callOk(promoteSkills, { from: "staging", to: "production" });
  expect([
    countUploads(testProject.production.requests),
    testProject.getPinnedNumber("tea", "production", PRODUCTION_LOCKFILE),
  ]).toEqual([1, 1]);
  expect([await readInstalledText(testProject, "pr"), await readInstalledText(testProject, "tea")]).toEqual([
    createClaudeCodeSkillMd("pr", "One."),
    createClaudeCodeSkillMd("tea", "One."),
  ]);
});
