// Measures `watch` in a project of 1,000 skills with draft uploads: the latency from a save to its findings, and memory over 1,000 saves.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import {
  BARE_ENV,
  CLI,
  computePercentile,
  createSkillFiles,
  createSkillsTree,
  createTempDirectory,
  PROBE,
  reportResult,
  writeTree,
} from "./support.mjs";
import { startWorkspace } from "./workspace.mjs";

const WARM_UP_SAVES = 300;
const SAVES = 1000;
/** Limits the edited skills, because each new one adds a draft id to memory, which is not a leak. */
const EDITED_SKILL_COUNT = 50;

const api = await startWorkspace(0);
const dir = createTempDirectory(createSkillsTree(1000));
const args = ["--import", PROBE, CLI, "watch", "--json"];
const child = spawn(process.execPath, args, { cwd: dir, env: { ...BARE_ENV, ...api.env } });
const events = new EventEmitter();
createInterface(child.stdout).on("line", (line) => events.emit(JSON.parse(line).event, line));
createInterface(child.stderr).on("line", (line) => events.emit(...line.split(" ")));
const started = performance.now();
await once(events, "ready");
console.log(`ready in ${((performance.now() - started) / 1000).toFixed(1)} s`);

let saveCount = 0;
async function measureSave() {
  const [[path, text]] = Object.entries(
    createSkillFiles((saveCount++ % EDITED_SKILL_COUNT) * 20, `Save ${saveCount}.`),
  );
  const uploaded = once(events, "uploaded");
  const saveTime = performance.now();
  writeTree(dir, { [path]: text });
  await once(events, "linted");
  const ms = performance.now() - saveTime;
  await uploaded;
  return ms;
}

async function measureLiveMb() {
  child.kill("SIGUSR2");
  return Number(await once(events, "live")) / 1e6;
}

const latencies = [];
while (saveCount < WARM_UP_SAVES) latencies.push(await measureSave());
const memory = [await measureLiveMb()];
for (const _ of ["first half", "second half"]) {
  for (let index = 0; index < SAVES / 2; index++) latencies.push(await measureSave());
  memory.push(await measureLiveMb());
}
child.kill();
api.close();

const [median, p95] = [computePercentile(latencies, 0.5), computePercentile(latencies, 0.95)];
reportResult(
  `save to findings: ${median.toFixed(0)} ms at the median, ${p95.toFixed(0)} ms at the 95th percentile`,
  "150 ms",
  p95 < 150,
);
const summary = `live memory before, half-way and after 1,000 saves: ${memory.map((mb) => mb.toFixed(1)).join(", ")} MB`;
reportResult(summary, "no growth, within 1 MB", memory[2] - memory[0] < 1);
