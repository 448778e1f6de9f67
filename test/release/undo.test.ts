import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { importRemoteSkills } from "../../src/operations/import.js";
import { mergeLockfiles } from "../../src/operations/lock.js";
import { getReleaseLog } from "../../src/operations/log.js";
import { pinSkill, rollBackSkills, setHolds, unpinSkill } from "../../src/operations/move-pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { publishSkills } from "../../src/operations/publish.js";
import { getStatus } from "../../src/operations/status.js";
import { createTempDirectory, readJson, readText, writeTree } from "../support/directory.js";
import { createProjectWithApi, createTestProject, LOCKFILE } from "../support/project.js";
import { interceptFirst } from "../support/server.js";
import { createTwoWorkspaceProject } from "../support/workspaces.js";

const getOutcomes = ({ pins }) => Object.fromEntries(pins.map(({ skill, outcome }) => [skill, outcome]));

/** The last release changed tea, added pie, and did not change jam. */
async function createProjectWithBadRelease() {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  await testProject.callOk(publishSkills, { pin: true });
  testProject.editSkill("tea", "Bad.");
  testProject.editSkill("pie", "Bad too.");
  await testProject.callOk(publishSkills, { pin: true });
  return testProject;
}

test("--last undoes a full release offline, and later edits stay held until the hold is lifted", async () => {
  const testProject = await createProjectWithBadRelease();
  const rollbackRun = await testProject.run(["rollback", "--last", "--offline", "-m", "Wrong totals"], {
    ANTHROPIC_API_KEY: undefined,
  });
  expect(rollbackRun.stdout).toMatch(/pie.*\n(.*\n)?.*tea production v2 → v1/);
  expect(["tea", "jam", "pie"].map((name) => testProject.getPinnedNumber(name))).toEqual([1, 1, undefined]);

  testProject.editSkill("tea", "Bad, and edited.");
  testProject.editSkill("jam", "Good.");
  const publishRun = await testProject.run("publish --pin");
  expect([publishRun.code, publishRun.stdout]).toEqual([0, expect.stringMatching(/Held tea .*Wrong totals/)]);
  await testProject.callOk(publishSkills, { pin: "staging" });
  await testProject.callOk(pinSkill, { skill: "pie", version: "v1", env: "staging" });
  expect(getOutcomes(await testProject.callOk(promoteSkills, { from: "staging", to: "production" }))).toEqual({
    jam: "unchanged",
    pie: "held",
    tea: "held",
  });
  expect(
    getOutcomes({
      pins: (await testProject.callOk(importRemoteSkills, { pin: true })).results.flatMap(({ pin }) => pin ?? []),
    }),
  ).toEqual({ pie: "held" });
  expect((await testProject.callOk(getStatus)).skills.map(({ state }) => state)).toEqual(["current", "held", "held"]);
  expect((await testProject.run("status")).stdout).toContain("Wrong totals");

  await testProject.runOk("hold tea pie --off");
  // Rolled-back content stays blocked, even if it was the skill's first version.
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual({
    jam: "unchanged",
    pie: "held",
    tea: "moved",
  });
  await testProject.callOk(importRemoteSkills, { pin: true });
  expect(testProject.getPinnedNumber("pie")).toBeUndefined();
});

test("--last prints the id, author and message of the release that it undoes", async () => {
  const testProject = await createProjectWithApi(["tea"]);
  await testProject.callOk(publishSkills, { pin: true, message: "Add tea" });
  const [{ release, by, at }] = (await testProject.callOk(getReleaseLog)).entries;
  const description = `release ${release} by ${by} on ${at.slice(0, 10)} (Add tea)`;
  expect((await testProject.run("rollback --last --dry-run")).stdout).toContain(`Would undo ${description}`);
  expect((await testProject.run("rollback --last")).stdout).toContain(`Undid ${description}`);
  expect((await testProject.run("rollback --last")).stdout).not.toContain("Undid");
});

test("--last is idempotent, and --release undoes earlier releases, including an unpin", async () => {
  const testProject = await createProjectWithBadRelease();
  await testProject.callOk(unpinSkill, { skill: "jam" });
  const getPins = () => ["tea", "jam", "pie"].map((name) => testProject.getPinnedNumber(name) ?? 0);
  const [unpinId, secondId, firstId] = new Set(
    (await testProject.callOk(getReleaseLog)).entries.map(({ release }) => release),
  );

  const results = await Promise.all([
    testProject.runOk("rollback --last --offline"),
    testProject.runOk("rollback --last --offline"),
  ]);
  expect(results.map(({ alreadyUndone }) => alreadyUndone).sort()).toEqual([false, true]);
  const lockfileText = readText(testProject.dir, LOCKFILE);
  expect(await testProject.run("rollback --last")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`release ${unpinId} to production is already undone`),
  });
  expect([getPins(), readText(testProject.dir, LOCKFILE)]).toEqual([[2, 1, 1], lockfileText]);

  expect((await testProject.call(rollBackSkills, { release: firstId })).error.message).toContain(
    `${secondId} has moved tea since`,
  );
  for (const [release, expected] of [
    [secondId, [1, 1, 0]],
    [secondId, [1, 1, 0]],
    [firstId, [0, 0, 0]],
  ]) {
    await testProject.callOk(rollBackSkills, { release });
    expect(getPins()).toEqual(expected);
  }
  const [{ release: rollbackId }] = (await testProject.callOk(getReleaseLog)).entries;
  for (const release of [rollbackId, "00000000"]) {
    expect((await testProject.call(rollBackSkills, { release })).error.code).toBe("no-previous");
  }
});

