// Finds the commits that may contain a version's files. The commit that the lockfile records is not enough, because the
// directory may have had uncommitted changes, or a squash may have replaced that commit.

import { join } from "node:path";
import { findRepositoryRoot, runGit } from "../base/git.js";
import { isInside } from "../base/paths.js";
import { getVersionStore } from "../lockfile/store.js";
import type { Project } from "../project/project.js";
import type { ResolvedVersion } from "./resolve-version.js";

/** The search for an uploaded version is limited, because it can be downloaded instead. */
const MAX_SEARCHED_COMMITS_FOR_UPLOAD = 10;

/** Lazily yields the commits that may contain the version in one of `directories`, most likely first. */
export async function* iterateCandidateCommits(
  { root }: Project,
  { id, commit, createdAt }: Pick<ResolvedVersion, "id" | "commit" | "createdAt">,
  directories: readonly string[],
): AsyncGenerator<string> {
  const yieldedCommits = new Set<string>();
  const isNew = (hash: string) => !yieldedCommits.has(hash) && Boolean(yieldedCommits.add(hash));
  if (commit !== undefined && isNew(commit)) yield commit;
  if (createdAt === undefined) return;

  const listClosestCommits = async (...args: string[]) => {
    const lines = (await runGit(root, "log", "--all", "--full-history", "--format=%H %ct", ...args)) ?? "";
    const commits = Array.from(lines.matchAll(/^(\w+) (\d+)$/gm), ([, hash = "", seconds]) => ({
      hash,
      distance: Math.abs(Number(seconds) * 1000 - Date.parse(createdAt)),
    }));
    const limit = getVersionStore(id) === "api" ? MAX_SEARCHED_COMMITS_FOR_UPLOAD : undefined;
    return commits
      .sort((a, b) => a.distance - b.distance)
      .slice(0, limit)
      .map(({ hash }) => hash)
      .filter(isNew);
  };
  yield* await listClosestCommits("--", ...directories.map((dir) => `:(literal)${dir}`));
  // An edit to a symlinked file changes none of `directories`, so also search the commits that recorded the version.
  // The `git_` prefix is removed, so that the rest of the id also matches a plugin's record, which has only the
  // checksum.
  yield* await listClosestCommits(`-S${id.replace(/^git_/, "")}`, "--", "lockfile.skills*.json");
}

/** The directories that may contain the version: the one that it was published from, and the current `dir`. */
export function listCandidateDirectories(
  { root }: Project,
  { path }: ResolvedVersion,
  dir: string | undefined,
): string[] {
  if (findRepositoryRoot(root) === undefined) return [];
  const directories = [path === undefined ? undefined : join(root, path), dir];
  return [
    ...new Set(
      directories.flatMap((candidate) => (candidate !== undefined && isInside(root, candidate) ? candidate : [])),
    ),
  ];
}

/** In a shallow clone, a version that is not found may still exist in an older commit. */
export async function isShallowRepository({ root }: Project): Promise<boolean> {
  return (await runGit(root, "rev-parse", "--is-shallow-repository"))?.trim() === "true";
}
