import { isUtf8 } from "node:buffer";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { SkillkitError } from "../../../base/error.js";
import { toSlug } from "../../../base/fingerprint.js";
import { formatBytes } from "../../../base/format.js";
import { readJsonFile } from "../../../base/json.js";
import { toDisplayPath } from "../../../base/paths.js";
import { replaceFile } from "../../../base/replace-file.js";
import { assertSafeLinks } from "../../../project/links.js";
import { EVALS_DIRECTORY, RECORDINGS_DIRECTORY } from "../../../project/names.js";
import type { Project } from "../../../project/project.js";
import type { SkillDirectory } from "../../../project/skill-directory.js";
import { isEndOfTurn, type MessageResponse } from "../../../targets/messages.js";
import { type Case, isJudged, isRecorded, listPrompts } from "../../cases/case.js";
import type { GradingRecord } from "../../grading/grading-record.js";
import type { EventOptions, PlanOptions } from "../../options.js";
import type { RunRequest } from "../../planning/plan.js";
import { computeRunKey, listChangedKeyParts } from "../../planning/run-key.js";
import { buildToolResults } from "../../runners/messages-api/request.js";
import { toModelResponse } from "../../runners/messages-api/response.js";
import { Transcript } from "../../runners/messages-api/transcript.js";
import type { ReplaySource } from "../../runners/replay/runner.js";
import { getRunError, hasRun, inferPromptStatus, type RunOutput } from "../../runners/run-record.js";
import { Recording, readStoredJudgements, TRIAL_FORMAT_VERSION, toStoredFields, toStoredJson } from "./stored-trial.js";

const MAX_RECORDING_BYTES = 50_000_000;
const RECORD_AGAIN_HELP = "run it again with --record";

type RecordingOptions = EventOptions & Pick<PlanOptions, "against">;

/** Stores the runs that need a model in `evals/recordings/<case>/`, so that they can be graded again without one. */
export class Recordings implements ReplaySource {
  private readonly skillDirectories: Map<string, string>;
  private readonly project: Project;
  private readonly options: RecordingOptions;

  constructor(project: Project, skills: readonly SkillDirectory[], options: RecordingOptions) {
    this.skillDirectories = new Map(skills.map(({ name, dir }) => [name, dir]));
    this.project = project;
    this.options = options;
  }

  /** Throws if the recording path of any of `requests` goes through an unsafe symlink. Call it before any run is paid for. */
  assertSafePaths(requests: readonly RunRequest[]): void {
    for (const request of requests) if (isRecorded(request.case)) this.getPath(request);
  }