test("--last completes a release that was partly undone by name, and --release infers its environment", async () => {
  const testProject = await createProjectWithBadRelease();
  await testProject.callOk(rollBackSkills, { skills: ["tea"] });
  expect(getOutcomes(await testProject.callOk(rollBackSkills, { last: true }))).toEqual({ pie: "removed" });

  await testProject.callOk(publishSkills, { skills: ["jam"], pin: "staging" });
  const [{ release }] = (await testProject.callOk(getReleaseLog)).entries;
  expect((await testProject.call(rollBackSkills, { release, env: "production" })).error.help).toContain(
    "--env staging",
  );
  expect((await testProject.callOk(rollBackSkills, { release })).pins).toMatchObject([
    { skill: "jam", env: "staging", outcome: "removed" },
  ]);
});

test("--last is atomic, affects only its environment, and never removes imported pins", async () => {
  const testProject = await createProjectWithBadRelease();
  await testProject.callOk(publishSkills, { pin: "staging" });
  const before = readText(testProject.dir, LOCKFILE);
  await testProject.api.client.skills.versions.delete(testProject.readLockEntry("tea").versions[0].id, {
    skill_id: testProject.readLockEntry("tea").id,
  });
  expect((await testProject.call(rollBackSkills, { last: true })).error.code).toBe("version-gone");
  expect((await testProject.call(rollBackSkills, { last: true, skills: ["tea"] })).error.code).toBe("usage");
  expect(readText(testProject.dir, LOCKFILE)).toBe(before);

  rmSync(join(testProject.dir, LOCKFILE));
  await testProject.callOk(importRemoteSkills, { pin: true });
  expect([
    testProject.getPinnedNumber("tea"),
    (await testProject.call(rollBackSkills, { last: true })).error.code,
  ]).toEqual([1, "no-previous"]);
});

test.each([
  ["rollback", rollBackSkills, { skills: ["tea"] }, 1],
  ["unpin", unpinSkill, { skill: "tea" }, undefined],
  ["pin", pinSkill, { skill: "tea", version: "v1" }, 1],
])("%s holds the skill, unless hold is false", async (action, operation, options, expectedPin) => {
  const testProject = await createProjectWithBadRelease();
  await testProject.callOk(operation, { ...options, message: "Outage", hold: false });
  testProject.editSkill("tea", "Bad.\n");
  expect([
    (await testProject.callOk(publishSkills, { pin: true })).warnings,
    testProject.getPinnedNumber("tea"),
  ]).toEqual([[expect.stringMatching(`undoes the ${action} of tea .*Outage`)], 3]);

  await testProject.callOk(operation, options);
  testProject.editSkill("tea", "Bad.\n\n");
  expect([
    getOutcomes(await testProject.callOk(publishSkills, { pin: true })).tea,
    testProject.getPinnedNumber("tea"),
  ]).toEqual(["held", expectedPin]);
  // An explicit version moves the pin, and the hold stays.
  expect((await testProject.callOk(pinSkill, { skill: "tea", version: "v4" })).pins).toMatchObject([
    { outcome: "moved", hold: {} },
  ]);
});

test("a pin to a newer version sets no hold", async () => {
  const testProject = await createProjectWithBadRelease();
  testProject.editSkill("tea", "Three.");
  await testProject.callOk(publishSkills);
  expect((await testProject.callOk(pinSkill, { skill: "tea", version: "v3" })).pins[0].hold).toBeUndefined();
});

