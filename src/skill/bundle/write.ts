import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createOwnerId, removeAbandoned } from "../../base/temporary.js";
import { assertSafeLinks } from "../../project/links.js";
import { STATE_DIRECTORY } from "../../project/names.js";
import type { BundleFile } from "./bundle.js";
import { GIT_IGNORE_FILE } from "./git-ignore.js";

const STAGING_NAME = /^staging-[\da-f-]+$/;

/**
 * Writes `files` into `directory`.
 * Throws if a file already exists, so nothing is overwritten and no symlink is followed.
 */
export function writeFiles(directory: string, files: readonly BundleFile[]): void {
  for (const { path, content, executable } of files) {
    const file = join(directory, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { flag: "wx", mode: executable ? 0o755 : 0o644 });
  }
}

/**
 * Calls `callback` with a staging directory. It is inside `directory`, so that files can be renamed into `directory`
 * atomically. Skill discovery, bundles and git all skip the staging directory. If the process is killed, the next call
 * for `directory` removes it.
 */
export function withStagingDirectory(
  directory: string,
  callback: (staging: string) => void,
  ownerId = createOwnerId(),
): void {
  const staging = getStagingPath(directory, ownerId);
  removeAbandoned(dirname(staging), STAGING_NAME);
  mkdirSync(staging, { recursive: true });
  try {
    writeFileSync(join(staging, GIT_IGNORE_FILE), "*\n");
    callback(staging);
  } finally {
    removeStaging(staging);
  }
}

/** Throws `unsafe-link` if a symlink would redirect the path. */
export function getStagingPath(directory: string, ownerId: string): string {
  const staging = join(directory, STATE_DIRECTORY, `staging-${ownerId}`);
  assertSafeLinks({ file: staging, code: "unsafe-link", cwd: dirname(directory) }, [directory]);
  return staging;
}

export function removeStaging(staging: string): void {
  // Remove .gitignore last, so that git never sees the other entries.
  const names = existsSync(staging) ? readdirSync(staging).filter((name) => name !== GIT_IGNORE_FILE) : [];
  for (const path of [...names.map((name) => join(staging, name)), staging])
    rmSync(path, { recursive: true, force: true });
  const parent = dirname(staging);
  if (existsSync(parent) && readdirSync(parent).length === 0) rmdirSync(parent);
}
