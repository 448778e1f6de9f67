import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { quoteShellWord } from "../../base/escape.js";
import { writeHookFile } from "../hooks.js";
import {
  type ContainerLayout,
  getContainerEnv,
  HOOKS_DIR,
  listWritableDirs,
  NODE_HOOK_FILE,
  PYTHON_HOOK_DIR,
  READ_ONLY_DIRS,
  STUBS_DIR,
  WORKING_DIR,
} from "../layout.js";
import { MAX_FILE_BYTES, MAX_MEMORY_BYTES, MAX_STREAM_BYTES } from "../limits.js";

// Shared by the bubblewrap, Docker and Podman drivers, so that a command sees the same container in each.

export const SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin";
const LAUNCHERS_DIR = `${HOOKS_DIR}/bin`;
/** A script that starts the sandbox's Python with the hook on its path, even if the command sets its own PYTHONPATH. */
export const PYTHON_LAUNCHER_FILE = `${LAUNCHERS_DIR}/python3`;

export const ULIMIT_COMMAND = `ulimit -c 0 -f ${Math.floor(MAX_FILE_BYTES / 1024)} -d ${MAX_MEMORY_BYTES / 1024} 2>/dev/null`;

/** The paths of a Python installation inside the container. */
export interface PythonPaths {
  executable: string;
  /** The installation's `bin` directory, if it should be on the PATH. */
  bin?: string;
}

export interface Mount {
  source: string;
  target: string;
  writable: boolean;
}

/** Writes the files that a container needs before its first command. `user` is "uid:gid". /etc/passwd gives that user the name `root`. */
export function ensureContainerFiles(layout: ContainerLayout, python: PythonPaths, user = "0:0"): void {
  if (existsSync(join(layout.hostDirectory, "passwd"))) return;
  const pythonPath = `${PYTHON_HOOK_DIR}\${PYTHONPATH:+:$PYTHONPATH}`;
  const launcher = `#!/bin/sh\nPYTHONPATH="${pythonPath}" exec ${quoteShellWord(python.executable)} "$@"\n`;
  for (const name of ["python", "python3"]) writeHookFile(layout, `${LAUNCHERS_DIR}/${name}`, launcher);
  writeFileSync(join(layout.hostDirectory, "group"), `root:x:${user.split(":")[1]}:\n`);
  writeFileSync(join(layout.hostDirectory, "passwd"), `root:x:${user}::${WORKING_DIR}:/bin/bash\n`);
}

/** Returns the mounts in the order in which they must be made: the writable $OUTPUT_DIR is inside a read-only mount, so it comes later. */
export function listMounts(layout: ContainerLayout): Mount[] {
  const toMounts = (dirs: string[], writable: boolean) =>
    dirs.map((target) => ({ source: join(layout.root, target), target, writable }));
  return [
    ...["passwd", "group"].map((name) => ({
      source: join(layout.hostDirectory, name),
      target: `/etc/${name}`,
      writable: false,
    })),
    ...toMounts(READ_ONLY_DIRS, false),
    ...toMounts(listWritableDirs(layout), true),
  ];
}

export function getLinuxContainerEnv(layout: ContainerLayout, { bin }: PythonPaths): Record<string, string> {
  return {
    ...getContainerEnv(layout),
    PATH: [LAUNCHERS_DIR, ...(bin ? [bin] : []), SYSTEM_PATH, STUBS_DIR].join(":"),
    PYTHONPATH: PYTHON_HOOK_DIR,
    NODE_PATH: "/usr/local/lib/node_modules:/usr/lib/node_modules",
    NODE_OPTIONS: `--require ${NODE_HOOK_FILE}`,
    // With their default settings, Arrow, OpenBLAS and OpenMP reserve more than `MAX_MEMORY_BYTES`. One thread matches the API's container, which has one CPU.
    ARROW_DEFAULT_MEMORY_POOL: "system",
    OPENBLAS_NUM_THREADS: "1",
    OMP_NUM_THREADS: "1",
  };
}

/** Reads `stream` until it exceeds `maxBytes`. The chunk that exceeds it is kept, so the caller can detect the overflow. */
export async function readLimitedStream(
  stream: Readable,
  onLimitExceeded: () => unknown,
  maxBytes = MAX_STREAM_BYTES,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of stream) {
    if (byteCount > maxBytes) continue;
    chunks.push(chunk);
    byteCount += chunk.length;
    if (byteCount > maxBytes) await onLimitExceeded();
  }
  return Buffer.concat(chunks);
}
