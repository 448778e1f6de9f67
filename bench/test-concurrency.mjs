// Measures the overhead of `skillkit test` over the model's latency, including start-up and reports, and how it scales.
// Usage: node bench/test-concurrency.mjs
import { setTimeout as sleep } from "node:timers/promises";
import { computePercentile, exitWithError, reportResult } from "./support.mjs";
import { startServer, testSkill } from "./test-support.mjs";

const CONCURRENCY = 8;
const ROUNDS = 3;

const idealSeconds = (200 / CONCURRENCY) * 0.2;
const seconds = await measureMedianSeconds(200, 200);
const ratio = seconds / idealSeconds;
const summary = `200 cases at 200 ms, ${CONCURRENCY} at once: ${seconds.toFixed(2)} s, ${ratio.toFixed(2)} times the ideal`;
reportResult(summary, "at most 1.25", ratio <= 1.25);

const [smallSeconds, largeSeconds] = [await measureMedianSeconds(200, 0), await measureMedianSeconds(2000, 0)];
const growth = `200 and 2,000 cases at 0 ms: ${smallSeconds.toFixed(2)} s and ${largeSeconds.toFixed(2)} s, ${(largeSeconds / smallSeconds).toFixed(1)} times`;
reportResult(growth, "at most 10", largeSeconds / smallSeconds <= 10);

async function measureMedianSeconds(caseCount, latencyMs) {
  const reply = { content: [{ type: "text", text: "Lima" }], stop_reason: "end_turn", usage: { input_tokens: 1 } };
  const url = await startServer(() => sleep(latencyMs, reply));
  const expect = { triggered: false, text: { contains: ["Lima"] } };
  const cases = Array.from({ length: caseCount }, (_, n) => ({ name: `case-${n}`, prompt: `Question ${n}`, expect }));
  const times = [];
  for (let round = 0; round < ROUNDS; round += 1) {
    const run = await testSkill("tea", cases, [
      "--target",
      "local",
      "--model-url",
      url,
      "--concurrency",
      `${CONCURRENCY}`,
    ]);
    if (run.summary?.passed !== caseCount)
      exitWithError(`expected ${caseCount} passed cases, received ${run.summary?.passed}`);
    times.push(run.seconds);
  }
  return computePercentile(times, 0.5);
}
