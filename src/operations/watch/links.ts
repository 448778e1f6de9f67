import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isInside } from "../../base/paths.js";
import type { Project } from "../../project/project.js";
import type { DirectorySkill } from "../../skill/skill.js";

/** Returns the real paths that a skill reaches through symlinks: files, their directories, and missing targets in the project. */
export function listLinkedPaths(project: Project, { selection, directory: { dir } }: DirectorySkill): string[] {
  const { files, errors } = selection;
  const sources = files.flatMap(({ source }) => source ?? []);
  const linkTargets = [...new Set([...sources, ...sources.map(dirname)])].flatMap((path) => {
    const realPath = realpathSync(path);
    return realPath === path ? [] : realPath;
  });
  const missingTargets = errors
    .filter(({ kind }) => kind === "symlink")
    .map(({ path }) => join(dir, path))
    .filter((link) => !existsSync(link))
    .map((link) => resolve(realpathSync(dirname(link)), readlinkSync(link)))
    .filter((target) => isInside(project.root, target));
  return [...linkTargets, ...missingTargets];
}
