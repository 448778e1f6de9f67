// A minimal GitHub Actions runner, which runs the steps of the generated workflows against a bare remote.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { parse } from "yaml";
import { startCliShim } from "./cli-shim.js";
import { createTempDirectory, readText, writeTree } from "./directory.js";
import { requireCapability, setMode } from "./platform.js";
import { createTestProject } from "./project.js";

/** These steps modify the machine or need a registry. `.ci/check-install` runs the first. */
const SKIPPED_STEPS = ["Install skillkit", "Install bubblewrap", "Set up the sandbox"];

/** Logs each call, and lists a pull request after `pr create` has been called. */
const GH_STUB = `#!/bin/sh
echo "$1 $2 $3" >>"$(dirname "$0")/gh.log"
if [ "$2" = list ] && grep -q "^pr create" "$(dirname "$0")/gh.log"; then echo 7; fi
`;

/** As in Actions, an unset value reads as an empty string. */
const withEmptyDefault = (values = {}) => new Proxy(values, { get: (target, name) => target[name] ?? "" });

function evaluateExpression(expression: string, contexts: object) {
  return new Function(...Object.keys(contexts), `return ${expression}`)(...Object.values(contexts));
}

const interpolate = (text: unknown, contexts: object) =>
  String(text).replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluateExpression(expression, contexts));

const interpolateValues = (values: object = {}, contexts: object) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, interpolate(value, contexts)]));

export interface Trigger {
  actor?: string;
  /** The commit that triggered the workflow. Default: the tip of main. */
  sha?: string;
  /** A pull request's branch. */
  branch?: string;
  inputs?: object;
  /** The results of the jobs that this job needs. */
  needs?: object;
  /** Called before each step, to simulate a concurrent event. */
  before?(step: string, env: object): Promise<unknown>;
}

export interface RunnerSettings {
  apiUrl: string;
  secrets: object;
  vars?: object;
  /** Set only in a job that has `id-token: write`. */
  identityTokenVariables?: object;
  /** Replaces `SKIPPED_STEPS`. */
  skippedSteps?: string[];
  /** Overrides the runner's environment variables. */
  env?: object;
}

export class ActionsRunner {
  readonly bin = createTempDirectory({ gh: GH_STUB, skillkit: "", "gh.log": "" });
  private readonly shimReady = startCliShim().then((skillkit) => writeTree(this.bin, { skillkit }));

  constructor(
    readonly remote: string,
    readonly settings: RunnerSettings,
  ) {
    // The scripts are written for an Ubuntu runner.
    requireCapability("GNU utilities");
    for (const name of ["gh", "skillkit"]) setMode(join(this.bin, name), 0o755);
  }

  /** Returns the first three arguments of each `gh` call. */
  listGhCalls = () => readText(this.bin, "gh.log").split("\n").filter(Boolean);

