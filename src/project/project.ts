import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ProcessContext } from "../base/context.js";
import { toDiskCase } from "../base/paths.js";
import { type Config, readConfig } from "./config.js";
import { assertNoMisnamedConfig } from "./config-name.js";
import { assertSafeLinks } from "./links.js";
import { CONFIG_FILE, DEFAULT_ENVIRONMENT, LOCKFILE_PATTERN, STATE_DIRECTORY } from "./names.js";

export interface Project extends ProcessContext {
  /** An absolute path, with symbolic links resolved. */
  root: string;

  config: Config;
}

/**
 * Opens the project that contains `cwd`. Its root is the nearest ancestor with a config, a lockfile or `.git`, else
 * `cwd`.
 */
export function openProject({ cwd, processEnv }: ProcessContext): Project {
  const realCwd = toDiskCase(realpathSync(cwd));
  const root = findRoot(realCwd, realCwd) ?? realCwd;
  return { root, cwd: realCwd, processEnv, config: readConfig(root, realCwd) };
}

/** Returns the environments that exist even if they have no pins. */
export function listDeclaredEnvironments({ config }: Project): string[] {
  return [DEFAULT_ENVIRONMENT, ...Object.keys(config.environments ?? {})];
}

/** Returns the environment for end users: `production`, or `prod` if the config declares only that. */
export function getProductionEnvironment({ config }: Project): string {
  return [DEFAULT_ENVIRONMENT, "prod"].find((env) => config.environments?.[env]) ?? DEFAULT_ENVIRONMENT;
}

export function getEnvironmentTarget({ config }: Project, env: string): string | undefined {
  return config.environments?.[env]?.target;
}

/** Returns the environments whose configured target is `target`. */
export function listTargetEnvironments(project: Project, target: string): string[] {
  return Object.keys(project.config.environments ?? {}).filter((env) => getEnvironmentTarget(project, env) === target);
}

/** Returns a path under `.skillkit/` without creating it. Throws if it passes through an unsafe symbolic link. */
export function getStatePath({ root, cwd }: Project, ...segments: string[]): string {
  const file = join(root, STATE_DIRECTORY, ...segments);
  assertSafeLinks({ file, code: "unsafe-link", cwd }, [root]);
  return file;
}

/** Creates a directory under `.skillkit/`, and a `.gitignore` that ignores all of `.skillkit/`. */
export function makeStateDirectory(project: Project, ...segments: string[]): string {
  const directory = getStatePath(project, ...segments);
  mkdirSync(directory, { recursive: true });
  // Callers write files here, and a write would follow an existing symlink. `getStatePath` throws if a symlink is unsafe.
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    if (entry.isSymbolicLink()) getStatePath(project, ...segments, entry.name);
  }
  const gitignore = getStatePath(project, ".gitignore");
  if (!existsSync(gitignore)) writeFileSync(gitignore, "*\n");
  return directory;
}

function findRoot(directory: string, cwd: string): string | undefined {
  const names = listEntryNames(directory);
  assertNoMisnamedConfig(directory, names, cwd);
  const projectFiles = names.filter((name) => name === CONFIG_FILE || LOCKFILE_PATTERN.test(name));
  for (const file of projectFiles.map((name) => join(directory, name))) {
    // A dangling link is reported by the file's reader, whose error is more specific.
    if (existsSync(file)) assertSafeLinks({ file, code: "unsafe-link", cwd }, [directory]);
  }
  if (projectFiles.length > 0 || names.includes(".git")) return directory;
  return dirname(directory) === directory ? undefined : findRoot(dirname(directory), cwd);
}

function listEntryNames(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    // Directories above a project are often unreadable.
    return [];
  }
}
