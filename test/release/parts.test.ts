import { expect, test } from "vitest";
import { getReleasedPlugins } from "../../src/lockfile/parts.js";
import { readLockfile } from "../../src/lockfile/read.js";
import { diffBase, diffVersions } from "../../src/operations/diff.js";
import { mergeLockfiles } from "../../src/operations/lock.js";
import { getReleaseLog } from "../../src/operations/log.js";
import { pinSkill, rollBackSkills, setHolds, unpinSkill } from "../../src/operations/move-pins.js";
import { getPins } from "../../src/operations/pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { publishSkills } from "../../src/operations/publish.js";
import { getStatus } from "../../src/operations/status.js";
import { containerSkills } from "../../src/runtime/index.js";
import { createSkillFiles, createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import { countUploads, createProjectWithApi, createTestProject, LOCKFILE } from "../support/project.js";
import { createTwoWorkspaceProject, PRODUCTION_LOCKFILE, TWO_WORKSPACE_CONFIG } from "../support/workspaces.js";

const [OLD_XLSX, NEW_XLSX] = ["20251013", "20251120"];
const COMMAND_FILE = "own/commands/menu.md";

/** A set of every skill and one version of xlsx, and a plugin with one command. */
function createFiles(xlsxVersion: string, commandText: string, config: object = {}) {
  const sets = { finance: ["*", `anthropic:xlsx@${xlsxVersion}`] };
  const plugins = { kitchen: { skills: ["*"], folder: "own" } };
  return { "skillkit.config.json": JSON.stringify({ sets, plugins, ...config }), [COMMAND_FILE]: `${commandText}\n` };
}

function withHelpers(testProject, config: object = {}, lockfileName = LOCKFILE) {
  testProject.runGit("init", "-q");
  return {
    ...testProject,
    save(xlsxVersion: string, commandText: string) {
      writeTree(testProject.dir, createFiles(xlsxVersion, commandText, config));
      testProject.commit("Edit");
    },
    getMounted: () => containerSkills(readJson(testProject.dir, lockfileName), { set: "finance" }),
    getPlugin: () =>
      getReleasedPlugins(readLockfile(`${testProject.dir}/${lockfileName}`, testProject.dir), "production").get(
        "kitchen",
      ),
  };
}

async function createReleasedProject() {
  const testProject = withHelpers(await createProjectWithApi());
  testProject.save(OLD_XLSX, "Good.");
  await testProject.callOk(publishSkills, { pin: true });
  testProject.commit("Release");
  return testProject;
}

const getOutcomes = ({ parts }) => Object.fromEntries(parts.map(({ part, outcome }) => [part, outcome]));
const getStates = ({ parts }) => parts.map(({ state }) => state);

test("a change to only a set and a plugin is previewed, printed, logged, undone and held", async () => {
  const testProject = await createReleasedProject();
  const [goodSet, goodPlugin] = [testProject.getMounted(), testProject.getPlugin()];
  writeTree(testProject.dir, createFiles(NEW_XLSX, "Bad."));
  expect(getStates(await testProject.callOk(getStatus))).toEqual(["modified", "modified"]);
  expect((await testProject.call(getStatus, { check: true })).error.code).toBe("not-current");
  expect((await testProject.callOk(diffBase, { base: "HEAD" })).parts).toHaveLength(2);
  expect((await testProject.callOk(diffVersions, { skill: "set:finance" })).files[0].patch).toContain(
    `+    "anthropic:xlsx@${NEW_XLSX}"`,
  );
  expect((await testProject.callOk(diffVersions, { skill: "plugin:kitchen" })).files).toMatchObject([
    { path: "commands/menu.md", patch: expect.stringContaining("+Bad.") },
  ]);
  expect((await testProject.callOk(getPins, { set: "finance" })).skills).toEqual(goodSet);

  testProject.commit("Edit");
  const lockfileText = readText(testProject.dir, LOCKFILE);
  const moved = { "set:finance": "moved", "plugin:kitchen": "moved" };
  expect([
    getOutcomes(await testProject.callOk(publishSkills, { pin: true, dryRun: true })),
    readText(testProject.dir, LOCKFILE),
  ]).toEqual([moved, lockfileText]);
  const { stdout } = await testProject.run("publish --pin");
  expect(stdout).toContain(`Pinned set:finance production v1 → v2  (anthropic:xlsx@${OLD_XLSX} → ${NEW_XLSX})`);
  expect(stdout).toContain("Pinned plugin:kitchen production v1 → v2  (files)");
  expect([testProject.getMounted()[0].version, getStates(await testProject.callOk(getStatus))]).toEqual([
    NEW_XLSX,
    ["current", "current"],
  ]);
  expect((await testProject.callOk(getReleaseLog, { limit: 1 })).entries).toMatchObject([
    { skill: "plugin:kitchen", kind: "plugin", details: ["files"] },
    { skill: "set:finance", kind: "set" },
  ]);

  await testProject.callOk(rollBackSkills, { last: true, offline: true });
  const held = { "set:finance": "held", "plugin:kitchen": "held" };
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual(held);
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: "staging" }))).toEqual(held);
  expect([testProject.getMounted(), testProject.getPlugin(), testProject.getPinnedNumber("tea")]).toEqual([
    goodSet,
    goodPlugin,
    1,
  ]);
  expect(getStates(await testProject.callOk(getStatus))).toEqual(["held", "held"]);

  await testProject.callOk(setHolds, { skills: ["set:finance", "plugin:kitchen"], off: true });
  testProject.save(NEW_XLSX, "Fixed.");
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual({
    ...moved,
    "set:finance": "held",
  });
  await testProject.callOk(pinSkill, { skill: "set:finance", version: "v2" });
  expect(testProject.getMounted()[0].version).toBe(NEW_XLSX);
});

