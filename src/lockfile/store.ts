// A version is stored on the API or in git. The prefix of its id identifies the store.

export type Store = "api" | "git";

const GIT_PREFIX = "git_";
const PENDING_PREFIX = "pending_";

export function getVersionStore(versionId: string): Store {
  return versionId.startsWith(GIT_PREFIX) ? "git" : "api";
}

/** The id is derived from the files, not from the commit, so a squash or a rebase does not change it. */
export function createGitVersionId(checksum: string): string {
  return GIT_PREFIX + checksum.replace("sha256:", "").slice(0, 24);
}

/**
 * Returns a placeholder id for a skill or version that a dry run would upload. A dry run needs an id for its in-memory
 * lockfile, from which it computes the generated files and sets. `omitPendingId` keeps the placeholder out of results.
 */
export function createPendingId(name: string): string {
  return PENDING_PREFIX + name;
}

export function omitPendingId(id: string | undefined): string | null {
  return id === undefined || id.startsWith(PENDING_PREFIX) ? null : id;
}
