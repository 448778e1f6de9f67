import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isDirectory } from "./paths.js";

/** The git directory of the working tree at `root`. In a linked worktree or a submodule, `.git` is a file that names it. */
export function resolveGitDirectory(root: string): string {
  const path = join(root, ".git");
  return isDirectory(path) ? path : resolve(root, readFileSync(path, "utf8").replace("gitdir:", "").trim());
}

/** The directory that linked worktrees share with the main repository. */
export function resolveCommonDirectory(gitDirectory: string): string {
  const file = join(gitDirectory, "commondir");
  return existsSync(file) ? resolve(gitDirectory, readFileSync(file, "utf8").trim()) : gitDirectory;
}