test("a part removed from the config is unpinned by a release, and restored by its rollback", async () => {
  const testProject = await createReleasedProject();
  const [mounted, plugin] = [testProject.getMounted(), testProject.getPlugin()];
  writeTree(testProject.dir, { "skillkit.config.json": "{}" });
  expect((await testProject.callOk(getPins, { set: "finance" })).skills).toEqual(mounted);
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual({
    "plugin:kitchen": "removed",
    "set:finance": "removed",
  });
  expect([readJson(testProject.dir, LOCKFILE).sets, testProject.getPlugin()]).toEqual([undefined, undefined]);
  await testProject.callOk(rollBackSkills, { last: true });
  expect([testProject.getMounted(), testProject.getPlugin()]).toEqual([mounted, plugin]);
});

test("a rolled-back new skill rejoins its set and plugin once its hold is lifted", async () => {
  const testProject = await createReleasedProject();
  await testProject.release("pie", "Bad.");
  expect(testProject.getMounted()).toHaveLength(3);
  await testProject.callOk(rollBackSkills, { last: true });
  await testProject.callOk(publishSkills, { pin: true });
  expect([
    testProject.getMounted().length,
    (await testProject.callOk(rollBackSkills, { last: true })).alreadyUndone,
  ]).toEqual([2, true]);
  await testProject.callOk(setHolds, { skills: ["pie"], off: true });
  await testProject.release("pie", "Fixed.");
  expect([testProject.getMounted().length, testProject.getPlugin().skills]).toEqual([3, ["pie", "tea"]]);
});

test("pin adds a newly pinned skill to its set, and releases no other config change", async () => {
  const testProject = await createReleasedProject();
  writeTree(testProject.dir, createSkillFiles("pie", "jam"));
  await testProject.callOk(publishSkills);
  await testProject.callOk(pinSkill, { skill: "pie", version: "v1" });
  expect(testProject.getMounted()).toHaveLength(3);
  testProject.save(NEW_XLSX, "Good.");
  await testProject.callOk(pinSkill, { skill: "jam", version: "v1" });
  expect(testProject.getMounted()[0].version).toBe(OLD_XLSX);
});

