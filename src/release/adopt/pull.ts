import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { SkillkitError } from "../../base/error.js";
import { isDirectory, resolveUserPath, toDisplayPath } from "../../base/paths.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { getVersionStore } from "../../lockfile/store.js";
import { indexProjectSkills } from "../../project/discover.js";
import { SKILL_FILE, SkillName } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { readSkillDirectory } from "../../project/skill-directory.js";
import { listCandidateDirectories, listExistingSkills } from "../../scaffold/location.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { compareFiles, type FileChange } from "../../skill/bundle/compare.js";
import { computeDigest } from "../../skill/bundle/digest.js";
import { assertNoCaseCollisions, isInToolDirectory } from "../../skill/bundle/portable.js";
import { restoreClaudeCodeKeys } from "../../skill/claude-code-keys.js";
import { readSkill } from "../../skill/read.js";
import type { Session } from "../../targets/session.js";
import { describeVersion, type ResolvedVersion, resolveVersion } from "../resolve-version.js";
import { findSelectedDirectory, selectSingleSkill } from "../select.js";
import { downloadVersion, findLocalVersionFiles, loadVersionFiles } from "../version-files.js";
import { readDirectoryKeys } from "./directory-keys.js";

export interface PullPlan {
  version: ResolvedVersion;
  dir: string;
  changes: FileChange[];
  /** Files that would be replaced or removed, and whose content is not stored on the target. */
  atRisk: string[];
  /** Files of the version that are never written, because they are in version-control or tool directories. */
  skipped: string[];
}

/**
 * Plans the changes that make a directory match the version `ref`. Files that do not ship, such as `evals/`, are not
 * changed.
 */
export async function planPull(session: Session, selector: string, ref: string, to?: string): Promise<PullPlan> {
  const { project } = session;
  const lockfile = session.readLockfile();
  const skill = v.is(SkillName, selector) ? { name: selector } : selectSingleSkill(project, lockfile, selector);
  const version = await resolveVersion(session, lockfile, skill.name, ref);
  const versionContents = await fetchVersionFiles(session, version);
  const files = versionContents.filter(({ path }) => !isInToolDirectory(path));
  assertNoCaseCollisions(skill.name, files);

  const directory =
    to === undefined
      ? (findSelectedDirectory(project, skill)?.dir ?? chooseNewDirectory(project, skill.name))
      : resolveUserPath(to, project.cwd);
  const shippedFiles = readShippedFiles(project, directory, skill.name);
  const unshippedFiles = readConflictingFiles(directory, files, shippedFiles);
  const changes = compareFiles([...shippedFiles, ...unshippedFiles], files);
  for (const { path } of changes) assertNoSymlinks(project, directory, path);
  assertNoPathConflicts(project, directory, changes);

  const isRecoverable =
    shippedFiles.length === 0 ||
    (await isDigestRecoverable(session, lockfile, skill.name, computeDigest(shippedFiles)));
  const atRisk = changes
    .filter(({ before }) => before && (!isRecoverable || unshippedFiles.includes(before)))
    .map(({ path }) => path);
  return {
    version,
    dir: directory,
    changes,
    atRisk,
    skipped: versionContents.map(({ path }) => path).filter(isInToolDirectory),
  };
}

/**
 * Throws if a new file conflicts with a directory that stays non-empty, or a new directory conflicts with a file that
 * stays.
 */
function assertNoPathConflicts({ cwd }: Project, directory: string, changes: readonly FileChange[]): void {
  const removedPaths = new Set(changes.filter(({ before }) => before).map(({ path }) => join(directory, path)));
  const willBeRemoved = (entryPath: string): boolean => {
    const childNames = isDirectory(entryPath) ? readdirSync(entryPath) : [];
    return (
      removedPaths.has(entryPath) ||
      (childNames.length > 0 && childNames.every((name) => willBeRemoved(join(entryPath, name))))
    );
  };
  for (const { path } of changes.filter(({ before }) => !before)) {
    const file = join(directory, path);
    let existingPath = file;
    while (!existsSync(existingPath)) existingPath = dirname(existingPath);
    if (isDirectory(existingPath) !== (existingPath === file) || willBeRemoved(existingPath)) continue;
    const message = `cannot pull: the version contains ${path}, which conflicts with the ${isDirectory(existingPath) ? "directory" : "file"} ${toDisplayPath(existingPath, cwd)}`;
    throw new SkillkitError("pull-blocked", message, {
      help: "nothing was written; move it, or pull into another directory with --to",
    });
  }
}

