import { expect, test } from "vitest";
import { createSkillFiles, createTempDirectory, readText } from "../support/directory.js";
import { createProjectWithApi, createTestProject, LOCKFILE } from "../support/project.js";

test("a release lifecycle: branches, merge, promotion, rollback, prune and a crashed CI job", async () => {
  const team = await createProjectWithApi([], createSkillFiles("reports", "invoices"));
  const { api } = team;
  const getLiveVersionNumber = async (name: string) => {
    const [{ skill_id, version }] = (await team.runOk(`pins ${name}`)).skills;
    await api.client.skills.versions.retrieve(version, { skill_id });
    return team.getPinnedNumber(name);
  };
  team.runGit("init", "-q");
  await team.runOk("publish --pin --env staging");
  await team.runOk("promote --from staging --to production");
  team.commit("First release");

  // Two branches each publish a v2 of one skill.
  team.runGit("switch", "-qc", "totals");
  team.editSkill("reports", "Add totals.");
  await team.runOk("publish --pin --env staging -m Totals");
  team.commit("Add totals");
  team.runGit("switch", "-q", "main");
  team.editSkill("reports", "Add charts.");
  expect((await team.runJson("publish")).error.code).toBe("drift");
  await team.runOk("publish --allow-drift -m Charts");
  team.commit("Add charts");

  // Merge the branches.
  expect(team.tryGit("merge", "totals")).toBe(1);
  team.editSkill("reports", "Add totals and charts.");
  for (const args of ["status", "pins", "publish", "rollback reports --offline"]) {
    expect((await team.runJson(args)).error, args).toMatchObject({
      code: "lockfile-conflict",
      help: "run `skillkit lock merge`",
    });
  }
  expect((await team.run("lock merge")).stdout).toContain("Renumbered reports v2 → v3");
  expect(team.readLockEntry("reports").versions.map(({ message }) => message)).toEqual([undefined, "Totals", "Charts"]);
  team.commit("Merge totals");

  // Promote staging to production.
  await team.runOk("publish --pin --env staging");
  expect(await getLiveVersionNumber("reports")).toBe(1);
  await team.runOk("promote --from staging --to production");
  expect(await getLiveVersionNumber("reports")).toBe(4);
  await team.runOk("status --check");

  // A bad release is rolled back, and an unrelated publish does not undo the rollback.
  await team.release("reports", "Divide by zero.");
  await team.runOk("rollback reports");
  team.commit("Roll back reports");
  team.editSkill("invoices", "Add tax.");
  expect((await team.runOk("publish --pin")).pins).toMatchObject([{ outcome: "moved" }, { outcome: "held" }]);
  expect([await getLiveVersionNumber("reports"), await getLiveVersionNumber("invoices")]).toEqual([4, 2]);
  team.commit("Add tax");

  // A prune deletes only the branch version that was never pinned.
  const pruned = await team.runOk("prune --older-than 0d --yes");
  expect(pruned.results).toMatchObject([{ skill: "reports", version: { number: 3 }, deleted: true }]);
  await team.runOk("hold reports --off");
  team.editSkill("reports", "Divide by the count.");
  team.editSkill("receipts", "Read a receipt.");
  team.commit("Fix reports, add receipts");

  // A CI job publishes, and crashes before it commits the lockfile. The next job uploads nothing.
  const createCiCheckout = () => {
    const runner = createTestProject(createTempDirectory(), { ...api.env, CI: "true" });
    runner.runGit("clone", "-q", team.dir, ".");
    return runner;
  };
  const crashedJob = createCiCheckout();
  await crashedJob.runOk("publish --pin");
  const nextJob = createCiCheckout();
  expect((await nextJob.runOk("publish --pin")).results.map(({ action }) => action)).toEqual([
    "unchanged",
    "recorded",
    "recorded",
  ]);
  const readWithoutAuditFields = ({ dir }) => readText(dir, LOCKFILE).replace(/"(at|release)": "[^"]+"/g, "");
  expect(readWithoutAuditFields(nextJob)).toBe(readWithoutAuditFields(crashedJob));
  nextJob.commit("Release");
  team.runGit("pull", "-q", "--ff-only", nextJob.dir, "main");

  await team.runOk("status --check");
  expect([await getLiveVersionNumber("reports"), (await api.listSkillIds()).length]).toEqual([6, 3]);
  for (const name of ["reports", "invoices", "receipts"]) {
    const { id, versions } = team.readLockEntry(name);
    expect(await api.listVersionIds(id)).toEqual(versions.map((version) => version.id));
  }
  await team.runOk("rollback reports");
  expect(await getLiveVersionNumber("reports")).toBe(4);
});