test("publishing one skill does not change a plugin that does not contain it", async () => {
  const config = { plugins: { kitchen: { skills: ["tea"], folder: "own" } } };
  const testProject = withHelpers(await createProjectWithApi(["tea", "jam"]), config);
  testProject.save(OLD_XLSX, "Good.");
  await testProject.callOk(publishSkills, { pin: true });
  writeTree(testProject.dir, { [COMMAND_FILE]: "Uncommitted.\n" });
  expect(getOutcomes(await testProject.callOk(publishSkills, { skills: ["jam"], pin: true }))).toEqual({
    "set:finance": "unchanged",
  });
  expect((await testProject.call(publishSkills, { skills: ["tea"], pin: true })).error.code).toBe("uncommitted");
  testProject.commit("Edit");
  const result = await testProject.callOk(publishSkills, { skills: ["plugin:kitchen"], pin: true });
  expect([result.pins, getOutcomes(result)]).toEqual([[], { "plugin:kitchen": "moved" }]);
});

test.each(["xlsx@20991231", "xlsx@20240101", "xlsx@20251399", "xslx@20251013"])(
  "anthropic:%s is rejected before any upload",
  async (member) => {
    const config = { sets: { finance: ["tea", `anthropic:${member}`] } };
    const testProject = await createProjectWithApi(["tea"], { "skillkit.config.json": JSON.stringify(config) });
    expect([
      (await testProject.call(publishSkills, { pin: true })).error.code,
      countUploads(testProject.api.requests),
    ]).toEqual(["version-unknown", 0]);
  },
);

test("built-in skill versions are validated against the target if it lists them", async () => {
  const testProject = withHelpers(await createProjectWithApi());
  const time = "2025-10-13T00:00:00Z";
  const responses = {
    "/v1/skills/xlsx": {
      id: "xlsx",
      display_name: "xlsx",
      latest_version_id: OLD_XLSX,
      created_at: time,
      updated_at: time,
    },
    [`/v1/skills/xlsx/versions/${OLD_XLSX}`]: { id: OLD_XLSX, name: "xlsx", created_at: time },
  };
  testProject.api.intercept = (request, next) => {
    const body = responses[new URL(request.url).pathname];
    return body ? Response.json(body) : next();
  };
  testProject.save(NEW_XLSX, "Good.");
  expect((await testProject.call(publishSkills, { pin: true })).error.code).toBe("version-unknown");
  testProject.save(OLD_XLSX, "Good.");
  await testProject.callOk(publishSkills, { pin: true });
});

test.each([
  ["one target", async () => withHelpers(await createProjectWithApi())],
  [
    "two targets",
    async () => withHelpers(await createTwoWorkspaceProject(), TWO_WORKSPACE_CONFIG, PRODUCTION_LOCKFILE),
  ],
])(
  "on %s, promote copies the source's recorded parts, current or at a commit, and ignores the config",
  async (_, create) => {
    const testProject = await create();
    const commits = [];
    for (const [xlsxVersion, commandText] of [
      [OLD_XLSX, "One."],
      [NEW_XLSX, "Two."],
    ]) {
      testProject.save(xlsxVersion, commandText);
      await testProject.callOk(publishSkills, { pin: "staging" });
      testProject.commit("Release");
      commits.push(testProject.runGit("rev-parse", "HEAD"));
    }
    testProject.save("20251201", "Unreleased.");
    const options = { from: "staging", to: "production" };

    await testProject.callOk(promoteSkills, { ...options, at: commits[0] });
    const firstPlugin = testProject.getPlugin();
    expect(testProject.getMounted().map(({ version }) => version)).toEqual([
      OLD_XLSX,
      expect.stringMatching(/^skver_/),
    ]);
    const moved = { "plugin:kitchen": "moved", "set:finance": "moved" };
    expect(getOutcomes(await testProject.callOk(promoteSkills, { ...options, dryRun: true, offline: true }))).toEqual(
      moved,
    );
    expect(getOutcomes(await testProject.callOk(promoteSkills, options))).toEqual(moved);
    expect(testProject.getMounted()[0].version).toBe(NEW_XLSX);
    expect(
      (await testProject.callOk(diffVersions, { skill: "plugin:kitchen", from: "staging", to: "production" })).files,
    ).toEqual([]);
    expect((await testProject.call(promoteSkills, { ...options, at: commits[0] })).error.code).toBe("mismatch");

    await testProject.callOk(rollBackSkills, { last: true, env: "production" });
    expect([testProject.getMounted()[0].version, testProject.getPlugin()]).toEqual([OLD_XLSX, firstPlugin]);
  },
);

