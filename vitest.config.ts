import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/build.ts", "test/support/memory-directory.ts"],
    setupFiles: "test/support/isolate.ts",
    // The extra worker uses the time in which others wait for a retry or a poll.
    maxWorkers: availableParallelism() + 1,
    // Loading the source afresh for each file would take a tenth of the whole run.
    isolate: false,
    execArgv: ["--liftoff-only"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
