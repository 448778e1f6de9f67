import { describe, expect, onTestFinished, test } from "vitest";
import { prepareTestRun } from "../../../src/evals/planning/prepare.js";
import { selectCases } from "../../../src/evals/planning/select.js";
import { runTests } from "../../../src/evals/run-tests.js";
import { openModelProvider } from "../../../src/evals/runners/open-provider.js";
import { Regrade } from "../../../src/evals/runners/replay/regrade.js";
import { ReplayRunner } from "../../../src/evals/runners/replay/runner.js";
import { ScriptRunner } from "../../../src/evals/runners/script/runner.js";
import { filterToolSteps } from "../../../src/evals/trace/steps.js";
import { discoverSkills } from "../../../src/project/discover.js";
import { Drafts } from "../../../src/release/drafts.js";
import { Session } from "../../../src/targets/session.js";
import { getTargetByName } from "../../../src/targets/target.js";
import { createTempDirectory } from "../../support/directory.js";
import {
  createBashCall,
  createTallyFiles,
  createTextReply,
  type ModelBehaviour,
  respondInOrder,
  startScriptedModel,
} from "../../support/model.js";
import { openProject } from "../../support/open-project.js";

const SUM_COMMAND = "bash /skills/tally/scripts/sum.sh";

/** Plans the only case of a new project, on the local target with a scripted model. */
async function planRun(testCase: object, behaviour?: ModelBehaviour, options = {}) {
  const model = await startScriptedModel(behaviour);
  const project = openProject(
    createTempDirectory(createTallyFiles([{ name: "a", files: ["numbers.txt"], ...testCase }])),
  );
  const session = new Session(project, getTargetByName(project, "local"), { modelUrl: model.url });
  onTestFinished(() => session.close());
  const { skills } = discoverSkills(project);
  const { plan } = await prepareTestRun(session, skills, new Drafts(session), options);
  return { project, session, skills, model, request: plan.runs[0] };
}

async function openApiRunner({ session, request }) {
  const provider = await openModelProvider(session, [request], {
    models: ["claude-sonnet-5-5"],
    signal: new AbortController().signal,
  });
  const meter = await provider.budget.reserve({ subject: "tally/a", model: request.setup.model, trial: 1 });
  return { request, runner: provider.openChannel(request, meter).runner };
}

const planPrompt = (command: string, settings: object) =>
  planRun(
    { prompt: "Add these numbers", ...settings, expect: { text: { contains: ["6"] } } },
    respondInOrder(createBashCall(command)),
  );

/** Each returns a runner, and a request whose run executes `command`. */
const RUNNERS = {
  async script(command: string, settings = {}) {
    const { project, request } = await planRun({ run: command, ...settings });
    return { request, runner: new ScriptRunner(project) };
  },
  "Messages API, prompt case": async (command: string, settings = {}) =>
    openApiRunner(await planPrompt(command, settings)),
  async "Messages API, script case"(command: string, settings = {}) {
    const runFencedCommand = ({ prompt, results }) =>
      results.length > 0 ? createTextReply("Done.") : createBashCall(prompt.split("\n").slice(1, -1).join("\n"));
    const options = { scriptsOn: "target" };
    return openApiRunner(await planRun({ run: command, ...settings }, runFencedCommand, options));
  },
  async replay(command: string, settings = {}) {
    const { project, session, skills, model, request } = await planPrompt(command, settings);
    await runTests(session, skills);
    model.close();
    const source = Regrade.open(project, selectCases(project, skills, {}), true);
    return { request, runner: new ReplayRunner(project, source) };
  },
};

describe.each(Object.entries(RUNNERS))("the %s runner", (_, prepare) => {
  const runCommand = async (command: string, settings = {}, signal = new AbortController().signal) => {
    const { runner, request } = await prepare(command, settings);
    return runner.runCase(request, signal);
  };

  test("records the steps, answer, files, usage and skill use of a completed run", async () => {
    const record = await runCommand(SUM_COMMAND);
    expect(record.status).toEqual({ kind: "completed" });
    expect(filterToolSteps(record.steps)).toMatchObject([{ kind: "bash", input: SUM_COMMAND, exitCode: 0 }]);
    expect(record.answer).toContain("total: 6");
    expect(record.files.map(({ name, content }) => [name, content.toString()])).toEqual([["total.txt", "total: 6\n"]]);
    for (const { usage } of record.responses) expect(usage.tokens.input_tokens).toBeGreaterThan(0);
    expect(record.skills.map(({ name }) => name)).toEqual(["tally"]);
    const use = record.traceSkillUse(record.steps);
    expect(use.skillsTriggered).toEqual(["tally"]);
    expect(use.filesUsed.map((path) => use.toRelativePath(path))).toEqual(["tally/scripts/sum.sh"]);
  });

  test("completes a run whose command fails, and finds no skill use in it", async () => {
    const record = await runCommand("exit 3");
    expect(record.status).toEqual({ kind: "completed" });
    expect(filterToolSteps(record.steps)).toMatchObject([{ exitCode: 3 }]);
    expect(record.files).toEqual([]);
    expect(record.traceSkillUse(record.steps).skillsTriggered).toEqual([]);
  });

  test("resolves with the status error after a timeout", async () => {
    const record = await runCommand("sleep 600", { timeout: 1 });
    expect(record.status).toMatchObject({ kind: "error", error: { code: "timeout" }, hasEnded: false });
    expect(record.files).toEqual([]);
  });

  test("resolves with the status error, and runs nothing, if the signal is aborted", async () => {
    const record = await runCommand(SUM_COMMAND, {}, AbortSignal.abort());
    expect(record).toMatchObject({ status: { kind: "error", error: { code: "interrupted" } }, steps: [], files: [] });
  });
});
