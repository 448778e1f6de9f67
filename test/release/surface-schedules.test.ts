import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { createTempDirectory } from "../support/directory.js";
import { API_KEY } from "../support/server.js";
import { createSurfaceTemplate, runSurfaceSchedule, surfaceSchedule } from "../support/surface-schedule.js";

// bench/surface-schedules.mjs runs many more.
const SCHEDULE_COUNT = 12;
const SEED = 1000;
/** Retry delays are real, so several schedules run at once. */
const CONCURRENCY = 4;

test("a rollback and the deploys that it names restore every surface", {
  timeout: SCHEDULE_COUNT * 30_000,
}, async () => {
  vi.stubEnv("ANTHROPIC_API_KEY", API_KEY);
  onTestFinished(() => void vi.unstubAllEnvs());
  const template = createTempDirectory();
  await createSurfaceTemplate(template);
  const eventCounts: Record<string, number> = {};
  const property = fc.asyncProperty(surfaceSchedule, (steps) => runSurfaceSchedule(template, steps, eventCounts));
  const numRuns = Math.ceil(SCHEDULE_COUNT / CONCURRENCY);
  await Promise.all(
    Array.from({ length: CONCURRENCY }, (_, index) =>
      fc.assert(property, { seed: SEED + index, numRuns, unbiased: true, endOnFailure: true }),
    ),
  );

  expect(Object.keys(eventCounts)).toEqual(
    expect.arrayContaining([
      "released a skill",
      "released pie",
      "released set:app",
      "released plugin:kit",
      "undid a release",
      "repeated an undo",
      "deployed the agent",
      "deployed the plugin",
      "POST 5xx after",
    ]),
  );
});
