import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deleteTrackedSkill } from "../../src/operations/delete.js";
import { diffVersions } from "../../src/operations/diff.js";
import { getReleaseLog } from "../../src/operations/log.js";
import { pinSkill, rollBackSkills, unpinSkill } from "../../src/operations/move-pins.js";
import { getPins } from "../../src/operations/pins.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { publishSkills } from "../../src/operations/publish.js";
import { getStatus } from "../../src/operations/status.js";
import { testSkills as runTests } from "../../src/operations/test.js";
import { writeTree } from "../support/directory.js";
import { setMode } from "../support/platform.js";
import { countUploads } from "../support/project.js";
import { rejectDownloads } from "../support/server.js";
import {
  createTwoWorkspaceProject,
  PRODUCTION_LOCKFILE,
  STAGING_LOCKFILE,
  TWO_WORKSPACE_CONFIG,
  WORKSPACE_KEYS,
} from "../support/workspaces.js";

const STAGING_TO_PRODUCTION = { from: "staging", to: "production" };
const WITHOUT_STAGING_KEY = { SKILLKIT_API_KEY_STG: undefined };

test("promote uploads the pinned bytes after the directory has changed, and status, diff and log match them by digest", async () => {
  const testProject = await createTwoWorkspaceProject();
  await testProject.callOk(publishSkills, { pin: "staging" });
  testProject.editSkill("tea", "Approved.");
  await testProject.callOk(publishSkills, { pin: "staging", message: "Steep longer" });
  testProject.editSkill("tea", "Unreviewed.");

  const dryRun = await testProject.callOk(promoteSkills, { ...STAGING_TO_PRODUCTION, dryRun: true });
  expect([dryRun.pins[0].outcome, countUploads(testProject.production.requests)]).toEqual(["moved", 0]);
  expect((await testProject.run("promote --from staging --to production")).stdout).toMatch(
    /tea v1.*\n.*tea production/,
  );
  const { digest } = testProject.readLockEntry("tea", STAGING_LOCKFILE).versions[1];
  expect(testProject.readLockEntry("tea", PRODUCTION_LOCKFILE).versions).toMatchObject([
    { number: 1, digest, message: "Steep longer" },
  ]);

  expect((await testProject.callOk(getStatus, { offline: true })).skills[0].environments).toMatchObject({
    staging: { target: "stg", version: { number: 2 }, digest },
    production: { target: "prod", version: { number: 1 }, digest },
  });
  expect((await testProject.callOk(diffVersions, { skill: "tea", ...STAGING_TO_PRODUCTION })).files).toEqual([]);
  expect((await testProject.callOk(diffVersions, { skill: "tea", from: "production" })).files[0].patch).toContain(
    "-Approved.",
  );
  expect((await testProject.callOk(getReleaseLog, { limit: 2 })).entries).toMatchObject([
    { env: "production", target: "prod", to: { digest }, message: "Steep longer" },
    { env: "staging", target: "stg", to: { digest } },
  ]);

  await testProject.callOk(promoteSkills, STAGING_TO_PRODUCTION);
  expect([countUploads(testProject.staging.requests), countUploads(testProject.production.requests)]).toEqual([2, 1]);
});

test("promote copies the test outcome, and rejects an untested version before any upload", async () => {
  const config = {
    ...TWO_WORKSPACE_CONFIG,
    environments: { staging: { target: "stg" }, production: { target: "prod", requireTests: true } },
  };
  const testProject = await createTwoWorkspaceProject(
    ["tea"],
    { "skills/tea/evals/cases.yaml": "cases: [{ name: asks, prompt: Tea }]" },
    config,
  );
  await testProject.callOk(publishSkills, { pin: "staging" });
  expect((await testProject.call(promoteSkills, STAGING_TO_PRODUCTION)).error).toMatchObject({
    code: "tests-required",
    help: expect.stringContaining("--target stg"),
  });
  expect(countUploads(testProject.production.requests)).toBe(0);

  writeTree(testProject.dir, {
    "skills/tea/evals/cases.yaml": "cases: [{ name: reads, run: cat /skills/tea/SKILL.md }]",
  });
  await testProject.callOk(runTests, { env: "staging" });
  testProject.editSkill("tea", "Untested.");
  await testProject.callOk(promoteSkills, STAGING_TO_PRODUCTION);
  expect(testProject.readLockEntry("tea", PRODUCTION_LOCKFILE).versions[0].tests).toEqual(
    testProject.readLockEntry("tea", STAGING_LOCKFILE).versions[0].tests,
  );
});

