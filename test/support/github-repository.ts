import { join } from "node:path";
import { expect } from "vitest";
import { initProject } from "../../src/operations/init.js";
import { ActionsRunner, type RunnerSettings, type Trigger } from "./actions.js";
import { createTempDirectory, type FileTree } from "./directory.js";
import { requireCapability } from "./platform.js";
import { createTestProject } from "./project.js";

/** Like `initGitHubRepository`, in a project that depends on skillkit. Vendoring its tarball would be much slower. */
export const createGitHubRepository: typeof initGitHubRepository = (tree, ...otherArgs) =>
  initGitHubRepository({ "package.json": '{ "devDependencies": { "skillkit-cli": "0.2.0" } }', ...tree }, ...otherArgs);

/** Creates a repository, runs `init --github` in `subdirectory`, and pushes the result to a bare remote. */
export async function initGitHubRepository(tree: FileTree, settings: RunnerSettings, options = {}, subdirectory = ".") {
  requireCapability("GNU utilities");
  const remote = createTestProject(createTempDirectory(), {});
  remote.runGit("init", "-q", "--bare");
  const repositoryRoot = createTestProject(createTempDirectory(tree), {});
  repositoryRoot.runGit("init", "-q");
  repositoryRoot.runGit("remote", "add", "origin", remote.dir);
  const project = createTestProject(join(repositoryRoot.dir, subdirectory), {});
  const { warnings } = await project.callOk(initProject, { github: true, ...options });
  const actions = new ActionsRunner(remote.dir, {
    ...settings,
    vars: { SKILLS_DEPLOY_WORKFLOW: "deploy.yml", ...settings.vars },
  });
  const pull = () => project.runGit("pull", "-q", "--no-rebase", "--no-edit", "origin", "main");
  const push = (message: string, branch = "main") => {
    project.commit(message);
    project.runGit("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
  };
  const runJob = async (workflow: string, name: string, trigger?: Trigger, outcome = "success") => {
    const result = await actions.run(`skills-${workflow}`, name, trigger);
    expect(result.outcome, result.log).toBe(outcome);
    return result;
  };
  /** Starts "Promote skills", and returns a function that approves its second job. */
  const requestPromotion = async (commit?: string) => {
    const check = await runJob("promote", "check", { inputs: { commit } });
    return (trigger: Trigger = {}, outcome = "success") =>
      runJob("promote", "promote", { actor: "approver", needs: { check }, ...trigger }, outcome);
  };
  push("Adopt skillkit");
  return { ...project, remote, actions, warnings, pull, push, runJob, requestPromotion };
}
