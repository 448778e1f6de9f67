import { expect, test } from "vitest";
import { mergeAgents } from "../../src/lockfile/merge.js";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { deployAgentSkills } from "../../src/operations/deploy.js";
import { rollBackSkills, unpinSkill } from "../../src/operations/move-pins.js";
import { pruneTarget } from "../../src/operations/prune.js";
import { publishSkills } from "../../src/operations/publish.js";
import { getStatus } from "../../src/operations/status.js";
import { readJson, readText, writeTree } from "../support/directory.js";
import { createProjectWithApi, LOCKFILE } from "../support/project.js";

const XLSX = { type: "anthropic", skill_id: "xlsx", version: "latest" };

async function createProjectWithAgent() {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.callOk(publishSkills, { pin: true });
  const { agents } = testProject.api.client.beta;
  const tools = [{ type: "agent_toolset_20260401" }];
  const { id } = await agents.create({ name: "Helper", model: "claude-sonnet-5-5", skills: [XLSX], tools });
  return {
    ...testProject,
    id,
    agents,
    deploy: (options = {}) => testProject.callOk(deployAgentSkills, { agent: id, yes: true, ...options }),
    getSkills: async () => (await agents.retrieve(id)).skills,
    getPin: (name: string) => ({
      type: "custom",
      skill_id: testProject.readLockEntry(name).id,
      version: testProject.readLockEntry(name).versions[0].id,
    }),
  };
}

test.each(["recorded", "unrecorded"])(
  "after the first release is rolled back, a deploy removes its skills from the agent (%s deploy)",
  async (kind) => {
    const testProject = await createProjectWithAgent();
    const lockfile = readText(testProject.dir, LOCKFILE);
    await testProject.deploy();
    if (kind === "unrecorded") writeTree(testProject.dir, { [LOCKFILE]: lockfile });
    await testProject.callOk(rollBackSkills, { last: true });
    expect((await testProject.run(`deploy --agent ${testProject.id} --yes`)).stdout).toMatch(
      /Remove jam v1\n +Remove tea v1\n/,
    );
    expect(await testProject.getSkills()).toEqual([XLSX]);
    expect(await testProject.deploy()).toMatchObject({ changes: [], removed: [], recorded: false });
  },
);

test("a rollback lists the outdated agent and its deploy command without a request, and status --check fails until it is run", async () => {
  const testProject = await createProjectWithAgent();
  await testProject.deploy();
  const originalSkills = await testProject.getSkills();
  await testProject.release("tea", "Bad.");
  await testProject.deploy();
  await testProject.callOk(getStatus, { check: true });

  testProject.api.requests.length = 0;
  const { behind } = await testProject.callOk(rollBackSkills, { last: true, offline: true });
  const command = `skillkit deploy --agent ${testProject.id} --env production`;
  expect([behind, testProject.api.requests]).toEqual([
    [{ kind: "agent", name: "Helper", id: testProject.id, env: "production", command }],
    [],
  ]);
  expect((await testProject.run("rollback --last --offline")).stdout).toContain(command);
  for (const offline of [true, false]) {
    const { agents, error } = await testProject.call(getStatus, { check: true, offline });
    expect(agents).toMatchObject([{ state: "outdated", outdatedSkills: ["tea"], isLive: !offline, command }]);
    expect(error.message).toContain("1 agent is not current");
  }
  await testProject.runOk(`${command.replace("skillkit ", "")} --yes`);
  expect([await testProject.getSkills(), (await testProject.callOk(rollBackSkills, { last: true })).behind]).toEqual([
    originalSkills,
    [],
  ]);
});

test("a checkout that lacks a rollback cannot redeploy the rolled-back release without --replace", async () => {
  const testProject = await createProjectWithAgent();
  testProject.editSkill("tea", "Bad.");
  testProject.editSkill("pie", "Bad too.");
  await testProject.callOk(publishSkills, { pin: true });
  await testProject.deploy();
  const [staleLockfile, badSkills] = [readText(testProject.dir, LOCKFILE), await testProject.getSkills()];
  await testProject.callOk(rollBackSkills, { last: true });
  const { version } = (await testProject.deploy()).agent;
  const restoredSkills = await testProject.getSkills();

  writeTree(testProject.dir, { [LOCKFILE]: staleLockfile });
  const command = `deploy --agent ${testProject.id} --env production`;
  const error = {
    code: "agent-changed",
    message: expect.stringMatching(/pie.*tea on the agent Helper/),
    help: expect.stringContaining(`${command} --replace ${version}`),
  };
  expect((await testProject.call(getStatus)).agents).toMatchObject([{ state: "outdated", error }]);
  testProject.editSkill("jam", "An unrelated release.");
  await testProject.callOk(publishSkills, { pin: true, skills: ["jam"] });
  for (const flags of ["--yes", "--dry-run", `--yes --replace ${version - 1}`])
    expect((await testProject.runJson(`${command} ${flags}`)).error).toMatchObject(error);
  expect(await testProject.getSkills()).toEqual(restoredSkills);

  await testProject.runOk(`${command} --yes --replace ${version}`);
  expect(await testProject.getSkills()).toEqual(expect.arrayContaining([badSkills.at(-1)]));
});

test.each(["rollback", "git revert"])(
  "a deploy follows a %s that leaves no record of the previous deploy",
  async (kind) => {
    const testProject = await createProjectWithAgent();
    await testProject.deploy();
    const originalSkills = await testProject.getSkills();
    testProject.runGit("init", "-q");
    testProject.commit("First release");
    await testProject.release("tea", "Bad.");
    const lockfile = readText(testProject.dir, LOCKFILE);
    await testProject.deploy();
    if (kind === "rollback") {
      writeTree(testProject.dir, { [LOCKFILE]: lockfile });
      await testProject.callOk(rollBackSkills, { last: true });
    } else {
      testProject.commit("Bad release");
      testProject.runGit("revert", "--no-edit", "HEAD");
    }
    await testProject.deploy();
    expect(await testProject.getSkills()).toEqual(originalSkills);
  },
);

