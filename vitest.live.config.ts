import { defineConfig } from "vitest/config";

const ORGANISATION = "test/contract/organisation.test.ts";
// These tests create a plugin in a real organisation, so an Admin key that happens to be set is not enough.
const testsOrganisation = process.env.SKILLKIT_LIVE_ORGANISATION === "1";

// The contract suite and the probe against a real workspace. It is the one run that keeps the environment's credentials.
export default defineConfig({
  test: {
    include: testsOrganisation ? [ORGANISATION] : ["test/contract/*.test.ts", "test/contract/*.probe.ts"],
    exclude: testsOrganisation ? [] : [ORGANISATION],
    provide: { live: true },
    fileParallelism: false,
    reporters: "verbose",
    testTimeout: 900_000,
    hookTimeout: 120_000,
  },
});
