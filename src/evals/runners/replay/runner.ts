import { SkillkitError } from "../../../base/error.js";
import type { Project } from "../../../project/project.js";
import type { RunRequest } from "../../planning/plan.js";
import { recordContainerRun } from "../container-record.js";
import type { RunOutput, RunRecord } from "../run-record.js";
import type { Runner } from "../runner.js";

/** Reads runs from recordings or from a stored test run. It sends no request and starts no command. */
export class ReplayRunner implements Runner {
  private readonly project: Project;
  private readonly source: ReplaySource;

  constructor(project: Project, source: ReplaySource) {
    this.project = project;
    this.source = source;
  }

  runCase(request: RunRequest, signal: AbortSignal): Promise<RunRecord> {
    return recordContainerRun(request, { signal, cwd: this.project.cwd }, () => {
      const output = this.source.read(request);
      if (output.status.kind !== "stopped" || request.stopsOn.length > 0) return output;
      throw new SkillkitError(
        "run-stale",
        "the stored run was stopped when the skill triggered, but the case now has checks that need a complete run",
        {
          help: "run the case again",
        },
      );
    });
  }
}

export interface ReplaySource {
  /** Throws if `request` is not stored, or was stored with different inputs. */
  read(request: RunRequest): RunOutput;
}
