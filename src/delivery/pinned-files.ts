import { join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { getVersionStore } from "../lockfile/store.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import type { ResolvedVersion } from "../release/resolve-version.js";
import { findLocalVersionFiles, loadVersionFiles, type VersionFiles } from "../release/version-files.js";
import { computeChecksum, computeDigest } from "../skill/bundle/digest.js";
import type { Session } from "../targets/session.js";
import { discoverGeneratedPaths } from "./generated/discover.js";
import { readCopyFiles } from "./installed-state.js";

/**
 * Returns a version's files from the working tree, git, an installed or packed copy, or the target, in that order.
 * `isExact` is false if only the digest could be verified, so line endings and modes may differ from the version's.
 */
export async function loadPinnedFiles(
  session: Session,
  version: ResolvedVersion,
  directory: SkillDirectory | undefined,
): Promise<VersionFiles> {
  const projectFiles = await findLocalVersionFiles(session.project, version, directory, { exact: true });
  if (projectFiles?.isExact) return projectFiles;
  const copies = await findCopies(session, version);
  const bestMatch = copies.find(({ isExact }) => isExact) ?? projectFiles ?? copies[0];
  if (bestMatch && (bestMatch.isExact || version.checksum === undefined || getVersionStore(version.id) === "git"))
    return bestMatch;
  try {
    const loadedFiles = await loadVersionFiles(session, version, { directory, exact: true });
    return { ...loadedFiles, isExact: computeChecksum(loadedFiles.files) === version.checksum };
  } catch (error) {
    if (bestMatch && error instanceof SkillkitError && error.code !== "interrupted") return bestMatch;
    throw error;
  }
}

async function findCopies({ project }: Session, { name, digest, checksum }: ResolvedVersion): Promise<VersionFiles[]> {
  const { installDirectories, packedSkillDirectories } = await discoverGeneratedPaths(project);
  return [...installDirectories, ...packedSkillDirectories].flatMap((directory) => {
    const files = readCopyFiles(join(directory, name));
    return digest !== null && computeDigest(files) === digest
      ? { name, digest, files, isExact: computeChecksum(files) === checksum }
      : [];
  });
}
