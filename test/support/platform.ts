// Capabilities that not every operating system has. Each function skips the running test if its capability is missing.
import { type ChildProcess, spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TestRunner } from "vitest";

const IS_POSIX = process.platform !== "win32";

export const CAPABILITIES = {
  /** Windows grants this only to administrators, or in Developer Mode. */
  "symbolic links": probeDirectory((directory) => {
    symlinkSync("file", join(directory, "link"));
    return existsSync(join(directory, "link"));
  }),
  "case-sensitive file names": probeDirectory((directory) => !existsSync(join(directory, "FILE"))),
  /** Names with `:`, `\`, `"`, a newline or a trailing dot, and device names such as `con`. */
  "POSIX file names": IS_POSIX,
  "file modes": IS_POSIX,
  /** On Windows, `kill` ends a process without running its handlers. */
  signals: IS_POSIX,
  /** `sh`, `bash`, `#!` scripts, `ulimit` and `mkfifo`. */
  "a POSIX shell": IS_POSIX,
  /** Bash 4 or later and GNU coreutils. macOS has Bash 3.2 and the BSD utilities. */
  "GNU utilities": process.platform === "linux",
  "/dev/full": IS_POSIX && existsSync("/dev/full"),
  "a pseudo-terminal": IS_POSIX && spawnSync("python3", ["-c", "import pty"]).status === 0,
};

export function requireCapability(...names: (keyof typeof CAPABILITIES)[]): void {
  const missing = names.find((name) => !CAPABILITIES[name]);
  if (missing !== undefined) TestRunner.getCurrentTest().context.skip(`requires ${missing}`);
}

export function createSymlink(target: string, path: string): void {
  requireCapability("symbolic links");
  symlinkSync(target, path);
}

export function setMode(path: string, mode: number): void {
  requireCapability("file modes");
  chmodSync(path, mode);
}

export function getMode(path: string): number {
  requireCapability("file modes");
  return statSync(path).mode;
}

/** Sends the SIGINT of Ctrl-C. */
export function interruptProcess(child: ChildProcess): boolean {
  requireCapability("signals");
  return child.kill("SIGINT");
}

/** Calls `probe` on a temporary directory that contains `file`. An exception counts as false. */
function probeDirectory(probe: (directory: string) => boolean): boolean {
  const directory = mkdtempSync(join(tmpdir(), "skillkit-probe-"));
  try {
    writeFileSync(join(directory, "file"), "");
    return probe(directory);
  } catch {
    return false;
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
