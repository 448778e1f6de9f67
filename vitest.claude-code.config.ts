import { defineConfig } from "vitest/config";

// A packed marketplace in the real Claude Code. It needs npm, bubblewrap and /usr/bin/python3, and skips nothing.
export default defineConfig({
  test: {
    include: ["test/claude-code/*.real.ts"],
    globalSetup: ["test/support/build.ts", "test/claude-code/set-up.ts"],
    setupFiles: "test/support/isolate.ts",
    testTimeout: 600_000,
  },
});
