import { existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import { isInside } from "../base/paths.js";
import { createFileError, type UserFile } from "../base/user-file.js";

/**
 * Symbolic links in a cloned project are untrusted. Throws if `file` or an ancestor is a link that points outside
 * `allowedRoots` or to a secrets file. `allowedRoots` may themselves be links, and `file` need not exist.
 */
export function assertSafeLinks(file: UserFile, allowedRoots: readonly string[]): void {
  for (let path = file.file; !allowedRoots.includes(path) && dirname(path) !== path; path = dirname(path)) {
    const unsafeTarget = isLink(path) ? describeUnsafeTarget(path, allowedRoots) : undefined;
    if (unsafeTarget)
      throw createFileError({ ...file, file: path }, `is a link to ${unsafeTarget}`, { help: "remove the link" });
  }
}

/** Whether `path`, below `root`, is or is inside a file or directory that commonly stores credentials. */
export function isSecretPath(root: string, path: string): boolean {
  return relative(root, path)
    .split(sep)
    .some((name) => /^\.(env(\..*)?|envrc|git|npmrc|netrc)$/i.test(name) && !/\.(example|sample)$/.test(name));
}

function describeUnsafeTarget(link: string, allowedRoots: readonly string[]): string | undefined {
  // Writing through a dangling link would create a file at its target.
  if (!existsSync(link)) return "nothing, or to itself";
  const realPath = realpathSync(link);
  const root = allowedRoots
    .map((directory) => realpathSync(directory))
    .find((directory) => isInside(directory, realPath));
  if (root === undefined) return "something outside the project";
  return isSecretPath(root, realPath) ? "something that may hold secrets" : undefined;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  } catch {
    // If `lstat` fails, opening the path fails too, with a clearer error.
    return false;
  }
}
