import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { SkillkitError } from "../base/error.js";
import { formatBytes } from "../base/format.js";
import { compareText, isInside, toPosix } from "../base/paths.js";
import { sum } from "../base/sum.js";
import { getErrnoCode } from "../base/system-error.js";
import { type ContainerLayout, INPUT_DIR, listWritableDirs, WORKING_DIR } from "./layout.js";
import { MAX_LISTED_PATHS, MAX_OUTPUT_BYTES, MAX_OUTPUT_FILES } from "./limits.js";

// Host access to a container's files. Commands can create arbitrary symlinks there, so the host OS must never follow one.

export interface ContainerFile {
  name: string;
  content: Buffer;
}

const MAX_SYMLINK_DEPTH = 40;

export function readContainerFile(layout: ContainerLayout, path: string): Buffer {
  return withContainerErrors(path, () => {
    const file = join(layout.root, resolveContainerPath(layout, path));
    const stats = lstatSync(file);
    if (!stats.isFile()) throw createFileError(path, stats.isDirectory() ? "is a directory" : "is not a regular file");
    if (stats.size > MAX_OUTPUT_BYTES)
      throw createFileError(path, `exceeds the limit of ${formatBytes(MAX_OUTPUT_BYTES)}`);
    return readFileSync(file);
  });
}

export function writeContainerFile(
  layout: ContainerLayout,
  path: string,
  content: Uint8Array | string,
): { replaced: boolean } {
  return withContainerErrors(path, () => {
    const resolvedPath = resolveContainerPath(layout, path);
    if (!listWritableDirs(layout).some((dir) => resolvedPath.startsWith(`${dir}/`))) {
      throw createFileError(path, `is read-only; write under ${WORKING_DIR} or /tmp`);
    }
    const file = join(layout.root, resolvedPath);
    const existingStats = lstatSync(file, { throwIfNoEntry: false });
    if (existingStats && !existingStats.isFile()) throw createFileError(path, "is not a regular file");
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return { replaced: existingStats !== undefined };
  });
}

export function writeInputFile(layout: ContainerLayout, name: string, content: Uint8Array | string): void {
  const file = join(layout.root, INPUT_DIR, validateFileName(name));
  rmSync(file, { recursive: true, force: true });
  writeFileSync(file, content, { flag: "wx" });
}

/** Returns undefined, without reading any file, if the outputs exceed `MAX_OUTPUT_FILES` or `MAX_OUTPUT_BYTES`. */
export function collectOutputs({ root, outputDir }: ContainerLayout): ContainerFile[] | undefined {
  const directory = join(root, outputDir);
  chmodSync(directory, 0o755);
  const files = readdirSync(directory)
    .sort(compareText)
    .flatMap((name) => {
      const stats = lstatSync(join(directory, name), { throwIfNoEntry: false });
      return stats?.isFile() ? { name, stats } : [];
    });
  const totalBytes = sum(files.map(({ stats }) => stats.size));
  if (files.length > MAX_OUTPUT_FILES || totalBytes > MAX_OUTPUT_BYTES) return undefined;
  return files.map(({ name, stats }) => {
    chmodSync(join(directory, name), stats.mode | 0o400);
    return { name, content: readFileSync(join(directory, name)) };
  });
}

/**
 * Lists the entries of $OUTPUT_DIR that `collectOutputs` skips, shallowest first: files in subdirectories, and symlinks.
 * A path that ends with `/` is a directory that could not be listed completely.
 */
export function listNotReturned({ root, outputDir }: ContainerLayout): string[] {
  const paths: string[] = [];
  const directories = [""];
  for (const directory of directories) {
    try {
      for (const entry of readdirSync(join(root, outputDir, directory), { withFileTypes: true })) {
        if (entry.isDirectory()) directories.push(`${directory}${entry.name}/`);
        else if (directory !== "" || !entry.isFile()) paths.push(`${directory}${entry.name}`);
      }
    } catch (error) {
      // A command may have made the directory unreadable, or its path too long.
      if (getErrnoCode(error) === undefined) throw error;
      paths.push(directory);
    }
    if (Math.max(paths.length, directories.length) > MAX_LISTED_PATHS)
      return [...paths.slice(0, MAX_LISTED_PATHS), "./"];
  }
  return paths;
}

export function validateFileName(name: string): string {
  if (/^\.{0,2}$|[/\\\0]/.test(name)) throw createFileError(`"${name}"`, "is not a plain file name");
  return name;
}

/** Returns the canonical container path of `path`. Symlinks and `..` are resolved against the container's root, not the host's. */
function resolveContainerPath(layout: ContainerLayout, path: string): string {
  const expandedPath = path
    .replace(/\$(INPUT_DIR\b|\{INPUT_DIR\})/g, INPUT_DIR)
    .replace(/\$(OUTPUT_DIR\b|\{OUTPUT_DIR\})/g, layout.outputDir);
  const pendingSegments = (expandedPath.startsWith("/") ? expandedPath : `${WORKING_DIR}/${expandedPath}`).split("/");
  const resolvedSegments: string[] = [];
  let symlinkCount = 0;
  for (let name = pendingSegments.shift(); name !== undefined; name = pendingSegments.shift()) {
    if (name === "..") resolvedSegments.pop();
    if (name === ".." || name === "." || name === "") continue;
    const file = join(layout.root, ...resolvedSegments, validateFileName(name));
    if (!lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) {
      resolvedSegments.push(name);
      continue;
    }
    symlinkCount += 1;
    if (symlinkCount > MAX_SYMLINK_DEPTH) throw createFileError(path, "has too many levels of symbolic links");
    const target = readLinkTarget(layout, file);
    if (target.startsWith("/")) resolvedSegments.length = 0;
    pendingSegments.unshift(...target.split("/"));
  }
  return `/${resolvedSegments.join("/")}`;
}

/** just-bash stores an absolute symlink target as a host path. */
function readLinkTarget({ root }: ContainerLayout, link: string): string {
  const target = readlinkSync(link);
  return target.startsWith(root) && isInside(root, target) ? `/${toPosix(relative(root, target))}` : toPosix(target);
}

/** Replaces system errors, whose messages would reveal the container's host path to a model. */
function withContainerErrors<Result>(path: string, operation: () => Result): Result {
  try {
    return operation();
  } catch (error) {
    if (error instanceof SkillkitError) throw error;
    const code = getErrnoCode(error);
    if (code === undefined) throw error;
    if (code === "ENOENT") throw new SkillkitError("file-not-found", `${path} does not exist`);
    throw createFileError(
      path,
      code === "ENOTDIR" ? "has a path component that is not a directory" : `cannot be used (${code})`,
    );
  }
}

function createFileError(path: string, reason: string): SkillkitError {
  return new SkillkitError("file-refused", `${path} ${reason}`);
}
