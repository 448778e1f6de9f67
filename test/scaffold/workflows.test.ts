import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { installSkills } from "../../src/operations/install.js";
import { getReleaseLog } from "../../src/operations/log.js";
import { setHolds } from "../../src/operations/move-pins.js";
import { getPins } from "../../src/operations/pins.js";
import { createSkillFiles, createSkillMd, readText, writeTree } from "../support/directory.js";
import { createGitHubRepository } from "../support/github-repository.js";
import { startWorkspaceWithModel } from "../support/model.js";
import { ADMIN_KEY, startOrganisation } from "../support/organisation.js";
import { setMode } from "../support/platform.js";
import { countUploads, createTestProject } from "../support/project.js";
import { API_KEY, startWorkspace } from "../support/server.js";
import { startTwoWorkspaces, WORKSPACE_KEYS } from "../support/workspaces.js";

// Each test runs up to a dozen jobs, and each job starts the CLI several times.
vi.setConfig({ testTimeout: 400_000 });

const SECRETS = {
  SKILLKIT_API_KEY_STAGING: WORKSPACE_KEYS.SKILLKIT_API_KEY_STG,
  SKILLKIT_API_KEY_PRODUCTION: WORKSPACE_KEYS.SKILLKIT_API_KEY_PROD,
};
const DELIVER_COMMAND = "workflow run skills-deliver.yml";
const PRODUCTION_LOCKFILE = "lockfile.skills.production.json";

test("a release is reviewed, approved and deployed, and its rollback overrides a concurrent promotion", async () => {
  const { env, production } = await startTwoWorkspaces();
  const settings = { apiUrl: env.ANTHROPIC_BASE_URL, secrets: SECRETS };
  const repository = await createGitHubRepository(createSkillFiles("tea", "jam"), settings, {
    separateWorkspaces: true,
  });
  const runStageJob = () => repository.runJob("release", "stage");
  const firstStage = await runStageJob();
  expect(firstStage.summary).toContain(`gh workflow run skills-promote.yml -f commit=${firstStage.outputs.commit}`);
  expect(countUploads(production.requests)).toBe(0);
  await (await repository.requestPromotion())();
  expect(repository.actions.listGhCalls()).toEqual(["workflow run deploy.yml", DELIVER_COMMAND]);

  repository.pull();
  repository.editSkill("tea", "Bad.");
  repository.push("Brew $(touch pwned) `faster`", "change");
  expect((await repository.runJob("review", "review", { branch: "change" })).summary).toContain(
    "| tea | modified | 1 | releases v1 → v2 |",
  );
  repository.runGit("push", "-q", "origin", "HEAD:main");
  const approveBad = await repository.requestPromotion((await runStageJob()).outputs.commit);

  // Main advances while the approval is pending.
  repository.pull();
  repository.editSkill("tea", "Bad, and edited.");
  repository.push("Edit again");
  const laterStage = await runStageJob();
  await approveBad();
  expect(countUploads(production.requests)).toBe(3);

  const inputs = { reason: "Wrong totals", environment: "production" };
  const rollBackBeforeCommit = async (step: string) =>
    step === "Commit the lockfiles" && repository.runJob("rollback", "rollback", { actor: "on-call", inputs });
  await (await repository.requestPromotion(laterStage.outputs.commit))({ before: rollBackBeforeCommit });
  // A rerun of the older promotion must not move production back.
  expect((await approveBad({}, "failure")).log).toContain("has been promoted since");
  repository.pull();
  expect([
    repository.getPinnedNumber("tea", "production", PRODUCTION_LOCKFILE),
    repository.getPinnedNumber("jam", "production", PRODUCTION_LOCKFILE),
  ]).toEqual([1, 1]);

  repository.push("Push again");
  expect((await runStageJob()).steps).not.toContain("Show how to promote");
  await (await repository.requestPromotion())({}, "skipped");
  const { entries } = await repository.callOk(getReleaseLog, { skills: ["tea"], env: "production" });
  expect(entries.map(({ action, by, message, overridden }) => [action, by, message, overridden])).toEqual([
    ["rollback", "on-call", "Wrong totals", false],
    ["promote", "approver", "Edit again", true],
    ["promote", "approver", "Brew $(touch pwned) `faster`", false],
    ["promote", "approver", "Adopt skillkit", false],
  ]);
});

