// Reads earlier revisions of a lockfile from git.

import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { ignoreSkillkitError } from "../base/error.js";
import { findRepositoryRoot, runGit, runGitRaw } from "../base/git.js";
import { parseLockfile } from "./read.js";
import type { Lockfile } from "./schema.js";
import { createEmptyLockfile } from "./schema.js";

/** Each release records the reverts that it finds, so an older revert is already in the log. */
const MAX_SEARCHED_COMMITS = 20;

/** Returns an empty lockfile if `file` does not exist in `commit`. */
export async function readLockfileAtCommit(file: string, commit: string, cwd: string): Promise<Lockfile> {
  const text = await runGit(dirname(file), "show", `${commit}:./${basename(file)}`);
  return text === undefined ? createEmptyLockfile() : parseLockfile(text, file, cwd);
}

/** The last commit that changed `file`. */
export async function findLastCommit(file: string): Promise<string | undefined> {
  return (await runGit(dirname(file), "log", "-1", "--format=%H", "--", basename(file)))?.trim() || undefined;
}

/** An earlier revision of the lockfile. `by` and `message` describe the change that replaced it. */
export interface Revision {
  lockfile: Lockfile;
  by: string;
  message: string;
}

/**
 * Returns the recent revisions of `file` whose next revision is smaller, newest first. A release only adds text, so
 * comparing sizes finds the possible reverts without parsing every revision.
 */
export async function listShrunkRevisions(file: string, cwd: string): Promise<Revision[]> {
  const directory = dirname(file);
  if (findRepositoryRoot(directory) === undefined) return [];
  const format = "--format=%x00%H%x00%an <%ae>%x00";
  const options = [`-${MAX_SEARCHED_COMMITS}`, format, "--raw", "--no-abbrev", "--no-renames", "--no-show-signature"];
  const history = (await runGit(directory, "log", ...options, "--", basename(file))) ?? "";
  const commits = [...history.matchAll(/\0(\w+)\0([^\0]*)\0\s*:\d+ \d+ (\w+) (\w+)/g)];
  if (commits.length === 0) return [];

  const headBlob = `HEAD:./${basename(file)}`;
  const blobs = [headBlob, ...commits.flatMap((match) => match.slice(3))];
  const sizes = await runGitRaw(directory, ["cat-file", "--batch-check=%(objectsize)"], `${blobs.join("\n")}\n`);
  const [headSize = 0, ...blobSizes] = String(sizes)
    .split("\n")
    .map((line) => Number(line) || 0);
  const changes = commits.flatMap(([, commit = "", by = "", blob = ""], index) => {
    const [oldSize = 0, newSize = 0] = blobSizes.slice(2 * index);
    return oldSize > newSize ? { blob, by, message: `Reverted in commit ${commit.slice(0, 7)}` } : [];
  });
  // A file that is missing from the working tree does not count as a revert.
  if (headSize > (statSync(file, { throwIfNoEntry: false })?.size ?? headSize)) {
    changes.unshift({ blob: headBlob, by: "git", message: "Reverted in the working tree" });
  }

  const revisions: Revision[] = [];
  for (const { blob, by, message } of changes) {
    try {
      const text = (await runGit(directory, "cat-file", "blob", blob)) ?? "";
      revisions.push({ lockfile: parseLockfile(text, file, cwd), by, message });
    } catch (error) {
      // A revision with conflict markers was never released.
      ignoreSkillkitError(error);
    }
  }
  return revisions;
}
