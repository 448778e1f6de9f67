import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { diffVersions } from "../../src/operations/diff.js";
import { installSkills } from "../../src/operations/install.js";
import { rollBackSkills } from "../../src/operations/move-pins.js";
import { packSkills } from "../../src/operations/pack.js";
import { promoteSkills } from "../../src/operations/promote.js";
import { publishSkills } from "../../src/operations/publish.js";
import { pullSkill } from "../../src/operations/pull.js";
import { SAMPLE_API_KEY } from "../lint/support.js";
import { createTempDirectory, readText, writeTree } from "../support/directory.js";
import { createProjectWithApi, LOCKFILE } from "../support/project.js";
import { rejectDownloads } from "../support/server.js";

const CUSTOMERS = { "skills/tea/customers.csv": "Table 4\n" };

test("publish omits a git-ignored file, and rejects a skill that refers to it", async () => {
  const testProject = await createProjectWithApi(["tea"], { ...CUSTOMERS, ".gitignore": "*.csv\n" });
  testProject.runGit("init", "-q");
  await testProject.release("tea", "One.");
  const to = createTempDirectory();
  await testProject.callOk(pullSkill, { skill: "tea", to });
  expect(readdirSync(to)).toEqual(["SKILL.md"]);

  testProject.editSkill("tea", "Read `customers.csv`.");
  for (const operation of [publishSkills, packSkills]) {
    const result = await testProject.call(operation);
    expect([result.ok, JSON.stringify(result)]).toEqual([false, expect.stringContaining("`!customers.csv`")]);
  }
});

test("diff, promote, rollback and install work on a version with a file that git now ignores", async () => {
  const config = JSON.stringify({ environments: { staging: {} } });
  const testProject = await createProjectWithApi(["tea"], { ...CUSTOMERS, "skillkit.config.json": config });
  await testProject.release("tea", "One.");
  writeTree(testProject.dir, { ".gitignore": "*.csv\n" });
  testProject.runGit("init", "-q");
  testProject.commit("Start");
  const readInstalled = async () => {
    const to = createTempDirectory();
    await testProject.callOk(installSkills, { to });
    return readText(to, "tea/customers.csv");
  };

  const { intercept } = testProject.api;
  testProject.api.intercept = rejectDownloads;
  expect(await readInstalled()).toBe("Table 4\n");
  testProject.api.intercept = intercept;

  expect(JSON.stringify(await testProject.callOk(diffVersions, { skill: "tea" }))).toContain("customers.csv");
  await testProject.callOk(promoteSkills, { from: "production", to: "staging" });
  await testProject.release("tea", "Two.");
  rmSync(join(testProject.dir, "skills/tea/customers.csv"));
  await testProject.callOk(rollBackSkills, { skills: ["tea"] });
  expect([
    testProject.getPinnedNumber("tea", "staging"),
    testProject.getPinnedNumber("tea"),
    await readInstalled(),
  ]).toEqual([1, 1, "Table 4\n"]);
});

test("a token in a message is redacted in the version, the log and the hold", async () => {
  const testProject = await createProjectWithApi();
  await testProject.release("tea", "One.");
  testProject.editSkill("tea", "Two.");
  await testProject.callOk(publishSkills, { pin: "production", message: `Rotate ${SAMPLE_API_KEY}` });
  await testProject.callOk(rollBackSkills, { skills: ["tea"], hold: true, message: `It leaked ${SAMPLE_API_KEY}` });
  expect(readText(testProject.dir, LOCKFILE)).not.toContain(SAMPLE_API_KEY.slice(-10));
  const { versions, log } = testProject.readLockEntry("tea");
  expect([versions[1].message, log.at(-1).message]).toEqual(["Rotate [redacted]", "It leaked [redacted]"]);
});