test.each(["committed", "untracked"])(
  "the first rollback after a %s lockfile with no parts restores the earlier set and plugin",
  async (state) => {
    const testProject = await createReleasedProject();
    const [mounted, { files }] = [testProject.getMounted(), testProject.getPlugin()];
    const { parts: _, pluginsRecorded: __, ...earlierFormat } = readJson(testProject.dir, LOCKFILE);
    writeTree(testProject.dir, { [LOCKFILE]: JSON.stringify(earlierFormat, null, 2) });
    testProject.runGit("reset", "-q", "HEAD~1");
    if (state === "untracked") writeTree(testProject.dir, { ".gitignore": `${LOCKFILE}\n` });
    testProject.commit("Release");
    expect(getStates(await testProject.callOk(getStatus))).toEqual(["current", "current"]);

    testProject.save(NEW_XLSX, "Bad.");
    await testProject.callOk(publishSkills, { pin: "staging" });
    testProject.commit("Release to staging");
    await testProject.callOk(promoteSkills, { from: "staging", to: "production" });
    expect(testProject.getPlugin().files.checksum).not.toBe(files.checksum);
    await testProject.callOk(rollBackSkills, { last: true });
    expect([testProject.getMounted(), testProject.getPlugin().files.checksum]).toEqual([mounted, files.checksum]);
  },
);

test("a reverted release of a set and a plugin is held", async () => {
  const testProject = await createReleasedProject();
  testProject.save(NEW_XLSX, "Bad.");
  await testProject.callOk(publishSkills, { pin: true });
  testProject.commit("Release");
  testProject.runGit("revert", "--no-edit", "HEAD");
  expect(getStates(await testProject.callOk(getStatus))).toEqual(["held", "held"]);
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual({
    "set:finance": "held",
    "plugin:kitchen": "held",
  });
});

test("the rollback of an unpin returns the skill to its set", async () => {
  const testProject = await createReleasedProject();
  const mounted = testProject.getMounted();
  writeTree(testProject.dir, { "skillkit.config.json": "{}" });
  await testProject.callOk(unpinSkill, { skill: "tea" });
  expect(testProject.getMounted()).toHaveLength(1);
  await testProject.callOk(rollBackSkills, { last: true });
  expect(testProject.getMounted()).toEqual(mounted);
});

/** Releases `theirFiles` in a project and `ourFiles` in its clone. Returns the clone, in a conflicted merge. */
async function createConflict(ourFiles: object, theirFiles: object) {
  const testProject = withHelpers(await createProjectWithApi(), { plugins: undefined });
  testProject.save(OLD_XLSX, "Good.");
  await testProject.callOk(publishSkills, { pin: true });
  testProject.commit("Release");
  const clone = createTestProject(createTempDirectory(), testProject.api.env);
  clone.runGit("clone", "-q", testProject.dir, ".");
  for (const [side, files] of [
    [testProject, theirFiles],
    [clone, ourFiles],
  ]) {
    writeTree(side.dir, files);
    await side.callOk(publishSkills, { pin: true });
    side.runGit("commit", "-qm", "Release", LOCKFILE);
  }
  expect(clone.tryGit("pull", "--no-rebase")).toBe(1);
  return withHelpers(clone);
}

test("a merge keeps what each side added to a set, and the later release can still be undone", async () => {
  const testProject = await createConflict(createSkillFiles("pie"), createSkillFiles("jam"));
  await testProject.callOk(mergeLockfiles, { action: "merge" });
  expect(readJson(testProject.dir, LOCKFILE).sets.production.finance.slice(1)).toEqual(["jam", "pie", "tea"]);
  await testProject.callOk(rollBackSkills, { last: true });
  expect(readJson(testProject.dir, LOCKFILE).sets.production.finance.slice(1)).toEqual(["jam", "tea"]);
});

test("a merge conflicts on two versions of one built-in skill", async () => {
  const [ours, theirs] = [NEW_XLSX, "20251201"].map((version) => createFiles(version, "Good.", { plugins: undefined }));
  const testProject = await createConflict(ours, theirs);
  expect((await testProject.call(mergeLockfiles, { action: "merge" })).error.message).toContain(
    "set:finance in production",
  );
});