test.each([
  ["a publish", "rollback --last", false],
  ["a publish", "publish --pin", false],
  ["a promotion", "rollback --last", true],
])("after %s, the commands that `%s` prints ship the fix", async (_, command, isPromoted) => {
  const testProject = await createProjectWithApi();
  for (const body of ["Good.", "Bad."]) {
    testProject.editSkill("tea", body);
    await testProject.callOk(publishSkills, { pin: isPromoted ? "staging" : true });
    if (isPromoted) await testProject.callOk(promoteSkills, { from: "staging", to: "production" });
  }
  if (command !== "rollback --last") await testProject.callOk(rollBackSkills, { skills: ["tea"] });
  const [instructions] = /to ship a fix[^(\n]*/.exec((await testProject.run(command)).stdout);
  testProject.editSkill("tea", "Fixed.");
  for (const [, args] of instructions.matchAll(/`skillkit (.*?)`/g)) await testProject.runOk(args);
  expect([testProject.getPinnedNumber("tea"), testProject.getPinnedNumber("tea", "staging")]).toEqual([
    3,
    isPromoted ? 3 : undefined,
  ]);
});

test("content that one environment rolled back is blocked in all others, on any target, unless pinned explicitly", async () => {
  for (const testProject of [await createProjectWithApi(), await createTwoWorkspaceProject()]) {
    for (const body of ["Good.", "Bad."]) {
      testProject.editSkill("tea", body);
      await testProject.callOk(publishSkills, { pin: "staging" });
    }
    await testProject.callOk(rollBackSkills, { last: true, env: "staging" });
    expect((await testProject.callOk(publishSkills, { pin: "production" })).pins).toMatchObject([
      { outcome: "held", rolledBackIn: "staging" },
    ]);
    expect(
      getOutcomes(await testProject.callOk(pinSkill, { skill: "tea", version: "latest", env: "production" })),
    ).toEqual({
      tea: "moved",
    });
    testProject.editSkill("tea", "Fixed.");
    expect(getOutcomes(await testProject.callOk(publishSkills, { pin: "production" }))).toEqual({ tea: "moved" });
  }
});

test("promote --at rejects a commit that is older than one already promoted, on any target", async () => {
  for (const testProject of [await createProjectWithApi(), await createTwoWorkspaceProject()]) {
    testProject.runGit("init", "-q");
    const commits = [];
    for (const body of ["One.", "Two.", "Three."]) {
      testProject.editSkill("tea", body);
      await testProject.callOk(publishSkills, { pin: "staging" });
      testProject.commit(body);
      commits.push(testProject.runGit("rev-parse", "HEAD"));
    }
    const promoteAt = async (index: number) => {
      const result = await testProject.call(promoteSkills, { from: "staging", to: "production", at: commits[index] });
      return result.error?.code ?? getOutcomes(result).tea;
    };
    const actual = [];
    for (const index of [0, 1, 1, 0, 2, 1]) actual.push(await promoteAt(index));
    expect(actual).toEqual(["moved", "moved", "unchanged", "mismatch", "moved", "mismatch"]);
  }
});

/**
 * A repository whose last release changed tea and added pie, and whose lockfile was then restored from the previous
 * commit.
 */
async function revertLastRelease() {
  const testProject = await createProjectWithApi();
  testProject.runGit("init", "-q");
  await testProject.release("tea", "Zero.", "One.");
  testProject.commit("Good release");
  testProject.editSkill("tea", "Bad.");
  testProject.editSkill("pie", "Bad too.");
  await testProject.callOk(publishSkills, { pin: true });
  testProject.commit("Bad release");
  testProject.runGit("checkout", "HEAD~1", "--", LOCKFILE);
  return testProject;
}

test.each(["committed", "uncommitted"])("a %s revert of the lockfile counts as a rollback", async (state) => {
  const testProject = await revertLastRelease();
  if (state === "committed") testProject.commit("Revert");
  expect((await testProject.callOk(getStatus, { skills: ["tea"] })).skills[0].state).toBe("held");
  expect((await testProject.callOk(rollBackSkills, { last: true })).alreadyUndone).toBe(true);
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: "staging" }))).toEqual({
    pie: "held",
    tea: "held",
  });
  testProject.editSkill("tea", "Bad.\n");
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual({ pie: "held", tea: "held" });

  await testProject.callOk(setHolds, { skills: ["tea"], off: true });
  testProject.commit("Lift the hold");
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual({ pie: "held", tea: "moved" });
  expect(
    (await testProject.callOk(getReleaseLog, { skills: ["tea"] })).entries.map(({ action }) => action).slice(0, 4),
  ).toEqual(["publish", "unhold", "rollback", "publish"]);
});

test("a skill that was deleted and recreated is not treated as a revert", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  testProject.runGit("init", "-q");
  await testProject.callOk(publishSkills, { pin: true });
  testProject.commit("Release");
  const lockfile = readJson(testProject.dir, LOCKFILE);
  await testProject.api.client.skills.delete(lockfile.skills.jam.id);
  delete lockfile.skills.jam;
  writeTree(testProject.dir, { [LOCKFILE]: JSON.stringify(lockfile) });
  testProject.commit("Delete jam");
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: true }))).toEqual({
    jam: "moved",
    tea: "unchanged",
  });
});