/** Uses the same directory as `skillkit new`, because creating `skills/` can hide the project's other skills. */
function chooseNewDirectory(project: Project, name: string): string {
  const [directory] = listCandidateDirectories(project, name, listExistingSkills(project));
  if (directory !== undefined) return directory;
  throw new SkillkitError("no-place", `cannot choose a directory for ${name} in this project`, {
    help: "pass a directory with --to",
  });
}

/** Returns no files if `directory` has no SKILL.md, so that a pull removes nothing from it. */
function readShippedFiles(project: Project, directory: string, name: string): BundleFile[] {
  if (!existsSync(join(directory, SKILL_FILE))) return [];
  const existingSkill = readSkillDirectory(join(directory, SKILL_FILE), project);
  // An unreadable SKILL.md has no name to compare, and a pull must be able to restore it.
  const hasReadableName =
    !(existingSkill.source instanceof SkillkitError) && existingSkill.source.frontmatter.kind === "parsed";
  if (!hasReadableName || existingSkill.name === name) return readSkill(project, existingSkill).bundle().files;
  throw new SkillkitError(
    "pull-blocked",
    `cannot pull ${name}: ${toDisplayPath(directory, project.cwd)} contains another skill, ${existingSkill.name}`,
    {
      help: "pass another directory with --to",
    },
  );
}

/** The files on disk that do not ship, but whose paths are in `incoming`. */
function readConflictingFiles(directory: string, incoming: BundleFile[], shippedFiles: BundleFile[]): BundleFile[] {
  const shippedPaths = new Set(shippedFiles.map(({ path }) => path));
  const lowercasePaths = new Set(shippedFiles.map(({ path }) => path.toLowerCase()));
  const isOnDisk = (path: string) =>
    existsSync(join(directory, path)) &&
    lstatSync(join(directory, path)).isFile() &&
    // On a case-insensitive file system, `path` can match a shipped file whose name differs only in case.
    (!lowercasePaths.has(path.toLowerCase()) ||
      readdirSync(dirname(join(directory, path))).includes(path.replace(/.*\//, "")));
  return incoming
    .filter(({ path }) => !shippedPaths.has(path) && isOnDisk(path))
    .map(({ path }) => ({ path, content: readFileSync(join(directory, path)), executable: false }));
}

/** Writing through a symbolic link would change a file that other skills share, or one outside the project. */
function assertNoSymlinks({ cwd }: Project, directory: string, path: string): void {
  for (let currentPath = join(directory, path); currentPath !== directory; currentPath = dirname(currentPath)) {
    const hasParentDirectory = existsSync(dirname(currentPath)) && !lstatSync(dirname(currentPath)).isFile();
    if (!hasParentDirectory || !lstatSync(currentPath, { throwIfNoEntry: false })?.isSymbolicLink()) continue;
    throw new SkillkitError(
      "pull-blocked",
      `cannot pull ${path}: ${toDisplayPath(currentPath, cwd)} is a symbolic link`,
      {
        help: "nothing was written; pull into another directory with --to, and copy over what you need",
      },
    );
  }
}

/** An uploaded version is always downloaded, so that a pull shows the actual content of the target. */
async function fetchVersionFiles(session: Session, version: ResolvedVersion): Promise<BundleFile[]> {
  const { project } = session;
  // Discovery is lazy, because the directories in the config may not exist until this pull restores them.
  const findDirectory = () => indexProjectSkills(project).get(version.name);
  if (getVersionStore(version.id) === "git")
    return (await loadVersionFiles(session, version, { directory: findDirectory(), exact: true })).files;
  const { files } = await downloadVersion(session, version);
  if (version.digest !== null || !project.config.ship) return files;
  return restoreClaudeCodeKeys(files, readDirectoryKeys(project, findDirectory(), files));
}

/** Whether a version with `digest` still exists, so that it could be pulled again. */
async function isDigestRecoverable(
  session: Session,
  lockfile: Lockfile,
  name: string,
  digest: string,
): Promise<boolean> {
  const entry = lockfile.skills.get(name);
  const matchingVersion = entry?.versions.findLast((version) => version.digest === digest);
  if (!entry || !matchingVersion) return false;
  const version = describeVersion(name, entry, matchingVersion.id);
  const storedVersion =
    version.skillId === undefined
      ? await findLocalVersionFiles(session.project, version, undefined)
      : await (await session.getSkillsApi()).findVersion(version.skillId, matchingVersion.id);
  return storedVersion !== undefined;
}
