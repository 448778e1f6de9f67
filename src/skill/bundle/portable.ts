import { SkillkitError } from "../../base/error.js";
import { TOOL_DIRECTORIES } from "../../project/names.js";
import type { BundleFile } from "./bundle.js";

const TOOL_NAMES = new Set(Array.from(TOOL_DIRECTORIES, (name) => name.toLowerCase()));

/** Whether writing to `path` could, on some file system, create a file that a tool executes, such as a git hook. */
export function isInToolDirectory(path: string): boolean {
  // Windows ignores trailing dots and spaces, treats `:` as a stream separator, and accepts `GIT~1` for `.git`.
  const normalizeWindowsName = (segment: string) => segment.replace(/[. ]*(:.*)?$/, "").replace(/^git~\d$/, ".git");
  return path
    .toLowerCase()
    .split("/")
    .some((segment) => TOOL_NAMES.has(normalizeWindowsName(segment)));
}

/** Throws `archive-invalid` if two of `files` would overwrite each other on a case-insensitive file system. */
export function assertNoCaseCollisions(name: string, files: readonly BundleFile[]): void {
  const pathsByLowerCase = new Map<string, string>();
  for (const { path } of files) {
    const collidingPath = pathsByLowerCase.get(path.toLowerCase());
    if (collidingPath !== undefined) {
      throw new SkillkitError(
        "archive-invalid",
        `${name} has both ${collidingPath} and ${path}, which collide on a case-insensitive file system`,
        {
          help: "publish a version in which one of them is renamed",
        },
      );
    }
    pathsByLowerCase.set(path.toLowerCase(), path);
  }
}

/** Returns an error message if `paths` cannot all be written as files under one directory. */
export function findUnsafePathError(paths: string[]): string | undefined {
  const seenPaths = new Set<string>();
  for (const path of paths) {
    const hasInvalidSegment = path.split("/").some((segment) => ["", ".", ".."].includes(segment));
    if (hasInvalidSegment || /[\\\p{Cc}]|^[A-Za-z]:/u.test(path))
      return `${JSON.stringify(path)} is not a plain relative path`;
    if (seenPaths.has(path)) return `${path} appears twice`;
    seenPaths.add(path);
  }
  for (const path of paths) {
    for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) {
      if (seenPaths.has(path.slice(0, end))) return `${path.slice(0, end)} is both a file and a directory`;
    }
  }
  return undefined;
}
