import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { computeSha256 } from "../base/fingerprint.js";
import { formatBytes } from "../base/format.js";
import { resolvePackagePath } from "../base/package.js";
import { type ChildProcess, spawnProcess } from "../base/process.js";
import type { Format, ReadResult } from "./document.js";
import { OUT_OF_MEMORY_EXIT_CODE, READ_MEMORY_LIMIT_BYTES, READ_TIMEOUT_MS } from "./limits.js";

/** The build output of parse/process.ts, bundled with the parsers. */
const READER_SCRIPT = "dist/documents/process.js";
const IDLE_TIMEOUT_MS = 5000;
/** The cache's size limit, in characters of JSON. Results are cached because the report rereads files that checks have read, and trials often produce identical files. */
const MAX_CACHE_LENGTH = 20_000_000;

export interface ReadRequest {
  format: Format;
  content: Uint8Array;
}

const enqueue = pLimit(1);
const cache = new LRUCache<string, ReadResult>({ maxSize: MAX_CACHE_LENGTH });
let reader: ChildProcess | undefined;
let idleTimer: NodeJS.Timeout | undefined;

/**
 * Parses an untrusted file in a child process, which has an empty environment and is killed at the time or memory limit.
 * The result is cached and shared, so callers must not mutate it.
 */
export function readDocument(request: ReadRequest, timeoutMs = READ_TIMEOUT_MS): Promise<ReadResult> {
  const key = `${request.format} ${timeoutMs} ${computeSha256(request.content)}`;
  return enqueue(async () => {
    const cached = cache.get(key);
    if (cached) return cached;
    const response = await sendRequest(request, timeoutMs);
    // A timeout or memory error is cached too, so that the checks, the judge and the report do not each wait for the same failure.
    const json =
      "json" in response ? response.json : JSON.stringify({ status: "unreadable", ...response } satisfies ReadResult);
    const result: ReadResult = JSON.parse(json);
    cache.set(key, result, { size: json.length });
    return result;
  });
}

type ReaderResponse = { json: string } | { reason: string };

async function sendRequest(request: ReadRequest, timeoutMs: number): Promise<ReaderResponse> {
  clearTimeout(idleTimer);
  reader ??= startReader();
  const child = reader;
  const response = await new Promise<ReaderResponse>((resolve) => {
    const settle = (response: ReaderResponse) => {
      clearTimeout(timer);
      child.off("message", onMessage).off("exit", onExit).off("error", onError);
      resolve(response);
    };
    const onMessage = (json: string) => settle({ json });
    const onError = (error: Error) => settle({ reason: `its reader could not be run: ${error.message}` });
    const onExit = (code: number | null, signal: string | null) =>
      settle({
        reason:
          code === OUT_OF_MEMORY_EXIT_CODE
            ? `reading it takes over ${formatBytes(READ_MEMORY_LIMIT_BYTES)} of memory`
            : `its reader ended with ${signal ?? `exit code ${code}`}`,
      });
    // This timer also keeps the parent process alive until the response arrives.
    const timer = setTimeout(() => settle({ reason: `reading it takes over ${timeoutMs / 1000} s` }), timeoutMs);
    child.on("message", onMessage).on("exit", onExit).on("error", onError).send(request);
  });
  if (!("json" in response)) stopReader();
  else idleTimer = setTimeout(stopReader, IDLE_TIMEOUT_MS).unref();
  return response;
}

function startReader(): ChildProcess {
  const child = spawnProcess(process.execPath, [resolvePackagePath(READER_SCRIPT)], {
    env: {},
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const clearReader = () => {
    if (reader === child) reader = undefined;
  };
  child.on("exit", clearReader).on("error", clearReader).unref();
  child.channel?.unref();
  return child;
}

function stopReader(): void {
  reader?.kill("SIGKILL");
  reader = undefined;
}