test("with no API key, a release and a rollback reach the marketplace, the zips and the organisation", async () => {
  const org = await startOrganisation({ scanMs: null });
  const config = {
    ship: { tea: ["claude-code", "claude-ai"] },
    plugins: { kit: { skills: ["tea"] } },
    marketplace: { name: "acme", owner: { name: "Acme" } },
  };
  const tree = {
    "ai/skills/tea/SKILL.md": createSkillMd("tea", "Good."),
    "ai/skillkit.config.json": JSON.stringify(config),
  };
  const repository = await createGitHubRepository(
    tree,
    { apiUrl: org.url, secrets: { SKILLKIT_ADMIN_KEY: ADMIN_KEY } },
    {},
    "ai",
  );
  const stepsWithAdminKey = new Set<string>();
  const recordAdminKeyUse = async (step: string, env: object) =>
    Object.values(env).includes(ADMIN_KEY) && stepsWithAdminKey.add(step);
  const deliver = (inputs = {}, outcome = "success") =>
    repository.runJob("deliver", "deliver", { inputs, before: recordAdminKeyUse }, outcome);
  const readPackedOutputs = () => ({
    skill: repository.remote.runGit("show", "skillkit/marketplace:plugins/kit/skills/tea/SKILL.md").split("\n").at(-1),
    zip: repository.remote.runGit("rev-parse", "skillkit/zips:tea.zip"),
  });
  expect((await deliver()).steps.at(-1)).toBe("See where the pins go");

  await repository.runJob("release", "stage", { before: recordAdminKeyUse });
  await (await repository.requestPromotion())({ before: recordAdminKeyUse });
  await deliver({ plugin: "kit", installation: "available" });
  const originalOutputs = { ...readPackedOutputs(), served: org.getMemberVersion().id };
  expect(originalOutputs.skill).toBe("Good.");

  repository.pull();
  repository.editSkill("tea", "Bad.");
  repository.commit("Edit");
  await repository.release("tea", "Bad.");
  repository.push("Release");
  expect((await deliver()).summary).toContain("Packed tea v2  (tea.zip)");
  expect([
    readPackedOutputs().skill,
    readPackedOutputs().zip === originalOutputs.zip,
    org.getMemberVersion().id === originalOutputs.served,
  ]).toEqual(["Bad.", false, false]);

  // The marketplace branch rejects the push, which must not block the rollback on the other surfaces.
  await repository.runJob("rollback", "rollback", {
    inputs: { reason: "Bad", environment: "production" },
    before: recordAdminKeyUse,
  });
  writeTree(repository.remote.dir, { "hooks/update": '#!/bin/sh\n[ "$1" != refs/heads/skillkit/marketplace ]\n' });
  setMode(join(repository.remote.dir, "hooks/update"), 0o755);
  await deliver({}, "failure");
  expect({ ...readPackedOutputs(), served: org.getMemberVersion().id }).toEqual({ ...originalOutputs, skill: "Bad." });
  setMode(join(repository.remote.dir, "hooks/update"), 0o644);
  expect((await deliver({ installation: "required" }, "failure")).log).toContain("Name the plugin");
  expect(readPackedOutputs().skill).toBe("Good.");

  // The promotion, the manual delivery and the rollback each dispatch the deliver workflow.
  expect(repository.actions.listGhCalls().filter((call) => call === DELIVER_COMMAND)).toHaveLength(3);
  expect([...stepsWithAdminKey]).toEqual(["Serve the plugins to the organisation"]);
  expect(org.requests.filter((request) => !request.includes("/organizations/"))).toEqual([]);
});