test("status reports, and a deploy removes, a rolled-back skill that another checkout added to the agent again", async () => {
  const testProject = await createProjectWithAgent();
  await testProject.release("pie", "Bad.");
  await testProject.callOk(rollBackSkills, { last: true });
  await testProject.deploy();
  const restoredSkills = await testProject.getSkills();
  await testProject.agents.update(testProject.id, { skills: [...restoredSkills, testProject.getPin("pie")] });
  expect((await testProject.callOk(getStatus)).agents).toMatchObject([{ state: "outdated", outdatedSkills: ["pie"] }]);
  await testProject.deploy();
  expect(await testProject.getSkills()).toEqual(restoredSkills);
});

test("an agent deployed with one selected skill gains no other, and a deploy removes that skill after its deletion", async () => {
  const testProject = await createProjectWithAgent();
  await testProject.deploy({ skills: ["tea"] });
  testProject.editSkill("jam", "Two.");
  expect((await testProject.callOk(publishSkills, { pin: true })).behind).toEqual([]);
  await testProject.callOk(unpinSkill, { skill: "tea" });
  const { behind } = await testProject.callOk(deleteTrackedSkill, { skill: "tea", forget: true, yes: true });
  expect(behind).toMatchObject([{ command: `skillkit deploy tea --agent ${testProject.id} --env production` }]);
  await testProject.deploy({ skills: ["tea"] });
  expect(await testProject.getSkills()).toEqual([XLSX]);
});

test("a deploy keeps a skill that was attached manually or deployed from another environment", async () => {
  const testProject = await createProjectWithAgent();
  await testProject.callOk(publishSkills, { pin: "staging" });
  await testProject.callOk(unpinSkill, { skill: "jam" });
  await testProject.deploy();
  await testProject.agents.update(testProject.id, { skills: [testProject.getPin("tea"), testProject.getPin("jam")] });
  expect(await testProject.deploy()).toMatchObject({ removed: [], kept: 1 });

  await testProject.deploy({ skills: ["jam"], env: "staging" });
  expect((await testProject.deploy({ skills: ["tea"] })).removed).toEqual([]);
  expect((await testProject.deploy()).removed).toMatchObject([{ skill: "jam" }]);
});

test("a deploy to an archived agent removes its record", async () => {
  const testProject = await createProjectWithAgent();
  await testProject.deploy();
  expect(readJson(testProject.dir, LOCKFILE).agents[testProject.id]).toMatchObject({
    name: "Helper",
    sources: [{ env: "production" }],
  });
  await testProject.agents.archive(testProject.id);
  expect((await testProject.call(deployAgentSkills, { agent: testProject.id, yes: true })).error.code).toBe(
    "agent-archived",
  );
  expect(readJson(testProject.dir, LOCKFILE).agents).toBeUndefined();
});

test("a merge keeps the record with the higher agent version, and a removal on one side", () => {
  const createRecord = (version: number) => ({ name: "Helper", version, sources: [], skills: {} });
  const base = { agents: { a: createRecord(1), b: createRecord(1) } };
  const firstSide = { agents: { a: createRecord(3), b: createRecord(1) } };
  const secondSide = { agents: { a: createRecord(2), c: createRecord(1) } };
  const expected = { a: createRecord(3), c: createRecord(1) };
  expect(mergeAgents({ ours: firstSide, theirs: secondSide, base })).toEqual(expected);
  expect(mergeAgents({ ours: secondSide, theirs: firstSide, base })).toEqual(expected);
});

test("delete fails until a deploy removes the skill from the agent and that record is committed", async () => {
  const testProject = await createProjectWithAgent();
  const deleteJam = () => testProject.call(deleteTrackedSkill, { skill: "jam", yes: true });
  await testProject.deploy();
  await testProject.callOk(unpinSkill, { skill: "jam" });
  expect((await deleteJam()).error).toMatchObject({
    code: "pinned",
    message: `cannot delete jam: ${LOCKFILE} records that the agent Helper uses it`,
    help: expect.stringContaining(`skillkit deploy jam --agent ${testProject.id} --env production`),
  });

  testProject.runGit("init", "-q");
  testProject.commit("Unpin jam");
  await testProject.deploy({ skills: ["jam"] });
  expect((await deleteJam()).error.message).toBe(
    `cannot delete jam: ${LOCKFILE} in HEAD records that the agent Helper uses it`,
  );
  expect(await testProject.api.listSkillIds()).toHaveLength(2);

  testProject.commit("Deploy");
  await deleteJam();
  expect(await testProject.api.listSkillIds()).toEqual([testProject.readLockEntry("tea").id]);
});

test("prune keeps the version that a deployed agent uses", async () => {
  const testProject = await createProjectWithAgent();
  const pruneVersions = async () =>
    (await testProject.callOk(pruneTarget, { olderThan: "0d", yes: true })).results.map(
      ({ version }) => version.number,
    );
  await testProject.release("tea", "Bad.");
  await testProject.deploy();
  await testProject.callOk(rollBackSkills, { skills: ["tea"], hold: false });
  await testProject.release("tea", "Fixed.");
  expect(await pruneVersions()).toEqual([]);

  await testProject.deploy();
  expect(await pruneVersions()).toEqual([2]);
});
