import { ignoreSkillkitError, SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { formatVersionLabel } from "../lockfile/entry.js";
import { getVersionStore } from "../lockfile/store.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import type { Bundle } from "../skill/bundle/bundle.js";
import { computeChecksum } from "../skill/bundle/digest.js";
import { restoreClaudeCodeKeys } from "../skill/claude-code-keys.js";
import { createSkillFromArchive, readSkill, readWithGitIgnored } from "../skill/read.js";
import { readSkillFromCommit } from "../skill/read-commit.js";
import type { Skill } from "../skill/skill.js";
import { hasStatus } from "../targets/remote-error.js";
import type { Session } from "../targets/session.js";
import { createMissingCommitError, createNotOnApiError, createVersionGoneError } from "./errors.js";
import type { ResolvedVersion } from "./resolve-version.js";
import { isShallowRepository, iterateCandidateCommits, listCandidateDirectories } from "./version-commits.js";

export interface VersionFiles extends Bundle {
  /**
   * False if the files have the version's digest, but their line endings or file modes may differ from the version's.
   */
  isExact: boolean;
}

interface LoadFilesOptions {
  /** The skill's directory, if it has one. */
  directory: SkillDirectory | undefined;
  /**
   * If true, local files whose line endings or modes differ from the version's are used only if the version cannot be
   * downloaded. By default, such files are used without attempting a download.
   */
  exact?: boolean;
}

/** The error codes for a missing credential, and for one that may not download. */
const DOWNLOAD_DENIED_CODES = ["credentials", "download-refused"];

/** Loads the files of `version` from its directory, from git or from the target, in that order, and verifies them. */
export async function loadVersionFiles(
  session: Session,
  version: ResolvedVersion,
  { directory, exact }: LoadFilesOptions,
): Promise<VersionFiles> {
  const localFiles = await findLocalVersionFiles(session.project, version, directory, { exact });
  if (localFiles && (localFiles.isExact || !exact || getVersionStore(version.id) === "git")) return localFiles;
  if (getVersionStore(version.id) === "git")
    throw createMissingCommitError(version.name, version, await isShallowRepository(session.project));
  try {
    return { ...(await downloadVersion(session, version)), isExact: true };
  } catch (error) {
    if (localFiles && error instanceof SkillkitError && DOWNLOAD_DENIED_CODES.includes(error.code)) return localFiles;
    throw error;
  }
}

/** The best match for `version` in the directory or in git. Sends no request. */
export async function findLocalVersionFiles(
  project: Project,
  version: ResolvedVersion,
  directory: SkillDirectory | undefined,
  { exact = false } = {},
): Promise<VersionFiles | undefined> {
  if (version.digest === null) return undefined;
  let inexactMatch: VersionFiles | undefined;
  for await (const { bundle, isFromGit } of iterateLocalBundles(project, version, directory)) {
    const match = bundle?.digest === version.digest ? { ...bundle, name: version.name } : undefined;
    if (match && computeChecksum(match.files) === version.checksum) return { ...match, isExact: true };
    inexactMatch ??= match && { ...match, isExact: false };
    // Keep searching the history only if `exact` is set and there is a checksum to identify an exact match.
    if (inexactMatch && isFromGit && !(exact && version.checksum)) break;
  }
  return inexactMatch;
}

async function* iterateLocalBundles(project: Project, version: ResolvedVersion, directory: SkillDirectory | undefined) {
  if (directory) {
    const skill = readSkill(project, directory);
    yield { bundle: tryBundleSkill(skill), isFromGit: false };
    // The version may contain files that git ignores now, which no commit has.
    yield { bundle: tryBundleSkill(readWithGitIgnored(project, skill)), isFromGit: false };
  }
  const candidateDirectories = listCandidateDirectories(project, version, directory?.dir);
  if (candidateDirectories.length === 0) return;
  for await (const commit of iterateCandidateCommits(project, version, candidateDirectories)) {
    for (const dir of candidateDirectories)
      yield { bundle: tryBundleSkill(await readSkillFromCommit(project, commit, dir)), isFromGit: true };
  }
}

/**
 * Returns undefined for an invalid skill, so that a broken working directory does not block loading a released version.
 */
export function tryBundleSkill(skill: Skill | undefined): Bundle | undefined {
  try {
    return skill?.bundle();
  } catch (error) {
    return ignoreSkillkitError(error);
  }
}

/** Verifies only the digest, because it is not known whether the API preserves file modes. */
export async function downloadVersion(session: Session, version: ResolvedVersion): Promise<Bundle> {
  const { name, skillId, id, digest } = version;
  if (skillId === undefined) throw createNotOnApiError(name);
  const api = await session.getSkillsApi();
  const files = await api
    .download(skillId, id)
    .catch((error) => Promise.reject(hasStatus(error, 404) ? createVersionGoneError(name, version) : error));
  if (!files) {
    throw new SkillkitError(
      "download-refused",
      `this credential may not download ${name} ${formatVersionLabel(version)}`,
      {
        help: hint`use a workspace API key, or check out the commit that ${suggestCommand("versions", name)} shows`,
      },
    );
  }
  const bundle = createSkillFromArchive(name, restoreClaudeCodeKeys(files, version.claudeCodeKeys)).bundle();
  if (digest !== null && bundle.digest !== digest) {
    throw new SkillkitError(
      "digest-mismatch",
      `the download of ${name} ${formatVersionLabel(version)} does not match the recorded digest`,
      {
        help: `expected ${digest}; check the lockfile's history for a bad edit or merge`,
      },
    );
  }
  return bundle;
}
