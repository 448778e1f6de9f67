import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { computeFingerprint } from "../../../base/fingerprint.js";
import { parseJson } from "../../../base/json.js";
import { replaceFile } from "../../../base/replace-file.js";
import { defineFormatVersion, validateData } from "../../../base/schema.js";
import { makeStateDirectory } from "../../../project/project.js";
import type { Session } from "../../../targets/session.js";
import { listExpectations } from "../../cases/case.js";
import type { RunRequest } from "../../planning/plan.js";
import { computeRunKey } from "../../planning/run-key.js";

const Journal = v.object({
  journalVersion: defineFormatVersion(1),
  /** Maps a file's hash and name to its id. */
  uploads: v.record(v.string(), v.string()),
  /** Maps a request's id to its batch's id. */
  requests: v.record(v.string(), v.string()),
});

/** Records what a batched test run has sent, so that the same runs on the same target can resume it. */
export class BatchJournal {
  private readonly file: string;
  private readonly data: v.InferOutput<typeof Journal> = { journalVersion: 1, uploads: {}, requests: {} };

  constructor({ project, target }: Session, runs: readonly RunRequest[]) {
    const describeRequests = (run: RunRequest) => [
      computeRunKey(run),
      ...listExpectations(run).map(({ judge }) => judge),
      run.setup.judgeModel,
      // The source is part of the key, so that a regrade cannot resume, and then delete, the batches of a fresh run.
      ...(run.source === "target" ? [] : [run.source]),
    ];
    const key = computeFingerprint([target.name, runs.map(describeRequests)]);
    this.file = join(makeStateDirectory(project, "batches"), `${key.slice(0, 32)}.json`);
    if (!existsSync(this.file)) return;
    const options = {
      file: this.file,
      code: "journal-invalid",
      cwd: project.cwd,
      help: "delete the file to send the batch again",
    } as const;
    const { data, source } = parseJson(readFileSync(this.file, "utf8"), options);
    this.data = validateData(Journal, data, source);
  }

  get batchIds(): string[] {
    return [...new Set(Object.values(this.data.requests))];
  }

  findUpload(key: string): string | undefined {
    return this.data.uploads[key];
  }

  /** Kept in memory until `addBatch` writes the journal. */
  addUpload(key: string, fileId: string): void {
    this.data.uploads[key] = fileId;
  }

  findBatch(requestId: string): string | undefined {
    return this.data.requests[requestId];
  }

  addBatch(batchId: string, requestIds: readonly string[]): void {
    for (const id of requestIds) this.data.requests[id] = batchId;
    replaceFile(this.file, `${JSON.stringify(this.data, null, 2)}\n`);
  }

  remove(): void {
    rmSync(this.file, { force: true });
  }
}
