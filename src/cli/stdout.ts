import { fstatSync, writeFileSync } from "node:fs";
import { getErrnoCode } from "../base/system-error.js";

let writeError: unknown;
let isStream: boolean | undefined;

/**
 * Writes `text` to stdout. An error is recorded instead of thrown, so that it cannot interrupt a publish. If stdout is a file,
 * `writeFileSync` is used, because Node's file stream ignores a short write and would truncate the output on a full disk.
 */
export function writeStdout(text: string): void {
  if (writeError) return;
  try {
    isStream ??= process.stdout.isTTY || fstatSync(1).isFIFO() || fstatSync(1).isSocket();
    if (isStream) process.stdout.write(text);
    else writeFileSync(1, text);
  } catch (error) {
    recordStdoutError(error);
  }
}

/** Ignores EPIPE, which only means that a reader such as `head` closed the pipe. */
export function recordStdoutError(error: unknown): void {
  if (getErrnoCode(error) !== "EPIPE") writeError ??= error;
}

export function getStdoutError(): unknown {
  return writeError;
}
