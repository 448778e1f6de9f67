import { renameSync } from "node:fs";
import { getErrnoCode } from "./system-error.js";

const RETRY_TIMEOUT_MS = 5000;
const RETRY_DELAY_MS = 20;

/**
 * Renames `source` to `destination`. On Windows, retries for up to `RETRY_TIMEOUT_MS`, because a rename fails while another
 * process, such as a virus scanner, an indexer or a concurrent reader, has either path or a file under it open.
 */
export function renameWithRetry(source: string, destination: string): void {
  const deadline = Date.now() + RETRY_TIMEOUT_MS;
  while (true) {
    try {
      renameSync(source, destination);
      return;
    } catch (error) {
      if (!isSharingViolation(error) || Date.now() > deadline) throw error;
      // Sleeps synchronously.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_DELAY_MS);
    }
  }
}

/** Whether `error` is what Windows reports for a path that another process has open, or whose deletion is pending. */
export function isSharingViolation(error: unknown): boolean {
  return process.platform === "win32" && ["EPERM", "EACCES", "EBUSY"].includes(getErrnoCode(error) ?? "");
}
