import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { SkillkitError } from "../../../base/error.js";
import { readJsonFile } from "../../../base/json.js";
import { defineFormatVersion } from "../../../base/schema.js";
import { toSkillkitError } from "../../../base/system-error.js";
import { getStatePath, type Project } from "../../../project/project.js";
import type { TestResult } from "../result.js";
import { getOutputPath, getTrialDirectory, RESULTS_FILE, RUNS_DIRECTORY } from "./run-paths.js";
import { StoredResult } from "./stored-result.js";

/** The size limit of each JSON file of a stored run. */
export const MAX_STORED_BYTES = 500_000_000;

const OptionalNames = v.optional(v.array(v.string()));

/** The options that determined which runs a test run planned. They are stored so that `--regrade` can plan the same runs. */
const Selection = v.object({
  env: v.optional(v.string()),
  version: v.optional(v.string()),
  against: v.optional(v.string()),
  models: OptionalNames,
  toolVersions: OptionalNames,
  together: OptionalNames,
  builtIn: OptionalNames,
});
export type StoredOptions = v.InferOutput<typeof Selection>;

const Results = v.object({
  resultsVersion: defineFormatVersion(1),
  target: v.string(),
  startedAt: v.string(),
  options: v.optional(Selection, {}),
  results: v.array(StoredResult),
});

/** A finished test run, read from its directory in `.skillkit/runs/`. */
export interface StoredTestRun {
  /** The name of its directory. */
  id: string;
  path: string;
  target: string;
  startedAt: string;
  options: StoredOptions;
  results: TestResult[];
}

/** Lazily reads the stored runs, newest first. Skips a run that is damaged or has a newer format. */
export function* iterateStoredRuns(project: Project): Generator<StoredTestRun> {
  for (const id of listStoredRunIds(project)) {
    try {
      yield readRun(project, id);
    } catch (error) {
      // Rethrows `error` unless it is a SkillkitError or a file system error.
      toSkillkitError(error, project.cwd);
    }
  }
}

/** `name` is a run's id, a prefix of the id, or a path inside the run's directory. */
export function findStoredRun(project: Project, name: string): StoredTestRun {
  const ids = listStoredRunIds(project);
  const matching = ids.filter((id) => name.split(/[/\\]/).includes(id) || (name !== "" && id.startsWith(name)));
  const [id, secondId] = matching;
  if (id !== undefined && secondId === undefined) return readRun(project, id);
  const choices = (id === undefined ? ids : matching).slice(0, 3);
  throw new SkillkitError("run-unknown", `${id ? "several stored runs match" : "no stored run matches"} "${name}"`, {
    help: choices.length > 0 ? `the newest run ids are ${choices.join(", ")}` : "run the cases first",
  });
}

function listStoredRunIds(project: Project): string[] {
  const directory = getStatePath(project, RUNS_DIRECTORY);
  const names = existsSync(directory) ? readdirSync(directory) : [];
  return names
    .filter((name) => existsSync(join(directory, name, RESULTS_FILE)))
    .sort()
    .reverse();
}

function readRun(project: Project, id: string): StoredTestRun {
  const path = getStatePath(project, RUNS_DIRECTORY, id);
  const file = getStatePath(project, RUNS_DIRECTORY, id, RESULTS_FILE);
  const options = { file, code: "run-invalid", cwd: project.cwd, help: "run the cases again" } as const;
  const { results, ...rest } = readJsonFile(Results, options, MAX_STORED_BYTES);
  // Stored paths are recomputed, because the project may have moved or the run may come from another machine.
  const relocatedResults = results.map((result) => ({
    ...result,
    files: result.files.map((outputFile) => ({
      ...outputFile,
      path: getOutputPath(getTrialDirectory(path, result), outputFile.name),
    })),
  }));
  return { ...rest, id: basename(path), path, results: relocatedResults };
}