test("publish pins an earlier upload without a warning if its job never committed the lockfile", async () => {
  const testProject = await createProjectWithApi();
  testProject.runGit("init", "-q");
  await testProject.release("tea", "One.");
  testProject.commit("One");
  await testProject.release("tea", "Two.");
  testProject.runGit("checkout", "--", LOCKFILE);
  expect(await testProject.callOk(publishSkills, { pin: true })).toMatchObject({
    results: [{ action: "recorded" }],
    pins: [{ outcome: "moved" }],
    warnings: [],
  });
});

/** A repository after a bad release, and a CI job's clone of it. */
async function createProjectAndJob() {
  const testProject = await createProjectWithBadRelease();
  testProject.runGit("init", "-q");
  testProject.commit("Bad release");
  const job = createTestProject(createTempDirectory(), testProject.api.env);
  job.runGit("clone", "-q", testProject.dir, ".");
  for (const name of ["tea", "jam", "pie"]) job.editSkill(name, "Edited since.");
  return { testProject, job };
}

test.each(["merge", "rebase"])("a rollback committed while a job publishes wins the %s", async (strategy) => {
  const { testProject, job } = await createProjectAndJob();
  await testProject.callOk(rollBackSkills, { last: true });
  testProject.commit("Undo");
  await job.callOk(publishSkills, { pin: true });
  job.commit("Release");

  expect(job.tryGit("pull", strategy === "merge" ? "--no-rebase" : "--rebase")).toBe(1);
  await job.callOk(mergeLockfiles, { action: "merge" });
  expect(["tea", "jam", "pie"].map((name) => job.getPinnedNumber(name))).toEqual([1, 2, undefined]);
  const { entries } = await job.callOk(getReleaseLog);
  expect(entries.filter(({ overridden }) => overridden).map(({ skill }) => skill)).toEqual(["pie", "tea"]);
  expect(getOutcomes(await job.callOk(publishSkills, { pin: true }))).toEqual({
    jam: "unchanged",
    pie: "held",
    tea: "held",
  });
});

test("git merges releases of different skills without conflicts", async () => {
  const { testProject, job } = await createProjectAndJob();
  await testProject.release("pie", "Fixed.");
  testProject.commit("Pie");
  await job.callOk(publishSkills, { skills: ["tea"], pin: true });
  job.runGit("commit", "-qm", "Tea", LOCKFILE);
  job.runGit("checkout", ".");
  job.runGit("pull", "-q", "--no-rebase", "--no-edit");
  expect((await job.callOk(getReleaseLog, { limit: 2 })).entries.map(({ skill }) => skill)).toEqual(["tea", "pie"]);
});

test.each([
  ["a rollback", rollBackSkills, { last: true }, "lockfile-changed", 1],
  ["a hold", setHolds, { skills: ["tea"] }, undefined, 2],
])(
  "%s that git writes to the lockfile during a publish is kept, along with the uploads",
  async (_, operation, options, code, expectedPin) => {
    const { testProject, job } = await createProjectAndJob();
    await testProject.callOk(operation, options);
    testProject.api.intercept = interceptFirst("POST", (_, next) => {
      writeTree(job.dir, { [LOCKFILE]: readText(testProject.dir, LOCKFILE) });
      return next();
    });
    expect((await job.call(publishSkills, { pin: true })).error?.code).toBe(code);
    expect([job.getPinnedNumber("tea"), job.readLockEntry("tea").versions.length]).toEqual([expectedPin, 3]);
  },
);

test("publish warns about a pinned skill with no directory, and the suggested command unpins it everywhere", async () => {
  const testProject = await createProjectWithApi(["tea", "jam"]);
  for (const env of ["staging", "production"]) await testProject.callOk(publishSkills, { pin: env });
  rmSync(join(testProject.dir, "skills/jam"), { recursive: true });
  const [warning] = (await testProject.callOk(publishSkills, { pin: true })).warnings;
  await testProject.runOk(/`skillkit (.*)` retires it/.exec(warning)[1]);
  expect([
    testProject.readLockEntry("jam").pins,
    (await testProject.callOk(publishSkills, { pin: true })).warnings,
  ]).toEqual([{}, []]);

  // A skill that still has its directory is held, or the next publish would pin it again.
  await testProject.callOk(unpinSkill, { skill: "tea", everywhere: true });
  expect(getOutcomes(await testProject.callOk(publishSkills, { pin: "staging" }))).toEqual({ tea: "held" });
});

test("publish --pin warns that a deleted skill is still pinned, even if it was the only skill", async () => {
  const testProject = await createProjectWithApi();
  await testProject.callOk(publishSkills, { pin: true });
  rmSync(join(testProject.dir, "skills/tea"), { recursive: true });
  expect(await testProject.call(publishSkills, { pin: true })).toMatchObject({
    error: { code: "no-skills" },
    warnings: [expect.stringContaining("tea has no directory, and is still pinned in production")],
  });
});
