// Usage: node bench/surface-schedules.mjs [schedule count, by default 10,000] [first seed]
// Runs seeded schedules of releases and rollbacks on every surface, in batches of 100 with one seed each.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { loadSource } from "../scripts/load-source.mjs";

const BATCH_SIZE = 100;
const [scheduleCount = 10_000, firstSeed = 2000] = process.argv.slice(2).map(Number);

// The schedules answer every request in process, and must not read the user's credentials or git config.
const home = mkdtempSync(join(tmpdir(), "skillkit-bench-"));
for (const name of Object.keys(process.env)) if (name !== "PATH" && name !== "TMPDIR") delete process.env[name];
Object.assign(process.env, { HOME: home, ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: "http://127.0.0.1:1" });

const { createSurfaceTemplate, runSurfaceSchedule, surfaceSchedule } = await loadSource(
  'export * from "./test/support/surface-schedule.js";',
);
const template = join(home, "template");
const eventCounts = {};
const property = fc.asyncProperty(surfaceSchedule, (steps) => runSurfaceSchedule(template, steps, eventCounts));
try {
  await createSurfaceTemplate(template);
  for (let passedCount = 0, seed = firstSeed; passedCount < scheduleCount; seed++) {
    const numRuns = Math.min(BATCH_SIZE, scheduleCount - passedCount);
    await fc.assert(property, { seed, numRuns, unbiased: true, endOnFailure: true });
    passedCount += numRuns;
    console.log(`${passedCount} schedules passed after ${Math.round(process.uptime())} s (seed ${seed})`);
  }
  console.log(eventCounts);
} finally {
  rmSync(home, { recursive: true, force: true });
}
