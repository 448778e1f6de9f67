import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { lintSkills } from "../../src/operations/lint.js";
import { createSkillFiles, createSkillMd, readText, writeTree } from "../support/directory.js";
import { addFederation } from "../support/federation.js";
import { createGitHubRepository } from "../support/github-repository.js";
import { startWorkspaceWithModel } from "../support/model.js";

const NO_API = { apiUrl: "http://127.0.0.1:1", secrets: {} };
const PROMPT_CASES = {
  "skills/tea/evals/cases.yaml": "cases: [{ name: asks, prompt: Hello, expect: { triggered: false } }]",
};
const GATED_CONFIG = { environments: { staging: {}, production: { requireTests: true } } };

test("only a manually dispatched workflow promotes, and concurrency settings never block a rollback", async () => {
  const repository = await createGitHubRepository(createSkillFiles("tea"), NO_API);
  const directory = join(repository.dir, ".github/workflows");
  const workflows = Object.fromEntries(readdirSync(directory).map((name) => [name, parse(readText(directory, name))]));
  const promotingWorkflows = Object.values(workflows).filter(({ jobs }) =>
    JSON.stringify(jobs).includes("skillkit promote"),
  );
  expect(promotingWorkflows.map(({ on }) => Object.keys(on))).toEqual([["workflow_dispatch"]]);
  expect(readText(directory, "skills-release.yml")).not.toMatch(/^\s*environment:|^\s*gh workflow run/m);

  const { check, promote } = workflows["skills-promote.yml"].jobs;
  expect([check.environment, promote.concurrency["cancel-in-progress"]]).toEqual([undefined, true]);
  expect(readText(directory, "skills-rollback.yml")).not.toMatch(/concurrency:|^ {4}environment:/m);
  expect(workflows["skills-deliver.yml"].concurrency.group).toContain("inputs.plugin");
  const jobs = Object.values(workflows).flatMap((workflow) => Object.values(workflow.jobs));
  expect([...new Set(jobs.map((job) => job["runs-on"]))]).toEqual(["ubuntu-24.04"]);
});

test("with workload identity and no key, prompt cases run and a gated release reaches production", async () => {
  const api = await startWorkspaceWithModel();
  const { ruleEnv, githubEnv } = addFederation(api);
  const settings = { apiUrl: api.url, secrets: {}, vars: ruleEnv, identityTokenVariables: githubEnv };
  const tree = { ...createSkillFiles("tea"), ...PROMPT_CASES, "skillkit.config.json": JSON.stringify(GATED_CONFIG) };
  const repository = await createGitHubRepository(tree, settings);
  await repository.runJob("release", "stage");
  await (await repository.requestPromotion())();
  repository.pull();
  expect([api.messageRequests.length, repository.getPinnedNumber("tea")]).toEqual([1, 1]);
});

test("a gated prompt case with no key fails the release, and the promotion before its approval", async () => {
  const config = JSON.stringify({ ...GATED_CONFIG, ship: { tea: ["claude-code"] } });
  const repository = await createGitHubRepository(
    { ...createSkillFiles("tea"), ...PROMPT_CASES, "skillkit.config.json": config },
    NO_API,
  );
  const stageResult = await repository.runJob("release", "stage", {}, "failure");
  expect(stageResult.summary).toContain("production requires tests");
  expect(stageResult.steps).not.toContain("Show how to promote");
  expect((await repository.runJob("promote", "check", {}, "failure")).log).toMatch(
    /::error::.*production requires tests/,
  );
});

test("a commit that is unknown, or not on main, is not promoted", async () => {
  const repository = await createGitHubRepository(createSkillFiles("tea"), NO_API);
  repository.push("Unreviewed", "change");
  const checkCommit = async (commit: string) =>
    (await repository.runJob("promote", "check", { inputs: { commit } }, "failure")).log;
  expect(await checkCommit(repository.runGit("rev-parse", "HEAD"))).toContain("is not on main");
  expect(await checkCommit("--all")).toContain("does not exist");
});

test("a warning fails the review only if a baseline exists and does not record it", async () => {
  const repository = await createGitHubRepository(
    { ...createSkillFiles("tea"), "skills/tea/unused.md": "Text.\n" },
    NO_API,
  );
  expect((await repository.runJob("review", "review")).log).toContain("::warning");
  await repository.callOk(lintSkills, { writeBaseline: true });
  repository.push("Record a baseline");
  await repository.runJob("review", "review");
  writeTree(repository.dir, { "skills/jam/SKILL.md": createSkillMd("jam"), "skills/jam/unused.md": "Text.\n" });
  repository.push("Add a warning", "change");
  expect((await repository.runJob("review", "review", { branch: "change" }, "failure")).steps.at(-1)).toBe("Lint");
});

test("the jobs pass in a repository that has no skill yet", async () => {
  const repository = await createGitHubRepository({}, NO_API);
  await repository.runJob("review", "review");
  await repository.runJob("release", "stage");
  await repository.runJob("deliver", "deliver");
});
