import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MEMORY_FILE_SYSTEM = "/dev/shm";
const MIN_FREE_BYTES = 1_000_000_000;

/**
 * A global setup that points TMPDIR at a file system in memory, if there is a usable one. skillkit flushes every file
 * that it writes, and on a disk that takes most of the time of a typical test.
 */
export default function setUp(): (() => void) | undefined {
  let directory: string;
  try {
    const { bavail, bsize } = statfsSync(MEMORY_FILE_SYSTEM);
    if (bavail * bsize < MIN_FREE_BYTES) return undefined;
    directory = mkdtempSync(join(MEMORY_FILE_SYSTEM, "skillkit-"));
  } catch {
    return undefined;
  }
  // Tests write executable stubs, which a `noexec` mount cannot run.
  const probe = join(directory, "probe");
  writeFileSync(probe, "#!/bin/sh\n", { mode: 0o755 });
  if (spawnSync(probe).status === 0) process.env.TMPDIR = directory;
  return () => rmSync(directory, { recursive: true, force: true });
}