  /** Runs the job `name` on a fresh clone. `steps` in the result names the steps that it reached. */
  async run(workflow: string, name: string, trigger: Trigger = {}) {
    await this.shimReady;
    const clone = createTestProject(createTempDirectory(), {});
    clone.runGit("clone", "-q", "--branch", trigger.branch ?? "main", this.remote, ".");
    const { jobs, defaults, permissions } = parse(readText(clone.dir, `.github/workflows/${workflow}.yml`));
    const job = jobs[name];
    const runnerTemp = createTempDirectory({ summary: "", env: "", path: "" });
    const contexts = {
      secrets: withEmptyDefault(this.settings.secrets),
      vars: withEmptyDefault(this.settings.vars),
      inputs: withEmptyDefault(trigger.inputs),
      needs: trigger.needs,
      github: { token: "dummy-token" },
      steps: {},
      always: () => true,
      cancelled: () => false,
    };
    const result = { outcome: "success", steps: [] as string[], log: "", summary: "", outputs: {} };
    if (job.if && !evaluateExpression(job.if, contexts)) return { ...result, outcome: "skipped" };

    const env = {
      PATH: `${this.bin}:${process.env.PATH}`,
      HOME: runnerTemp,
      CI: "true",
      // Otherwise each commit, fetch and merge starts a second process.
      GIT_CONFIG_PARAMETERS: "'maintenance.auto=false'",
      ANTHROPIC_BASE_URL: this.settings.apiUrl,
      GITHUB_ACTIONS: "true",
      GITHUB_ACTOR: trigger.actor ?? "author",
      GITHUB_SHA: trigger.sha ?? clone.runGit("rev-parse", "HEAD"),
      GITHUB_BASE_REF: "main",
      GITHUB_WORKSPACE: clone.dir,
      GITHUB_STEP_SUMMARY: join(runnerTemp, "summary"),
      GITHUB_OUTPUT: join(runnerTemp, "output"),
      GITHUB_ENV: join(runnerTemp, "env"),
      GITHUB_PATH: join(runnerTemp, "path"),
      RUNNER_TEMP: runnerTemp,
      ...((job.permissions ?? permissions)["id-token"] === "write" && this.settings.identityTokenVariables),
      ...this.settings.env,
      ...interpolateValues(job.env, contexts),
    };
    const readLines = (name: string) => readText(runnerTemp, name).split("\n").filter(Boolean);
    const readPairs = (name: string) => Object.fromEntries(readLines(name).map((line) => line.split("=")));
    const runSteps = async (steps, stepContexts, actionPath?: string) => {
      for (const step of steps) {
        const shouldRun =
          (result.outcome === "success" || /(always|cancelled)\(\)/.test(step.if)) &&
          evaluateExpression(step.if ?? "true", stepContexts);
        stepContexts.steps[step.id] = { outcome: "skipped", outputs: withEmptyDefault() };
        if (shouldRun && step.uses?.startsWith("./")) {
          const action = parse(readText(clone.dir, `${step.uses}/action.yml`));
          const inputs = withEmptyDefault(interpolateValues(step.with, stepContexts));
          const actionContexts = { ...stepContexts, steps: {}, inputs };
          await runSteps(action.runs.steps, actionContexts, join(clone.dir, step.uses));
          for (const [name, { value }] of Object.entries(action.outputs))
            stepContexts.steps[step.id].outputs[name] = interpolate(value, actionContexts);
        }
        if (!shouldRun || !step.name) continue;
        result.steps.push(step.name);
        await trigger.before?.(step.name, interpolateValues(step.env, stepContexts));
        if (!step.run || (this.settings.skippedSteps ?? SKIPPED_STEPS).includes(step.name)) continue;
        writeTree(runnerTemp, { output: "" });
        const cwd = join(clone.dir, step["working-directory"] ?? defaults.run["working-directory"]);
        const { code, output } = await runBash(interpolate(step.run, stepContexts), cwd, {
          ...env,
          ...readPairs("env"),
          PATH: [...readLines("path").reverse(), env.PATH].join(":"),
          GITHUB_ACTION_PATH: actionPath,
          ...interpolateValues(step.env, stepContexts),
        });
        stepContexts.steps[step.id] = {
          outcome: code === 0 ? "success" : "failure",
          outputs: withEmptyDefault(readPairs("output")),
        };
        result.log += `--- ${step.name}\n${output}`;
        if (code !== 0) result.outcome = "failure";
      }
    };
    await runSteps(job.steps, contexts);
    return { ...result, summary: readText(runnerTemp, "summary"), outputs: interpolateValues(job.outputs, contexts) };
  }
}

async function runBash(script: string, cwd: string, env: object) {
  const child = spawn("bash", ["-eo", "pipefail", "-c", `exec 2>&1\n${script}`], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [chunks, code] = await Promise.all([
    child.stdout.toArray(),
    new Promise((resolve) => child.on("close", resolve)),
  ]);
  return { code, output: Buffer.concat(chunks).toString() };
}