test("promote reads the bytes from git if possible, and also promotes a change of only a file mode", async () => {
  const testProject = await createTwoWorkspaceProject(["tea"], { "skills/tea/data.txt": "a\n" });
  testProject.runGit("init", "-q");
  testProject.commit("Tea");
  await testProject.callOk(publishSkills, { pin: "staging" });
  testProject.editSkill("tea", "Later.");
  await testProject.callOk(promoteSkills, STAGING_TO_PRODUCTION, WITHOUT_STAGING_KEY);

  testProject.runGit("checkout", "skills");
  setMode(join(testProject.dir, "skills/tea/data.txt"), 0o755);
  await testProject.callOk(publishSkills, { pin: "staging", reupload: true });
  setMode(join(testProject.dir, "skills/tea/data.txt"), 0o644);
  testProject.staging.intercept = rejectDownloads;
  expect((await testProject.call(promoteSkills, STAGING_TO_PRODUCTION)).error.code).toBe("download-refused");
  testProject.staging.intercept = (_, next) => next();
  await testProject.callOk(promoteSkills, STAGING_TO_PRODUCTION);
  const listChecksums = (file: string) =>
    testProject.readLockEntry("tea", file).versions.map(({ checksum }) => checksum);
  expect(listChecksums(PRODUCTION_LOCKFILE)).toEqual(listChecksums(STAGING_LOCKFILE));
});

test("--at promotes the version at that commit, unless staging has since rolled it back", async () => {
  const testProject = await createTwoWorkspaceProject();
  testProject.runGit("init", "-q");
  const approvedCommits = [];
  for (const body of ["One.", "Two."]) {
    testProject.editSkill("tea", body);
    await testProject.callOk(publishSkills, { pin: "staging", message: body });
    testProject.commit(body);
    approvedCommits.push(testProject.runGit("rev-parse", "HEAD"));
  }
  await testProject.callOk(promoteSkills, { ...STAGING_TO_PRODUCTION, at: approvedCommits[0] });
  expect(testProject.readLockEntry("tea", PRODUCTION_LOCKFILE).versions).toMatchObject([{ message: "One." }]);
  await testProject.callOk(rollBackSkills, { last: true, env: "staging" });
  expect((await testProject.call(promoteSkills, { ...STAGING_TO_PRODUCTION, at: approvedCommits[1] })).error.code).toBe(
    "mismatch",
  );
});

test("each key and each environment is restricted to its own workspace", async () => {
  const testProject = await createTwoWorkspaceProject();
  await testProject.callOk(
    publishSkills,
    { pin: "staging" },
    { ANTHROPIC_API_KEY: WORKSPACE_KEYS.SKILLKIT_API_KEY_PROD },
  );
  expect(testProject.production.requests).toEqual([]);

  const stagingKeyEnv = { SKILLKIT_API_KEY_PROD: undefined, ANTHROPIC_API_KEY: WORKSPACE_KEYS.SKILLKIT_API_KEY_STG };
  expect((await testProject.runJson("publish --pin", stagingKeyEnv)).error.code).toBe("wrong-workspace");
  expect((await testProject.runJson("publish --pin", { SKILLKIT_API_KEY_PROD: undefined })).error.code).toBe(
    "credentials",
  );
  expect((await testProject.call(publishSkills, { pin: "production", target: "stg" })).error.code).toBe("usage");
  expect((await testProject.call(publishSkills, { pin: "stagign" })).error.code).toBe("usage");
  expect((await testProject.call(pinSkill, { skill: "tea", version: "staging" })).error.help).toContain(
    "skillkit promote tea",
  );
  expect([countUploads(testProject.staging.requests), existsSync(join(testProject.dir, PRODUCTION_LOCKFILE))]).toEqual([
    1,
    false,
  ]);

  // SKILLKIT_TARGET=local overrides the environment's target in the config.
  expect((await testProject.callOk(publishSkills, { pin: "production" }, { SKILLKIT_TARGET: "local" })).target).toBe(
    "local",
  );
});

test("hints and generated headers include their target and selection, and unpin --everywhere covers every workspace", async () => {
  const testProject = await createTwoWorkspaceProject(["tea", "jam"], {}, { targets: { stg: {}, prod: {} } });
  for (const target of ["stg", "prod"]) await testProject.callOk(publishSkills, { pin: true, target });
  expect((await testProject.call(deleteTrackedSkill, { skill: "tea", target: "stg" })).error.help).toContain(
    "skillkit unpin tea --env production --target stg",
  );
  expect((await testProject.callOk(getPins, { skills: ["tea"], format: "ts", target: "stg" })).text).toContain(
    "`skillkit pins tea --env production --format ts --target stg`",
  );

  await testProject.callOk(unpinSkill, { skill: "tea", everywhere: true });
  expect([STAGING_LOCKFILE, PRODUCTION_LOCKFILE].map((file) => testProject.readLockEntry("tea", file).pins)).toEqual([
    {},
    {},
  ]);
});
