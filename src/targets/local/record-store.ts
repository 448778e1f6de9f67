import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { readJsonFile } from "../../base/json.js";
import { renameWithRetry } from "../../base/rename.js";
import { replaceFile } from "../../base/replace-file.js";
import { defineFormatVersion } from "../../base/schema.js";
import { getErrnoCode } from "../../base/system-error.js";
import { getStatePath, makeStateDirectory, type Project } from "../../project/project.js";

const STORE_DIRECTORY = "local";
const SCRATCH_DIRECTORY = "scratch";
const MAX_SCRATCH_AGE_MS = 3_600_000;

const StoreFile = v.looseObject({ storeVersion: defineFormatVersion(1) });

/**
 * The local target's storage, in `.skillkit/local/`. A record is a directory that is added or removed with one atomic rename,
 * so a crash leaves no partial record and concurrent processes need no lock. Reads create no files.
 */
export class RecordStore {
  private readonly project: Project;
  private hasCleanedScratch = false;

  constructor(project: Project) {
    this.project = project;
    const file = this.resolvePath("store.json");
    if (existsSync(file)) readJsonFile(StoreFile, { file, code: "store-invalid", cwd: project.cwd }, 1000);
  }

  /** Returns the names of the records in `directory`, oldest first. */
  list(directory: string): string[] {
    return (ignoreNotFound(() => readdirSync(this.resolvePath(directory))) ?? [])
      .filter((name) => !name.includes("."))
      .sort();
  }

  read(file: string): Buffer | undefined {
    return ignoreNotFound(() => readFileSync(this.resolvePath(file)));
  }

  readJson<Stored>(file: string): Stored | undefined {
    const content = this.read(file);
    return content && JSON.parse(content.toString());
  }

  /** Creates the record `directory` from `files`, keyed by relative path. Returns false if its parent record no longer exists. */
  add(directory: string, files: Record<string, string | Uint8Array>): boolean {
    const stagingDirectory = this.createScratchPath();
    try {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(stagingDirectory, path)), { recursive: true });
        writeFileSync(join(stagingDirectory, path), content, { flush: true });
      }
      mkdirSync(this.resolvePath(directory.replace(/\/.*/, "")), { recursive: true });
      return tryRename(stagingDirectory, this.resolvePath(directory));
    } finally {
      rmSync(stagingDirectory, { recursive: true, force: true });
    }
  }

  /** Replaces one file of a record. */
  update(file: string, content: string | Uint8Array): void {
    replaceFile(this.resolvePath(file), content);
  }

  /** Returns false if the record does not exist. */
  remove(directory: string): boolean {
    const trashDirectory = this.createScratchPath();
    const existed = tryRename(this.resolvePath(directory), trashDirectory);
    rmSync(trashDirectory, { recursive: true, force: true });
    return existed;
  }

  private resolvePath(relativePath: string): string {
    return getStatePath(this.project, STORE_DIRECTORY, relativePath);
  }

  private createScratchPath(): string {
    const scratchDirectory = makeStateDirectory(this.project, STORE_DIRECTORY, SCRATCH_DIRECTORY);
    if (!existsSync(this.resolvePath("store.json"))) this.update("store.json", '{ "storeVersion": 1 }\n');
    if (!this.hasCleanedScratch) removeStaleEntries(scratchDirectory);
    this.hasCleanedScratch = true;
    return join(scratchDirectory, randomUUID());
  }
}

/** Removes entries that crashed processes left. Recent entries are kept, because a running process may be using them. */
function removeStaleEntries(scratchDirectory: string): void {
  for (const name of readdirSync(scratchDirectory)) {
    const changedAtMs = statSync(join(scratchDirectory, name), { throwIfNoEntry: false })?.ctimeMs ?? Date.now();
    if (Date.now() - changedAtMs > MAX_SCRATCH_AGE_MS)
      rmSync(join(scratchDirectory, name), { recursive: true, force: true });
  }
}

function tryRename(from: string, to: string): boolean {
  const wasRenamed = ignoreNotFound(() => {
    renameWithRetry(from, to);
    return true;
  });
  return wasRenamed ?? false;
}

function ignoreNotFound<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch (error) {
    if (getErrnoCode(error) === "ENOENT") return undefined;
    throw error;
  }
}
