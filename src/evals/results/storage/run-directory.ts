import { randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ProcessEnv } from "../../../base/context.js";
import { replaceFile } from "../../../base/replace-file.js";
import { makeStateDirectory, type Project } from "../../../project/project.js";
import type { GradingRecord } from "../../grading/grading-record.js";
import { getTestedChecksum, type RunRequest } from "../../planning/plan.js";
import { computeRunKey } from "../../planning/run-key.js";
import { hasRun, selectLatestFiles } from "../../runners/run-record.js";
import { type OutputFile, type TestResult, toResultReason } from "../result.js";
import type { StoredOptions } from "./history.js";
import { getOutputPath, getTrialDirectory, RESULTS_FILE, RUNS_DIRECTORY, TRANSCRIPT_FILE } from "./run-paths.js";
import { TRIAL_FORMAT_VERSION, toStoredFields, toStoredJson } from "./stored-trial.js";

const MAX_STORED_RUNS = 20;
/** An unfinished run is not removed for this long, because it may belong to another process that is still waiting for its batches. */
const UNFINISHED_RUN_RETENTION_MS = 3 * 86_400_000;

/** Stores the transcripts, output files and results of one test run, in `.skillkit/runs/<id>/`. */
export class RunDirectory {
  readonly path: string;
  private readonly processEnv: ProcessEnv;
  private readonly kind: string;

  /** `MAX_STORED_RUNS` applies to paid and free runs separately. Otherwise `watch`, which creates a free run on every save, would evict the paid runs. */
  constructor(project: Project, isPaid: boolean) {
    this.processEnv = project.processEnv;
    this.kind = isPaid ? "live" : "free";
    const now = new Date();
    const time = now.toISOString().replace(/[-:]|\.\d+/g, "");
    // The milliseconds keep the runs of one second in order.
    const suffix = `${now.getMilliseconds().toString(16).padStart(3, "0")}${randomBytes(3).toString("hex")}`;
    this.path = makeStateDirectory(project, RUNS_DIRECTORY, `${time}-${suffix}-${this.kind}`);
  }

  /** Writes the transcript and output files of `run`. Returns the output files; if several turns wrote the same name, only the last one. */
  saveTrial(run: RunRequest, record: GradingRecord): OutputFile[] {
    if (!hasRun(record)) return [];
    const { status, steps, files, isJudgeError } = record;
    const directory = getTrialDirectory(this.path, run.identity);
    const transcript = {
      transcriptVersion: TRIAL_FORMAT_VERSION,
      ...run.identity,
      key: computeRunKey(run),
      checksum: getTestedChecksum(run),
      ...toStoredFields(record),
      steps,
      files: files.map(({ name, turn }) => ({ name, turn })),
      ...(status.kind === "error" &&
        !isJudgeError && { problem: toResultReason(status.error), hasEnded: status.hasEnded }),
    };
    writeWithParents(join(directory, TRANSCRIPT_FILE), toStoredJson(transcript, this.processEnv));
    const latest = selectLatestFiles(files);
    for (const file of files)
      writeWithParents(
        getOutputPath(directory, file.name, latest.includes(file) ? undefined : file.turn),
        file.content,
      );
    return latest.map(({ name, content }) => ({ name, bytes: content.length, path: getOutputPath(directory, name) }));
  }

  /** Copies the files of `result` from another test run, whose directory will eventually be removed. */
  importResult(result: TestResult): TestResult {
    const files = result.files
      .filter(({ path }) => lstatSync(path, { throwIfNoEntry: false })?.isFile())
      .map((file) => {
        const path = getOutputPath(getTrialDirectory(this.path, result), file.name);
        writeWithParents(path, readFileSync(file.path));
        return { ...file, path };
      });
    return { ...result, files };
  }

  /** Writes `report`, and only then removes old runs, because this run may have read from them. */
  saveResults(report: object, options: StoredOptions): void {
    const results = toStoredJson({ resultsVersion: 1, options, ...report }, this.processEnv);
    replaceFile(join(this.path, RESULTS_FILE), results);
    removeOldRuns(dirname(this.path), this.kind);
  }
}

function writeWithParents(file: string, content: Buffer | string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

function removeOldRuns(runsDirectory: string, kind: string): void {
  const names = readdirSync(runsDirectory).filter((name) => name.endsWith(`-${kind}`));
  for (const name of names.sort().slice(0, -MAX_STORED_RUNS)) {
    const path = join(runsDirectory, name);
    const hasEnded = statSync(join(path, RESULTS_FILE), { throwIfNoEntry: false }) !== undefined;
    const modifiedMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (hasEnded || Date.now() - modifiedMs > UNFINISHED_RUN_RETENTION_MS)
      rmSync(path, { recursive: true, force: true });
  }
}
