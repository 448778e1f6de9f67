import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../../base/json.js";
import {
  existsNoFollow,
  isDirectory,
  isInside,
  listIfReadable,
  resolveRealPath,
  toDisplayPath,
} from "../../base/paths.js";
import { renameWithRetry } from "../../base/rename.js";
import { replaceFile } from "../../base/replace-file.js";
import { defineFormatVersion, validateData } from "../../base/schema.js";
import { createOwnerId, isAbandoned } from "../../base/temporary.js";
import { SKILL_FILE, STATE_DIRECTORY } from "../../project/names.js";
import { getStatePath, makeStateDirectory, type Project } from "../../project/project.js";
import { isInToolDirectory } from "../../skill/bundle/portable.js";
import { getStagingPath, removeStaging, withStagingDirectory } from "../../skill/bundle/write.js";

const JOURNAL_DIRECTORY = "pulls";
const JOURNAL_NAME = /^([\da-f-]+)\.json$/;

const Journal = v.object({
  pullVersion: defineFormatVersion(1),
  /** The skill directory. It has no SKILL.md while its files are being moved. */
  directory: v.string(),
  /** The directory that the paths are relative to. */
  base: v.string(),
  outgoing: v.array(v.string()),
  incoming: v.array(v.string()),
});

export type Replacement = Omit<v.InferOutput<typeof Journal>, "pullVersion">;

/**
 * Moves `replacement.outgoing` out, then moves in `replacement.incoming`, which `stage` must write to `stagingDirectory`.
 * On failure, restores the old entries. If the process is killed, `recoverPulls` completes the moves.
 */
export function replaceEntries(
  project: Project,
  replacement: Replacement,
  stage: (stagingDirectory: string) => void,
): void {
  const ownerId = createOwnerId();
  const journalFile = join(makeStateDirectory(project, JOURNAL_DIRECTORY), `${ownerId}.json`);
  replaceFile(journalFile, JSON.stringify({ pullVersion: 1, ...replacement }));
  const stageAndMove = (stagingRoot: string) => {
    mkdirSync(join(stagingRoot, "partial"));
    stage(join(stagingRoot, "partial"));
    renameWithRetry(join(stagingRoot, "partial"), join(stagingRoot, "new"));
    try {
      moveEntries(stagingRoot, replacement);
    } finally {
      preserveIfIncomplete(stagingRoot);
    }
  };
  try {
    withStagingDirectory(replacement.base, stageAndMove, ownerId);
  } finally {
    rmSync(journalFile, { force: true });
  }
}

/** Completes or discards each pull whose process was killed. Returns the messages for the user. */
export function recoverPulls(project: Project): string[] {
  const journalDirectory = join(project.root, STATE_DIRECTORY, JOURNAL_DIRECTORY);
  return listIfReadable(journalDirectory).flatMap(({ name }) => {
    const ownerId = JOURNAL_NAME.exec(name)?.[1];
    if (ownerId === undefined || !isAbandoned(journalDirectory, name)) return [];
    const file = getStatePath(project, JOURNAL_DIRECTORY, name);
    const { data, source } = parseJson(readFileSync(file, "utf8"), { file, code: "pull-blocked", cwd: project.cwd });
    const journal = validateData(Journal, data, source);
    const stagingRoot = getStagingPath(journal.base, ownerId);
    // If SKILL.md exists, the moves had not started, or had finished, or the user has since restored the directory.
    const isIncomplete = existsSync(join(stagingRoot, "new")) && !existsNoFollow(join(journal.directory, SKILL_FILE));
    const shouldComplete = isIncomplete && hasSafePaths(stagingRoot, journal);
    if (shouldComplete) moveEntries(stagingRoot, journal);
    const backup = preserveIfIncomplete(stagingRoot);
    removeStaging(stagingRoot);
    rmSync(file, { force: true });
    const subject = `an interrupted pull into ${toDisplayPath(journal.directory, project.cwd)}`;
    if (backup) return [`${subject} left the previous files in ${toDisplayPath(join(backup, "old"), project.cwd)}`];
    return shouldComplete ? [`completed ${subject}`] : [];
  });
}

/**
 * If the moves were neither completed nor undone, renames `stagingRoot` to a backup path and returns that path, because
 * `stagingRoot` may hold the only copy of a file. Otherwise returns undefined.
 */
function preserveIfIncomplete(stagingRoot: string): string | undefined {
  if (["old", "new"].some((name) => listIfReadable(join(stagingRoot, name)).length === 0)) return undefined;
  const backup = `${stagingRoot}.backup`;
  renameWithRetry(stagingRoot, backup);
  return backup;
}

/** A cloned project can contain an untrusted journal, so no path may escape `base` or enter `.git`. */
function hasSafePaths(stagingRoot: string, { base, outgoing, incoming }: Replacement): boolean {
  const roots = [base, join(stagingRoot, "old"), join(stagingRoot, "new")];
  return [...outgoing, ...incoming].every((path) => {
    const hasNoSymlink = (root: string) => resolveRealPath(dirname(join(root, path))) === dirname(join(root, path));
    return !isInToolDirectory(path) && isInside(base, join(base, path)) && roots.every(hasNoSymlink);
  });
}

/** Idempotent: skips the moves that have already been made. */
function moveEntries(stagingRoot: string, { base, outgoing, incoming }: Replacement): void {
  const [oldRoot, newRoot] = [join(stagingRoot, "old"), join(stagingRoot, "new")];
  const undoMoves: Parameters<typeof moveEntry>[] = [];
  const move = (path: string, from: string, to: string) => {
    if (!existsAt(from, path)) return;
    moveEntry(path, from, to);
    undoMoves.unshift([path, to, from]);
  };
  try {
    // An unchanged SKILL.md is not staged, so it is moved to `newRoot` and returns with the incoming files.
    const isUnchanged = (path: string) => path === SKILL_FILE && !existsAt(newRoot, path);
    // Removals come first, since a file may be replaced by a directory of the same name, or by a name that differs only
    // in case.
    for (const path of outgoing) {
      if (!existsAt(oldRoot, path)) move(path, base, isUnchanged(path) ? newRoot : oldRoot);
    }
    for (const path of incoming) move(path, newRoot, base);
  } catch (error) {
    for (const undoMove of undoMoves) moveEntry(...undoMove);
    throw error;
  }
}

/** Whether `path` exists in `root`. Returns false, instead of throwing, if a parent of `path` is a file. */
function existsAt(root: string, path: string): boolean {
  return isDirectory(dirname(join(root, path))) && existsNoFollow(join(root, path));
}

/** Moves `path` between two roots, and removes the subdirectories that this leaves empty. */
function moveEntry(path: string, from: string, to: string): void {
  mkdirSync(dirname(join(to, path)), { recursive: true });
  renameWithRetry(join(from, path), join(to, path));
  for (
    let parent = dirname(join(from, path));
    parent !== from && readdirSync(parent).length === 0;
    parent = dirname(parent)
  )
    rmdirSync(parent);
}
