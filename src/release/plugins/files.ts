// Reads the files that a plugin's directory ships. Skills are excluded, because they come only from pins.

import { existsSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { ignoreSkillkitError, SkillkitError } from "../../base/error.js";
import { isDirectory, isInside, resolveRealPath, toDisplayPath } from "../../base/paths.js";
import { findSizeViolation } from "../../lint/check-files.js";
import { CLAUDE_MANIFEST } from "../../platform/plugin-layout.js";
import { CONFIG_FILE, IGNORE_FILE, SKILL_FILE } from "../../project/names.js";
import type { Bundle } from "../../skill/bundle/bundle.js";
import type { Exclusions, SelectionContext } from "../../skill/bundle/exclusions.js";
import { selectFiles } from "../../skill/bundle/select.js";
import { readFromCommit } from "../../skill/read-commit.js";
import { Skill } from "../../skill/skill.js";

export interface PluginSource {
  name: string;
  /** Relative to the project root. */
  directory: string;
  include: readonly string[] | undefined;
  /** The directories of its member skills, relative to `directory`. */
  skillPaths: readonly string[];
}

/** Resolves the config's `folder` to a path relative to the project root, with symlinks resolved. */
export function resolvePluginDirectory({ root }: SelectionContext, name: string, configuredPath: string): string {
  const directory = resolveRealPath(resolve(root, configuredPath.replaceAll("\\", "/")));
  if (isDirectory(directory) && isInside(root, directory)) return toDisplayPath(directory, root);
  const reason = isDirectory(directory) ? "is not below the project's root" : "does not exist";
  throw new SkillkitError("config-invalid", `the plugin ${name} has "folder": "${configuredPath}", which ${reason}`, {
    help: `set "folder" to the directory with its commands, agents and hooks, relative to ${CONFIG_FILE}`,
    location: { file: join(root, CONFIG_FILE) },
  });
}

/** Applies the file selection rules and limits of a skill. The size limit is checked before any file is read. */
export function readPluginFiles(project: SelectionContext, source: PluginSource): Bundle {
  const directory = join(project.root, source.directory);
  const selection = selectFiles(project, directory, createPluginExclusions(directory, source));
  try {
    return new Skill({ name: source.name, directory: undefined, selection }).bundle();
  } catch (error) {
    if (!(error instanceof SkillkitError) || error.code !== "bundle-invalid") throw error;
    const { path, message } = selection.errors[0] ??
      findSizeViolation(selection.files) ?? { path: "", message: error.message };
    throw new SkillkitError("plugin-invalid", `cannot bundle the plugin ${source.name}: ${message}`, {
      help: `list what the plugin does not need in ${toDisplayPath(join(directory, IGNORE_FILE), project.cwd)}, or narrow its "include"`,
      location: { file: join(directory, path) },
    });
  }
}

/** Returns undefined if `readPluginFiles` throws a `SkillkitError`, as it may for a partly edited working tree. */
export function tryReadPluginFiles(project: SelectionContext, source: PluginSource): Bundle | undefined {
  try {
    return readPluginFiles(project, source);
  } catch (error) {
    return ignoreSkillkitError(error);
  }
}

export function readCommittedPluginFiles(
  project: SelectionContext,
  commit: string,
  source: PluginSource,
): Promise<Bundle | undefined> {
  return readFromCommit(project, commit, listSourcePaths(source), (temporaryProject) =>
    tryReadPluginFiles(temporaryProject, source),
  );
}

/** Returns the paths that the files are selected from, relative to the project root. */
export function listSourcePaths({ directory, include }: PluginSource): string[] {
  return include ? [CLAUDE_MANIFEST, ...include].map((path) => posix.join(directory, path)) : [directory];
}

/** Whether `path` equals `parent` or is below it. Both are POSIX paths relative to the same directory. */
export function isWithinPath(parent: string, path: string): boolean {
  return parent === "." || `${path}/`.startsWith(`${parent}/`);
}

/** Removes `.` segments and a trailing slash. The base directory itself becomes `.`. */
export function normalizePath(path: string): string {
  return posix.join(".", path).replace(/\/$/, "").normalize("NFC");
}

/** `directory` is the absolute path of `source.directory`. */
export function createPluginExclusions(
  directory: string,
  { include, skillPaths }: Pick<PluginSource, "include" | "skillPaths">,
): Exclusions {
  const memberPaths = new Set(skillPaths);
  return (path, isDirectory) => {
    if (isWithinPath(path, CLAUDE_MANIFEST)) return undefined;
    if (memberPaths.has(".") || memberPaths.has(path)) return "part of a member skill";
    if (
      include?.some((includedPath) => isWithinPath(includedPath, path) || isWithinPath(path, includedPath)) === false
    ) {
      return `not listed in the plugin's "include"`;
    }
    const isSkill = isDirectory && /^skills(\/|$)/i.test(path) && existsSync(join(directory, path, SKILL_FILE));
    return isSkill ? "a skill, which ships only from a pin" : undefined;
  };
}
