import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { computeFingerprint } from "../../../base/fingerprint.js";
import { readJsonFile } from "../../../base/json.js";
import { replaceFile } from "../../../base/replace-file.js";
import { defineFormatVersion } from "../../../base/schema.js";
import { getStatePath, makeStateDirectory, type Project } from "../../../project/project.js";
import type { Trial } from "./candidate-scores.js";

const JOURNAL_DIRECTORY = "tuning";
const MAX_JOURNAL_BYTES = 50_000_000;

const Journal = v.object({
  tuningVersion: defineFormatVersion(1),
  /** The descriptions that the model proposed. */
  candidates: v.optional(v.array(v.string())),
  /** Whether the skill fired, keyed by trial hash. */
  fired: v.record(v.string(), v.boolean()),
});

/** Persists proposals and trial outcomes, so that a later `tune` with the same `inputs` resumes without paying for them again. */
export class TuningJournal {
  private readonly project: Project;
  private readonly fileName: string;
  private readonly data: v.InferOutput<typeof Journal>;

  constructor(project: Project, inputs: unknown) {
    this.project = project;
    this.fileName = `${computeFingerprint(inputs).slice(0, 32)}.json`;
    const file = getStatePath(project, JOURNAL_DIRECTORY, this.fileName);
    const options = { file, code: "journal-invalid", cwd: project.cwd, help: "delete it to start over" } as const;
    this.data = existsSync(file) ? readJsonFile(Journal, options, MAX_JOURNAL_BYTES) : { tuningVersion: 1, fired: {} };
  }

  get size(): number {
    return Object.keys(this.data.fired).length;
  }

  get candidates(): string[] | undefined {
    return this.data.candidates;
  }

  addCandidates(candidates: string[]): void {
    this.data.candidates = candidates;
    this.save();
  }

  getOutcome(trial: Trial): boolean | undefined {
    return this.data.fired[hashTrial(trial)];
  }

  add(trial: Trial, fired: boolean): void {
    this.data.fired[hashTrial(trial)] = fired;
    this.save();
  }

  remove(): void {
    rmSync(getStatePath(this.project, JOURNAL_DIRECTORY, this.fileName), { force: true });
  }

  private save(): void {
    replaceFile(
      join(makeStateDirectory(this.project, JOURNAL_DIRECTORY), this.fileName),
      `${JSON.stringify(this.data)}\n`,
    );
  }
}

function hashTrial({ description, query, round }: Trial): string {
  return computeFingerprint([description, query.text, round]).slice(0, 16);
}
