import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SkillkitError } from "../../../base/error.js";
import { readJsonFile } from "../../../base/json.js";
import { toDisplayPath } from "../../../base/paths.js";
import { assertSafeLinks } from "../../../project/links.js";
import type { Project } from "../../../project/project.js";
import { toModelResponse } from "../../runners/messages-api/response.js";
import type { ModelResponse } from "../../runners/model-client.js";
import {
  createRunStatus,
  inferPromptStatus,
  type RunFile,
  type RunOutput,
  type RunStatus,
  type StoredOrigin,
} from "../../runners/run-record.js";
import type { TestResult } from "../result.js";
import { MAX_STORED_BYTES, type StoredTestRun } from "./history.js";
import { getOutputPath, getTrialDirectory, TRANSCRIPT_FILE } from "./run-paths.js";
import { readStoredJudgements, StoredTranscript } from "./stored-trial.js";

const RUN_AGAIN_HELP = "run the case again";

export function readTranscript(project: Project, { path }: StoredTestRun, result: TestResult): StoredTranscript {
  const file = assertStoredFile(project, join(getTrialDirectory(path, result), TRANSCRIPT_FILE));
  return readJsonFile(
    StoredTranscript,
    { file, code: "run-invalid", cwd: project.cwd, help: RUN_AGAIN_HELP },
    MAX_STORED_BYTES,
  );
}

/** Rebuilds the output of the trial that `result` and `transcript` describe, and reads its files. */
export function readTrialOutput(
  transcript: StoredTranscript,
  project: Project,
  { id, path }: StoredTestRun,
  result: TestResult,
): RunOutput & { stored: StoredOrigin } {
  const entries: Omit<RunFile, "content">[] = transcript.files ?? result.files.map(({ name }) => ({ name }));
  const files = entries.map((entry, index) => {
    const isReplaced = entries.findLastIndex(({ name }) => name === entry.name) > index;
    const file = getOutputPath(getTrialDirectory(path, result), entry.name, isReplaced ? entry.turn : undefined);
    return { ...entry, content: readFileSync(assertStoredFile(project, file)) };
  });
  const responses = transcript.responses.map(toModelResponse);
  return {
    status: readStatus(transcript, result, responses),
    steps: transcript.steps,
    answer: result.answer,
    files,
    responses,
    sandbox: result.sandbox ?? undefined,
    scriptModel: result.scriptModel ?? undefined,
    stored: {
      isRecording: result.replayed,
      runId: result.reused ?? id,
      judgements: readStoredJudgements(transcript),
      usageIncomplete: transcript.usageIncomplete,
    },
  };
}

function readStatus(transcript: StoredTranscript, result: TestResult, responses: ModelResponse[]): RunStatus {
  // A transcript with no `key` was stored by skillkit 0.1.0, which kept a run's error in `result.reason` instead of the transcript.
  const reason = transcript.key ? transcript.problem : result.reason;
  const error = reason && new SkillkitError(reason.code, reason.message, { help: reason.help });
  if (result.kind === "script" || transcript.hasEnded !== undefined) return createRunStatus(error, transcript.hasEnded);
  return inferPromptStatus(responses, error);
}

/** Returns `file`. Throws if it is missing, or if a symbolic link takes it outside the project. */
function assertStoredFile({ root, cwd }: Project, file: string): string {
  assertSafeLinks({ file, code: "unsafe-link", cwd }, [root]);
  if (existsSync(file)) return file;
  throw new SkillkitError("run-invalid", `the stored run is missing ${toDisplayPath(file, cwd)}`, {
    help: RUN_AGAIN_HELP,
  });
}
