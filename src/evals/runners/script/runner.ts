import { SkillkitError } from "../../../base/error.js";
import type { Project } from "../../../project/project.js";
import type { RunResult } from "../../../sandbox/command.js";
import { openContainer } from "../../../sandbox/container.js";
import { describeSizeLimit } from "../../../sandbox/limits.js";
import { readInputs } from "../../cases/fixtures.js";
import type { RunRequest } from "../../planning/plan.js";
import { joinOutput } from "../../trace/steps.js";
import { recordContainerRun } from "../container-record.js";
import { createRunStatus, createTimeoutError, type RunOutput, type RunRecord } from "../run-record.js";
import type { Runner } from "../runner.js";
import { createHiddenFailureError, resolveExitStatus } from "./exit-status.js";

/** Runs each script case in a new container of the local sandbox. */
export class ScriptRunner implements Runner {
  private readonly project: Project;

  constructor(project: Project) {
    this.project = project;
  }

  runCase(request: RunRequest, signal: AbortSignal): Promise<RunRecord> {
    return recordContainerRun(request, { signal, cwd: this.project.cwd }, () => this.runCommand(request, signal));
  }

  private async runCommand(request: RunRequest, signal: AbortSignal): Promise<RunOutput> {
    const { input } = request.case;
    const { timeoutMs } = request.setup;
    const skills = await Promise.all(
      request.mounted.map(async ({ name, loadFiles }) => ({ name, files: await loadFiles() })),
    );
    const container = await openContainer({ skills, inputs: readInputs(request.case) }, this.project.processEnv);
    try {
      const result = await container.run(input, { timeoutMs, signal, watchPipelines: true, stopOnFailure: true });
      const output = joinOutput(result.stdout, result.stderr);
      const exitStatus = resolveExitStatus(request.expect.exitCode, result, output);
      return {
        status: createRunStatus(findCommandError(result, timeoutMs)),
        steps: [{ kind: "bash", input, ...exitStatus, fileIds: [], notReturned: result.notReturned }],
        answer: output,
        files: result.outputs,
        responses: [],
        sandbox: container.sandbox,
      };
    } finally {
      await container.close();
    }
  }
}

function findCommandError(result: RunResult, timeoutMs: number): SkillkitError | undefined {
  if (result.limit === "time") return createTimeoutError(timeoutMs);
  if (result.sizeLimit) return new SkillkitError("output-limit", `the command ${describeSizeLimit(result.sizeLimit)}`);
  return createHiddenFailureError(result.missingDependency, result.hiddenCrash);
}
