import { randomBytes } from "node:crypto";
import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { listIfReadable } from "./paths.js";
import { getPidSpace, isProcessRunning } from "./pid.js";

/** A temporary file is needed only during one synchronous operation, so a file older than this counts as abandoned. */
const MAX_AGE_MS = 10 * 60_000;
const OWNER_ID = /(\d+)-([\da-f]{12})-[\da-f]{8}/;

/** Returns a unique id for a temporary file name. It includes the pid, so `isAbandoned` can check whether the process is running. */
export function createOwnerId(): string {
  return `${process.pid}-${getPidSpace()}-${randomBytes(4).toString("hex")}`;
}

/** Whether the process that created the entry `name` of `directory` has exited, or the entry is older than `MAX_AGE_MS`. */
export function isAbandoned(directory: string, name: string): boolean {
  const [, pid, pidSpace] = OWNER_ID.exec(name) ?? [];
  if (pidSpace === getPidSpace() && !isProcessRunning(Number(pid))) return true;
  const stats = lstatSync(join(directory, name), { throwIfNoEntry: false });
  return stats !== undefined && Date.now() - stats.mtimeMs > MAX_AGE_MS;
}

/** Removes the abandoned entries of `directory` whose names match `pattern`. */
export function removeAbandoned(directory: string, pattern: RegExp): void {
  for (const { name } of listIfReadable(directory)) {
    try {
      if (pattern.test(name) && isAbandoned(directory, name))
        rmSync(join(directory, name), { recursive: true, force: true });
    } catch {
      // An entry that cannot be removed, such as another user's, must not fail the command.
    }
  }
}