test("in a subdirectory, with only prompt cases and a protected main, lockfile changes go to one pull request", async () => {
  const api = await startWorkspaceWithModel();
  const tree = {
    "ai/skills/tea/SKILL.md": createSkillFiles("tea")["skills/tea/SKILL.md"],
    "ai/skills/tea/evals/cases.yaml": "cases: [{ name: asks, prompt: Hello, expect: { triggered: false } }]",
    "ai/skillkit.config.json": "{}",
  };
  const repository = await createGitHubRepository(
    tree,
    { apiUrl: api.url, secrets: { ANTHROPIC_API_KEY: API_KEY } },
    {},
    "ai",
  );
  expect((await repository.runJob("review", "review")).steps).not.toContain("Set up the sandbox");
  writeTree(repository.remote.dir, { "hooks/update": '#!/bin/sh\n[ "$1" != refs/heads/main ]\n' });
  setMode(join(repository.remote.dir, "hooks/update"), 0o755);

  // The second job continues from the first job's branch, so it neither reruns the case nor uploads again.
  for (const _ of [1, 2]) expect((await repository.runJob("release", "stage")).outputs.commit).toBe("");
  expect(repository.actions.listGhCalls().filter((call) => !call.startsWith("pr list"))).toEqual([
    "pr create --head",
    "pr edit 7",
  ]);
  expect(api.messageRequests).toHaveLength(1);

  repository.remote.runGit("update-ref", "refs/heads/main", "skillkit/lockfiles");
  expect((await repository.runJob("release", "stage")).outputs).toEqual({
    commit: repository.remote.runGit("rev-parse", "main"),
    pending: "1",
  });

  // That branch is not reviewed, so a job with an API key accepts only lockfile changes from it.
  repository.pull();
  repository.editSkill("tea", "Unreviewed.");
  repository.push("Sneak in", "skillkit/lockfiles");
  expect((await repository.runJob("release", "stage", {}, "failure")).steps).not.toContain("Publish");
});

/** Creates a repository with several production releases of tea, a generated module and an installed copy. */
async function createRepositoryWithGeneratedFiles() {
  const api = await startWorkspace();
  const tree = { "ai/skills/tea/SKILL.md": createSkillMd("tea"), "ai/skillkit.config.json": "{}" };
  const repository = await createGitHubRepository(
    tree,
    { apiUrl: api.url, secrets: { ANTHROPIC_API_KEY: API_KEY } },
    {},
    "ai",
  );
  const developer = createTestProject(repository.dir, api.env);
  const release = async (body: string) => {
    repository.editSkill("tea", body);
    repository.commit("Edit");
    await developer.release("tea", body);
    repository.push("Release");
  };
  for (const body of ["One.", "Two."]) await release(body);
  await developer.callOk(getPins, { out: "../backend/pins.py" });
  await developer.callOk(installSkills);
  await release("Three.");
  const expectVersion = async (number: number, body: string) => {
    repository.pull();
    expect([repository.getPinnedNumber("tea"), readText(repository.dir, ".claude/skills/tea/SKILL.md")]).toEqual([
      number,
      createSkillMd("tea", body),
    ]);
    await developer.callOk(getPins, { out: "../backend/pins.py", check: true });
  };
  return { ...repository, release, expectVersion };
}

test("the rollback job commits generated files, overrides a concurrent release, and is a no-op when rerun", async () => {
  const repository = await createRepositoryWithGeneratedFiles();
  const trigger = { sha: repository.runGit("rev-parse", "HEAD"), inputs: { reason: "Bad", environment: "production" } };
  const releaseBeforeCommit = async (step: string) => step === "Commit the lockfiles" && repository.release("Four.");
  await repository.runJob("rollback", "rollback", { ...trigger, before: releaseBeforeCommit });
  await repository.expectVersion(2, "Two.");

  repository.editSkill("tea", "Fixed.");
  await repository.callOk(setHolds, { skills: ["tea"], off: true });
  await repository.release("Fixed.");
  await repository.runJob("rollback", "rollback", trigger);
  await repository.expectVersion(5, "Fixed.");
});

test("with a protected main, generated files go to the pull request, and later jobs continue from it", async () => {
  const repository = await createRepositoryWithGeneratedFiles();
  writeTree(repository.remote.dir, { "hooks/update": '#!/bin/sh\n[ "$1" != refs/heads/main ]\n' });
  setMode(join(repository.remote.dir, "hooks/update"), 0o755);
  await repository.runJob("rollback", "rollback", {
    inputs: { reason: "Bad", environment: "production", skills: "tea" },
  });
  await repository.runJob("release", "stage");
  repository.remote.runGit("update-ref", "refs/heads/main", "skillkit/lockfiles");
  await repository.expectVersion(2, "Two.");
});

test("the review job sets up a sandbox for a script case, and fails if the case fails", async () => {
  const tree = {
    ...createSkillFiles("tea"),
    "skills/tea/evals/cases.yaml": "cases: [{ name: reads, run: cat /skills/tea/gone.md }]",
  };
  const repository = await createGitHubRepository(tree, { apiUrl: "http://127.0.0.1:1", secrets: {} });
  const { steps, log } = await repository.runJob("review", "review", {}, "failure");
  expect([steps.includes("Set up the sandbox"), log.includes("gone.md")]).toEqual([true, true]);
});