  /** Writes the recording of one run. Writes nothing, and so keeps any earlier recording, if the run has an error or its judge was skipped. */
  write(request: RunRequest, record: GradingRecord): void {
    if (getRunError(record) || record.judgeSkipReason || !isRecorded(request.case) || !hasRun(record)) return;
    const files = record.files.map(({ name, turn, content }) => {
      const encoding = isUtf8(content) ? "utf8" : "base64";
      return { name, turn, encoding, content: content.toString(encoding) };
    });
    const recording = {
      recordingVersion: TRIAL_FORMAT_VERSION,
      key: computeRunKey(request),
      ...toStoredFields(record),
      script: request.case.kind === "script" ? { steps: record.steps, answer: record.answer } : undefined,
      files,
    };
    const text = toStoredJson(recording, this.project.processEnv);
    if (Buffer.byteLength(text) > MAX_RECORDING_BYTES) {
      const message = `cannot record ${request.case.name}: its recording is over the limit of ${formatBytes(MAX_RECORDING_BYTES)}`;
      this.options.onEvent?.({ type: "warning", message });
      return;
    }
    const path = this.getPath(request);
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, text);
  }

  read(request: RunRequest): RunOutput {
    const recording = this.findRecording(request);
    const judgements = readStoredJudgements(recording);
    const { judgeModel } = request.case.settings;
    if (isJudged(request.case) && judgeModel && judgements.some(({ model }) => model !== judgeModel))
      throw createStaleError(["the judge's model"]);
    const { steps, answer } = recording.script ?? rebuildTranscript(request.case, recording.responses);
    const responses = recording.responses.map(toModelResponse);
    return {
      status: recording.script ? { kind: "completed" } : inferPromptStatus(responses),
      steps,
      answer,
      files: recording.files.map(({ encoding, content, ...file }) => ({
        ...file,
        content: Buffer.from(content, encoding),
      })),
      responses,
      stored: { isRecording: true, judgements, usageIncomplete: recording.usageIncomplete },
    };
  }

  /** Returns any recording of this case and trial number whose key matches, whatever its file name. A recording of the working copy can therefore serve as a baseline later. */
  private findRecording(request: RunRequest): Recording {
    const { skill, trial } = request.identity;
    const expectedPath = this.getPath(request);
    const directory = dirname(expectedPath);
    const trialPaths = (existsSync(directory) ? readdirSync(directory) : [])
      .filter((name) => name.endsWith(`.${trial}.json`))
      .map((name) => this.assertInsideProject(skill, join(directory, name)));
    const key = computeRunKey(request);
    let staleKeyFields: string[] | undefined;
    for (const path of new Set([...trialPaths.filter((path) => path === expectedPath), ...trialPaths])) {
      const recording = readRecording(path, this.project.cwd);
      const changedKeyFields = listChangedKeyParts(key, recording.key);
      if (changedKeyFields.length === 0) return recording;
      if (path === expectedPath) staleKeyFields = changedKeyFields;
    }
    if (staleKeyFields) throw createStaleError(staleKeyFields);
    const message = `there is no recording at ${toDisplayPath(expectedPath, this.project.cwd)}`;
    throw new SkillkitError("recording-missing", message, { help: RECORD_AGAIN_HELP });
  }

  private getPath({ identity: { skill, case: caseName, baseline, setup, trial } }: RunRequest): string {
    const side = baseline ? `against-${this.options.against}` : "run";
    const variant = [side, ...setup.split(" · ")].filter(Boolean).join("-");
    const directory = join(this.skillDirectories.get(skill) ?? "", EVALS_DIRECTORY, RECORDINGS_DIRECTORY);
    return this.assertInsideProject(skill, join(directory, toSlug(caseName), `${toSlug(variant)}.${trial}.json`));
  }

  /** Returns `file`. Throws if a symbolic link takes it outside both the project and the directory of `skill`. */
  private assertInsideProject(skill: string, file: string): string {
    const { root, cwd } = this.project;
    assertSafeLinks({ file, code: "unsafe-link", cwd }, [root, this.skillDirectories.get(skill) ?? root]);
    return file;
  }
}

/**
 * Rebuilds a transcript from recorded `responses`. The later prompts and the mocked tool results are taken from `testCase`.
 * They equal the ones that were sent, because they are part of the recording's key.
 */
function rebuildTranscript(testCase: Case, responses: readonly MessageResponse[]): Transcript {
  const transcript = new Transcript();
  const laterPrompts = listPrompts(testCase).slice(1);
  for (const response of responses) {
    const toolResults = buildToolResults(testCase.settings, response) ?? [];
    for (const block of [...response.content, ...toolResults]) transcript.add(block);
    const nextPrompt = isEndOfTurn(response) ? laterPrompts.shift() : undefined;
    if (nextPrompt !== undefined) transcript.addPrompt(nextPrompt);
  }
  return transcript;
}

function readRecording(file: string, cwd: string): Recording {
  const source = { file, code: "recording-invalid", cwd, help: RECORD_AGAIN_HELP } as const;
  return readJsonFile(Recording, source, MAX_RECORDING_BYTES);
}

function createStaleError(changedKeyFields: string[]): SkillkitError {
  return new SkillkitError("recording-stale", `the recording is stale: ${changedKeyFields.join(" and ")} changed`, {
    help: RECORD_AGAIN_HELP,
  });
}
