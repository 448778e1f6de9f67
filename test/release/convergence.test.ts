import fc from "fast-check";
import { expect, test } from "vitest";
import { gateScheduleArbitrary, runGateSchedule } from "../support/gate-schedule.js";
import { runSchedule, scheduleArbitrary } from "../support/schedule.js";
import { API_KEY } from "../support/server.js";

// bench/convergence.mjs raises these.
const SCHEDULE_COUNT = Number(process.env.CONVERGENCE_SCHEDULES ?? 40);
/** Fewer than 12 barely exercise a rejection after a failed case. */
const GATE_SCHEDULE_COUNT = Math.max(12, Math.ceil(SCHEDULE_COUNT / 5));
const SEED = Number(process.env.CONVERGENCE_SEED ?? 1000);
/** Retry delays are real, so several schedules run at once. */
const CONCURRENCY = 10;

test("random releases under faults keep every invariant, and converge", {
  timeout: SCHEDULE_COUNT * 5000,
}, async () => {
  process.env.ANTHROPIC_API_KEY = API_KEY;
  const eventCounts: Record<string, number> = {};
  const property = fc.asyncProperty(scheduleArbitrary, (steps) => runSchedule(steps, eventCounts));
  const runBatch = (_, index: number) =>
    fc.assert(property, {
      seed: SEED + index,
      numRuns: SCHEDULE_COUNT / CONCURRENCY,
      unbiased: true,
      endOnFailure: true,
    });
  await Promise.all(Array.from({ length: CONCURRENCY }, runBatch));

  if (process.env.CONVERGENCE_SCHEDULES) console.log(`exercised ${JSON.stringify(eventCounts)}`);
  const expectedEvents = [
    "created",
    "updated",
    "recorded",
    "held",
    "rolled back",
    "pruned",
    "refused: drift",
    "POST 5xx after",
    "POST 429",
    "POST late",
    "lagged",
    "held by a hold",
    "held by another environment",
    "undid a release",
    "repeated an undo",
    "repeated a rollback",
    "promoted across",
    "outside hold",
    "no pin moved: lockfile-changed",
  ];
  expect(Object.keys(eventCounts)).toEqual(expect.arrayContaining(expectedEvents));
});

test("across clones, merges and targets, production gets only bytes whose newest outcome is a pass", {
  timeout: SCHEDULE_COUNT * 5000,
}, async () => {
  process.env.ANTHROPIC_API_KEY = API_KEY;
  const eventCounts: Record<string, number> = {};
  const property = fc.asyncProperty(gateScheduleArbitrary, (steps) => runGateSchedule(steps, eventCounts));
  await fc.assert(property, {
    seed: SEED,
    numRuns: GATE_SCHEDULE_COUNT,
    unbiased: true,
    endOnFailure: true,
  });

  if (process.env.CONVERGENCE_SCHEDULES) console.log(`exercised ${JSON.stringify(eventCounts)}`);
  const rejectionPrefix = "refused: production requires tests, and";
  const expected = [
    "pinned",
    "conflict",
    "admitted after a pass",
    `${rejectionPrefix} this version of tea failed the case`,
  ];
  expect(Object.keys(eventCounts)).toEqual(expect.arrayContaining(expected));
});
