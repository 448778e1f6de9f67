import { randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createInterruptedError, SkillkitError } from "./error.js";
import { listIfReadable, toDisplayPath } from "./paths.js";
import { getPidSpace, isProcessRunning } from "./pid.js";
import { isSharingViolation } from "./rename.js";
import { getErrnoCode } from "./system-error.js";

const TIMEOUT_MS = 5 * 60_000;
const POLL_INTERVAL_MS = 25;
const WAIT_NOTICE_DELAY_MS = 1000;
const HEARTBEAT_INTERVAL_MS = 2000;
/** A token whose mtime is older than this is stale, and its holder is considered dead. */
const STALE_MS = 30_000;

export interface AcquireOptions {
  signal?: AbortSignal;
  onWait?(message: string): void;
  timeoutMs?: number;
}

/**
 * The tokens of the locks that this process holds or is waiting for. A token that has this process's pid but is not in
 * this set is stale: it was left by an earlier process with the same pid.
 */
const activeTokens = new Set<string>();

/**
 * Acquires the lock at `path` and returns a function that releases it. A process creates a candidate directory with one
 * token file, `<pid>.<uuid>.<pidSpace>`, and acquires the lock by renaming that directory to `path`. A stale lock is
 * removed by unlinking its token by name, so a waiting process cannot remove a lock that another has just acquired.
 */
export async function acquireLock(
  path: string,
  cwd: string,
  { signal, onWait, timeoutMs = TIMEOUT_MS }: AcquireOptions = {},
): Promise<() => void> {
  const token = `${process.pid}.${randomUUID()}.${getPidSpace()}`;
  const candidate = `${path}.${token}`;
  const startTime = Date.now();
  let hasReportedWait = false;
  activeTokens.add(token);
  try {
    mkdirSync(candidate);
    writeFileSync(join(candidate, token), "");
    while (!tryRename(candidate, path, token)) {
      const holderPid = findHolderOrClearLock(path);
      const elapsedMs = Date.now() - startTime;
      if (signal?.aborted) throw createInterruptedError();
      if (elapsedMs > timeoutMs) throw createTimeoutError(toDisplayPath(path, cwd), holderPid, timeoutMs);
      if (holderPid !== undefined && !hasReportedWait && elapsedMs > WAIT_NOTICE_DELAY_MS) {
        onWait?.(`waiting for another skillkit process (pid ${holderPid}) to finish`);
        hasReportedWait = true;
      }
      await sleep(POLL_INTERVAL_MS);
    }
  } catch (error) {
    activeTokens.delete(token);
    rmSync(candidate, { recursive: true, force: true });
    throw error;
  }
  removeAbandonedCandidates(path);
  const heartbeat = setInterval(
    () => ignoreRaceErrors(() => updateMtime(join(path, token))),
    HEARTBEAT_INTERVAL_MS,
  ).unref();
  return () => {
    clearInterval(heartbeat);
    activeTokens.delete(token);
    removeLock(path, [token]);
  };
}

/** Removes the candidate directories, `<path>.<token>`, of processes that were killed while they waited for the lock. */
function removeAbandonedCandidates(path: string): void {
  const prefix = `${basename(path)}.`;
  for (const { name } of listIfReadable(dirname(path))) {
    const token = name.slice(prefix.length);
    const [pid, , pidSpace] = token.split(".");
    if (name.startsWith(prefix) && pidSpace === getPidSpace() && !isRunning(Number(pid), token))
      rmSync(join(dirname(path), name), { recursive: true, force: true });
  }
}

function updateMtime(file: string): void {
  utimesSync(file, new Date(), new Date());
}

function tryRename(candidate: string, path: string, token: string): boolean {
  try {
    updateMtime(join(candidate, token));
    renameSync(candidate, path);
    return true;
  } catch (error) {
    // Windows reports an existing `path` as EPERM. `existsSync` is not enough, because the lock may have been released since.
    if (["ENOTEMPTY", "EEXIST"].includes(getErrnoCode(error) ?? "") || isSharingViolation(error) || existsSync(path))
      return false;
    throw error;
  }
}

/** Returns the pid of the lock's live holder. If there is none, removes the lock and returns undefined. */
function findHolderOrClearLock(path: string): number | undefined {
  const tokens = ignoreRaceErrors(() => readdirSync(path)) ?? [];
  const liveToken = tokens.find((token) => isTokenAlive(path, token));
  if (liveToken === undefined) removeLock(path, tokens);
  return liveToken === undefined ? undefined : Number.parseInt(liveToken, 10);
}

function isTokenAlive(path: string, token: string): boolean {
  const [pid, , pidSpace] = token.split(".");
  const mtimeMs = ignoreRaceErrors(() => statSync(join(path, token)).mtimeMs) ?? 0;
  return Date.now() - mtimeMs < STALE_MS && (pidSpace !== getPidSpace() || isRunning(Number(pid), token));
}

function isRunning(pid: number, token: string): boolean {
  return pid === process.pid ? activeTokens.has(token) : isProcessRunning(pid);
}

function removeLock(path: string, tokens: string[]): void {
  for (const token of tokens) ignoreRaceErrors(() => rmSync(join(path, token)));
  // The directory is removed too, because Windows cannot rename onto an empty directory. The removal fails harmlessly if
  // another process has acquired the lock.
  ignoreRaceErrors(() => rmdirSync(path));
}

function ignoreRaceErrors<Result>(operation: () => Result): Result | undefined {
  try {
    return operation();
  } catch (error) {
    if (["ENOENT", "ENOTEMPTY", "EEXIST"].includes(getErrnoCode(error) ?? "") || isSharingViolation(error))
      return undefined;
    throw error;
  }
}

function createTimeoutError(path: string, holderPid: number | undefined, timeoutMs: number): SkillkitError {
  const message = `timed out after ${timeoutMs / 1000} s waiting for the lock that process ${holderPid ?? "unknown"} holds`;
  return new SkillkitError("lockfile-busy", message, {
    help: `wait for that process; if it is not a skillkit process, remove ${path}`,
  });
}
