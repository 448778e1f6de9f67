import { existsSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { computeFingerprint } from "./fingerprint.js";
import { getErrnoCode } from "./system-error.js";

const PID_NAMESPACE_LINK = "/proc/self/ns/pid";

let pidSpace: string | undefined;

/** Returns an id for this host and pid namespace. Two pids are comparable only if their processes have the same id. */
export function getPidSpace(): string {
  pidSpace ??= computeFingerprint([
    hostname(),
    existsSync(PID_NAMESPACE_LINK) && readlinkSync(PID_NAMESPACE_LINK),
  ]).slice(0, 12);
  return pidSpace;
}

export function isProcessRunning(pid: number): boolean {
  try {
    // Signal 0 only tests whether the process exists. EPERM means that it exists and belongs to another user.
    return process.kill(pid, 0);
  } catch (error) {
    return getErrnoCode(error) === "EPERM";
  }
}
