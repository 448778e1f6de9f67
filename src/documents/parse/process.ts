// Entry point of the reader process. Parsing runs in a worker thread, so that the main thread can monitor memory usage.

import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { getErrnoCode } from "../../base/system-error.js";
import { OUT_OF_MEMORY_EXIT_CODE, READ_MEMORY_LIMIT_BYTES } from "../limits.js";
import type { ReadRequest } from "../read.js";

const MEMORY_POLL_INTERVAL_MS = 25;

if (isMainThread) {
  const resourceLimits = { maxOldGenerationSizeMb: READ_MEMORY_LIMIT_BYTES / 1e6, maxYoungGenerationSizeMb: 8 };
  const worker = new Worker(new URL(import.meta.url), { resourceLimits });
  worker.on("message", (json: string) => process.send?.(json));
  worker.on("error", (error) =>
    process.exit(getErrnoCode(error) === "ERR_WORKER_OUT_OF_MEMORY" ? OUT_OF_MEMORY_EXIT_CODE : 1),
  );
  process.on("message", (request) => worker.postMessage(request));
  process.on("disconnect", () => process.exit());
  setInterval(() => {
    if (process.memoryUsage.rss() > READ_MEMORY_LIMIT_BYTES) process.exit(OUT_OF_MEMORY_EXIT_CODE);
  }, MEMORY_POLL_INTERVAL_MS);
} else {
  parentPort?.on("message", async ({ format, content }: ReadRequest) => {
    const { parseFile } = await import("./file.js");
    const bytes = Buffer.from(content.buffer, content.byteOffset, content.byteLength);
    parentPort?.postMessage(JSON.stringify(await parseFile(format, bytes)));
  });
}
