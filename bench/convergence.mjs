// Usage: node bench/convergence.mjs [schedule count, by default 10,000] [seed]
// Runs the seeded schedules of releases under API faults, and a fifth as many schedules of the gate.
import { spawnSync } from "node:child_process";

const [scheduleCount = "10000", seed = "2000"] = process.argv.slice(2);
const args = ["node_modules/vitest/vitest.mjs", "run", "test/release/convergence.test.ts"];
process.exitCode = spawnSync(process.execPath, args, {
  cwd: new URL("..", import.meta.url),
  env: { ...process.env, CONVERGENCE_SCHEDULES: scheduleCount, CONVERGENCE_SEED: seed },
  stdio: "inherit",
}).status;
