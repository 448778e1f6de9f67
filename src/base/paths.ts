import { type Dirent, existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

export function toPosix(path: string): string {
  return path.split(sep).join("/");
}

/** Formats `path` for messages and JSON: relative to `cwd`, with `/` separators. */
export function toDisplayPath(path: string, cwd: string): string {
  return toPosix(relative(cwd, path)) || ".";
}

/** Resolves a user-supplied `path` against `cwd`. Expands `~`, which a shell does not do in quotes or after `--flag=`. */
export function resolveUserPath(path: string, cwd: string): string {
  return resolve(cwd, path.replace(/^~(?=$|[/\\])/, homedir));
}

/** Whether `path` is `directory` or a descendant of it. */
export function isInside(directory: string, path: string): boolean {
  if (path.startsWith(directory + sep) && !path.includes("..")) return true;
  const relativePath = relative(directory, path);
  return relativePath !== ".." && !relativePath.startsWith(`..${sep}`) && !isAbsolute(relativePath);
}

/** Like `realpathSync`, but `path` need not exist: its nearest existing ancestor is resolved. */
export function resolveRealPath(path: string): string {
  return existsSync(path) || dirname(path) === path
    ? realpathSync(path)
    : join(resolveRealPath(dirname(path)), basename(path));
}

/** On a case-insensitive file system, returns an existing `path` in its stored letter case. Does not resolve symlinks. */
export function toDiskCase(path: string): string {
  const realPath = existsSync(path) ? realpathSync.native(path) : path;
  return realPath.toLowerCase() === path.toLowerCase() ? realPath : path;
}

/** Compares by UTF-16 code units, independent of the locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Unlike `existsSync`, returns true for a dangling symlink, so that the caller reports it instead of skipping it. */
export function existsNoFollow(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function isDirectory(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Returns the entries of `directory`, or `[]` if it cannot be read. */
export function listIfReadable(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}
