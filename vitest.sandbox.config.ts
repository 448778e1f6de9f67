import { defineConfig } from "vitest/config";

// The sandbox suite on the sandboxes that a real `sandbox setup` creates. It needs micromamba, bubblewrap and Podman, and skips nothing.
export default defineConfig({
  test: {
    include: [
      "test/sandbox/{container,files,missing-dependency,python,stages}.test.ts",
      "test/evals/errexit.test.ts",
      "test/sandbox/real/*.real.ts",
    ],
    globalSetup: ["test/support/build.ts", "test/sandbox/real/set-up.ts"],
    setupFiles: "test/support/isolate.ts",
    maxWorkers: "100%",
    testTimeout: 180_000,
    hookTimeout: 120_000,
  },
});
