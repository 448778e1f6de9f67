import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { SkillkitError } from "../base/error.js";
import { runGit } from "../base/git.js";
import { compareText, isInside, resolveRealPath } from "../base/paths.js";
import { discoverProjectSkills, isInSearchScope } from "../project/discover.js";
import { assertUniqueSkillNames } from "../project/duplicate-names.js";
import { IGNORE_FILE, PACK_RECORD, SKILL_FILE } from "../project/names.js";
import type { Project } from "../project/project.js";
import { readSkill } from "./read.js";
import { readSkillFromCommit } from "./read-commit.js";
import type { DirectorySkill, Skill } from "./skill.js";

/** A skill at a commit and in the working tree. `before` is undefined for a new skill, and `after` for a removed one. */
export interface SkillChange {
  name: string;
  /** The skill directory. For a removed skill, the directory that it had at the commit. */
  dir: string;
  before: Skill | undefined;
  after: DirectorySkill | undefined;
  /** The absolute paths of the changed files outside `dir` that the skill's symlinks point to. */
  changedLinkTargets: string[];
}

/** A changed path. `origin` is the file that actually changed, which differs from `path` if a symlink points to it. */
interface PathChange {
  path: string;
  origin: string;
}

const MAX_SYMLINK_HOPS = 8;
const LINK_MODE = "120000";

/** Returns the skills that may differ from `commit`. Git lists the changed paths, so other skills are not bundled. */
export async function findSkillsChangedSince(project: Project, commit: string): Promise<SkillChange[]> {
  const { root } = project;
  const gitOutputs = await Promise.all([
    runGit(root, "diff", "--name-only", "-z", "--no-renames", "--relative", commit, "--"),
    runGit(root, "ls-files", "--others", "--exclude-standard", "-z"),
    runGit(root, "ls-files", "--stage", "-z"),
  ]);
  const [modifiedPaths = [], untrackedPaths = [], indexEntries = []] = gitOutputs.map((output) => {
    if (output === undefined)
      throw new SkillkitError("ref-unknown", `git cannot compare this directory with ${commit}`);
    return output.split("\0").filter(Boolean);
  });
  const links = indexEntries
    .filter((line) => line.startsWith(LINK_MODE))
    .map((line) => join(root, line.slice(line.indexOf("\t") + 1)));
  const changes = expandThroughSymlinks(
    [...modifiedPaths, ...untrackedPaths].map((path) => join(root, path)),
    links,
  );
  const affectsDirectory = (dir: string) => (change: PathChange) =>
    isInside(dir, change.path) ||
    isInside(basename(change.path) === IGNORE_FILE ? dirname(change.path) : change.path, dir);

  const currentSkills = discoverProjectSkills(project).skills;
  const directories = currentSkills.filter(({ dir }) => changes.some(affectsDirectory(dir)));
  assertUniqueSkillNames(project, directories, currentSkills);
  // A deleted SKILL.md in a directory whose pack record changed was only a packed copy, so it is not a removed skill.
  const packedDirectories = changes
    .filter(({ path }) => basename(path) === PACK_RECORD)
    .map(({ path }) => dirname(path));
  const removedDirectories = changes
    .filter(({ path }) => !packedDirectories.some((dir) => isInside(dir, path)))
    .filter(({ path }) => basename(path) === SKILL_FILE && !existsSync(path) && isInSearchScope(project, path))
    .map(({ path }) => dirname(path))
    .filter(
      (dir, _, candidates) =>
        ![...currentSkills.map((skill) => skill.dir), ...candidates].some(
          (other) => other !== dir && isInside(other, dir),
        ),
    );

  // Skills are matched by name, since a directory may have moved, or a skill may have been renamed in place.
  const changesByName = new Map<string, SkillChange>();
  for (const dir of [...directories.map((directory) => directory.dir), ...removedDirectories]) {
    const before = await readSkillFromCommit(project, commit, dir);
    if (before)
      changesByName.set(before.name, { name: before.name, dir, before, after: undefined, changedLinkTargets: [] });
  }
  for (const directory of directories) {
    const { name, dir } = directory;
    const origins = changes.filter(({ path }) => isInside(dir, path)).map(({ origin }) => origin);
    const changedLinkTargets = [...new Set(origins)].filter(
      (origin) => !isInside(resolveRealPath(dir), origin) && !isInside(dir, origin),
    );
    changesByName.set(name, {
      name,
      dir,
      before: changesByName.get(name)?.before,
      after: readSkill(project, directory),
      changedLinkTargets,
    });
  }
  return [...changesByName.values()].sort((a, b) => compareText(a.name, b.name));
}

/** Returns `paths`, and every other path at which they are visible through `links`. */
function expandThroughSymlinks(paths: readonly string[], links: readonly string[]): PathChange[] {
  const symlinks = links
    .filter((link) => lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink())
    .map((link) => ({ link, target: resolve(dirname(link), readlinkSync(link)) }))
    // A symlink to one of its own ancestors never ships, and would cause an infinite loop.
    .filter(({ link, target }) => !isInside(target, link));
  let frontier = paths.map((path) => ({ path, origin: path }));
  const allChanges = [...frontier];
  for (let hop = 0; hop < MAX_SYMLINK_HOPS && frontier.length > 0; hop += 1) {
    frontier = frontier.flatMap(({ path, origin }) =>
      symlinks.flatMap(({ link, target }) => {
        if (isInside(target, path)) return { path: join(link, relative(target, path)), origin };
        return isInside(path, target) ? { path: link, origin } : [];
      }),
    );
    allChanges.push(...frontier);
  }
  return allChanges;
}
