import { join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { findNewestWithDigest, getHighestVersionNumber } from "../../lockfile/entry.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import type { Project } from "../../project/project.js";
import { compareFiles } from "../../skill/bundle/compare.js";
import { readSkillFromCommit } from "../../skill/read-commit.js";
import type { Session } from "../../targets/session.js";
import { tryBundleSkill } from "../version-files.js";
import { measureBundle, type Upload } from "./upload.js";

/**
 * Returns `uploads`, with the committed bytes for each skill that is stored in git. Throws if such a skill has
 * uncommitted changes, because its version could never be restored.
 */
export async function resolveCommittedUploads(session: Session, uploads: readonly Upload[]): Promise<Upload[]> {
  const { skills } = session.readLockfile();
  const resolved: Upload[] = [];
  for (const upload of uploads) {
    resolved.push(
      upload.store === "git" ? await resolveCommittedUpload(session.project, upload, skills.get(upload.name)) : upload,
    );
  }
  return resolved;
}

async function resolveCommittedUpload(
  project: Project,
  upload: Upload,
  entry: SkillEntry | undefined,
): Promise<Upload> {
  const { name, digest, checksum, reupload } = upload;
  const { dirty, ...metadata } = await upload.describe();
  const { commit, path } = metadata;
  const createUncommittedError = (reason: string, help: string) =>
    new SkillkitError("uncommitted", `cannot publish ${name}: its versions are stored in git, but ${reason}`, {
      help: `nothing was published; ${help}`,
    });
  if (commit === undefined || path === undefined)
    throw createUncommittedError(
      "its directory is not committed in this project",
      "put it in a git repository, and commit it",
    );
  if (!dirty && !reupload && findNewestWithDigest(entry, digest, "git")) return upload;

  const committedBundle = tryBundleSkill(await readSkillFromCommit(project, commit, join(project.root, path)));
  if (committedBundle?.digest !== digest) {
    const [change] = compareFiles(committedBundle?.files ?? [], (await upload.load()).files);
    const help = dirty
      ? "commit it, then publish again"
      : "git ignores that file, or stores it in LFS or a submodule: commit it as a regular file, or list it in .skillignore";
    throw createUncommittedError(`${path}/${change?.path} differs from the last commit`, help);
  }
  const bundleStats = measureBundle(committedBundle);
  if (bundleStats.checksum === checksum) return { ...upload, describe: async () => metadata };
  if (dirty)
    throw createUncommittedError(
      `${path} has uncommitted changes to file modes or line endings`,
      "commit them, then publish again",
    );
  // Git converts line endings or file modes in this checkout. Users receive the committed bytes, so those are verified.
  const versionTestCommand = suggestCommand("test", name, "--version", `v${getHighestVersionNumber(entry) + 1}`);
  const testCommand = hint`${suggestCommand("publish", name)}, then ${versionTestCommand}`;
  return { ...upload, ...bundleStats, testCommand, load: async () => committedBundle, describe: async () => metadata };
}
