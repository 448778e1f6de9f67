import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const SKILLS_DIR = "/skills";
export const INPUT_DIR = "/files/input";
export const WORKING_DIR = "/workspace";
/** Holds the files that a grader receives in addition to the inputs. */
export const EXTRA_DIR = "/mnt";
const OUTPUTS_DIR = "/files/output";
/** Holds the files that skillkit adds to every container. See hooks.ts. */
export const HOOKS_DIR = "/opt/skillkit";
/** Python imports `sitecustomize` from its path at startup. */
export const PYTHON_HOOK_DIR = `${HOOKS_DIR}/python`;
export const PYTHON_HOOK_FILE = `${PYTHON_HOOK_DIR}/sitecustomize.py`;
export const NODE_HOOK_FILE = `${HOOKS_DIR}/hook.cjs`;
/** The last directory on the PATH. It has a stub for each program in the API's container. A stub runs only if the real program is missing, and logs that. */
export const STUBS_DIR = `${HOOKS_DIR}/missing`;
const HOOK_LOG_DIR = "/var/skillkit";
/** The hooks' log for the latest command. See hook-log.ts. */
export const HOOK_LOG_FILE = `${HOOK_LOG_DIR}/notes`;

export const READ_ONLY_DIRS = [SKILLS_DIR, OUTPUTS_DIR, HOOKS_DIR];
export const PERSISTENT_DIRS = [WORKING_DIR, "/tmp", "/home", EXTRA_DIR, INPUT_DIR, HOOK_LOG_DIR];

/** The location of a container's files on the host. */
export interface ContainerLayout {
  /** The temporary directory that contains `root` and the driver's own files. It is not visible to commands. */
  hostDirectory: string;
  /** The container's `/`. */
  root: string;
  /** The $OUTPUT_DIR of the latest command, as a container path. */
  outputDir: string;
}

const openDirectories = new Set<string>();

export function createLayout(): ContainerLayout {
  // On Windows, just-bash expands short names such as RUNNER~1, so this path must be expanded too. Only `realpathSync.native` does that.
  const directory = realpathSync.native(mkdtempSync(join(tmpdir(), "skillkit-container-")));
  if (openDirectories.size === 0) process.on("exit", removeOpenDirectories);
  openDirectories.add(directory);
  const root = join(directory, "root");
  for (const dir of [...READ_ONLY_DIRS, ...PERSISTENT_DIRS]) mkdirSync(join(root, dir), { recursive: true });
  return { hostDirectory: directory, root, outputDir: createOutputDir(root) };
}

export function createOutputDir(root: string): string {
  const outputDir = `${OUTPUTS_DIR}/${randomBytes(8).toString("hex")}`;
  mkdirSync(join(root, outputDir));
  return outputDir;
}

/** Returns the directories that a command can write to. All other paths are read-only, so that a write to them fails instead of being lost before the next command. */
export function listWritableDirs({ outputDir }: ContainerLayout): string[] {
  return [...PERSISTENT_DIRS, outputDir];
}

/** Returns the environment variables that a command has in every sandbox. */
export function getContainerEnv({ outputDir }: ContainerLayout): Record<string, string> {
  return {
    PATH: `/usr/bin:/bin:${STUBS_DIR}`,
    HOME: WORKING_DIR,
    USER: "root",
    LANG: "C.UTF-8",
    TZ: "UTC",
    PYTHONDONTWRITEBYTECODE: "1",
    INPUT_DIR,
    OUTPUT_DIR: outputDir,
  };
}

export function removeContainerDirectory(directory: string): void {
  restorePermissions(Buffer.from(directory));
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  openDirectories.delete(directory);
  if (openDirectories.size === 0) process.off("exit", removeOpenDirectories);
}

function removeOpenDirectories(): void {
  for (const directory of openDirectories) removeContainerDirectory(directory);
}

/** Makes `directory` and its subdirectories accessible again, in case a command removed the permissions needed to delete them. The path is a Buffer, because file names need not be valid UTF-8. */
function restorePermissions(directory: Buffer): void {
  chmodSync(directory, 0o700);
  for (const entry of readdirSync(directory, { withFileTypes: true, encoding: "buffer" })) {
    if (entry.isDirectory()) restorePermissions(Buffer.concat([directory, Buffer.from("/"), entry.name]));
  }
}
