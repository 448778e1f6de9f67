// Builds run records for the Messages API, script and replay runners. All three use the same container layout, so they
// trace the use of a skill in the same way.
import { readFileSync, statSync } from "node:fs";
import { createInterruptedError, type SkillkitError } from "../../base/error.js";
import { toSkillkitError } from "../../base/system-error.js";
import { decodeText } from "../../base/text.js";
import { SKILLS_DIR } from "../../sandbox/layout.js";
import type { Case } from "../cases/case.js";
import type { RunRequest } from "../planning/plan.js";
import { type InputTexts, type MountedSkill, Mounts } from "../trace/disk.js";
import { SkillUse } from "../trace/skill-use.js";
import { filterToolSteps, type Step } from "../trace/steps.js";
import { createEmptyOutput, createRunStatus, getRunError, type RunOutput, type RunRecord } from "./run-record.js";

/** Larger input files are traced with unknown content. */
const MAX_TRACED_INPUT_BYTES = 16_000;

/** Where these runners mount the skills. */
export const CONTAINER_SKILLS_DIRECTORY = SKILLS_DIR;

/** Calls `produceOutput`, and adds the evidence of skill use. An expected error becomes the record's status. */
export async function recordContainerRun(
  request: RunRequest,
  { signal, cwd }: { signal: AbortSignal; cwd: string },
  produceOutput: () => RunOutput | Promise<RunOutput>,
): Promise<RunRecord> {
  let output: RunOutput;
  try {
    signal.throwIfAborted();
    output = await produceOutput();
  } catch (error) {
    output = createEmptyOutput(
      createRunStatus(signal.aborted ? createInterruptedError() : toSkillkitError(error, cwd)),
    );
  }
  const canDownload =
    filterToolSteps(output.steps).length > 0 && !output.stored && getRunError(output)?.code !== "interrupted";
  return { ...output, ...(await loadSkillTracer(request, canDownload)) };
}

export function createSkippedRecord(error: SkillkitError): RunRecord {
  return { ...createEmptyOutput({ kind: "skipped", error }), ...createSkillTracer([], new Map()) };
}

/** Loads the files of the mounted skills. A skill whose files are unavailable is traced without them. */
export async function loadSkillTracer(request: RunRequest, canDownload: boolean) {
  const skills = await Promise.all(
    request.mounted.map(async (content) => {
      const files = await (canDownload ? content.loadFiles() : content.loadLocalFiles()).catch(() => undefined);
      // The list is empty for Anthropic's skills.
      return { name: content.name, files: files?.length ? files : undefined };
    }),
  );
  return createSkillTracer(skills, readInputTexts(request.case));
}

export function createSkillTracer(
  skills: readonly MountedSkill[],
  inputs: InputTexts,
): Pick<RunRecord, "skills" | "traceSkillUse"> {
  const traceSkillUse = (steps: readonly Step[]) =>
    SkillUse.fromSteps(steps, new Mounts(CONTAINER_SKILLS_DIRECTORY, skills), inputs);
  return { skills, traceSkillUse };
}

/** Reads the case's small input files for the tracer, because a command can branch on an input's content. */
function readInputTexts({ fixtures }: Case): InputTexts {
  const readText = (file: string) => {
    try {
      return statSync(file).size <= MAX_TRACED_INPUT_BYTES ? decodeText(readFileSync(file)) : undefined;
    } catch {
      // The run has already reported an unreadable input as its own error.
      return undefined;
    }
  };
  return new Map(fixtures.map(({ name, file }) => [name, readText(file)]));
}
