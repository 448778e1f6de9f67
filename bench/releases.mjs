// Times log, rollback and diff on a long history: 1,000 skills and 10,000 pin moves.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  computePercentile,
  createSkillFiles,
  createSkillsTree,
  createTempDirectory,
  exitWithError,
  reportResult,
  runCli,
  writeTree,
} from "./support.mjs";

const [SKILL_COUNT, RELEASES_PER_SKILL, RUN_COUNT] = [1000, 10, 5];
const LOCKFILE = "lockfile.skills.json";
const createArray = (length, createItem) => Array.from({ length }, (_, index) => createItem(index));

/** Each release moves the pins of ten skills. */
function createLockfileEntry(index) {
  const formatVersionId = (round) =>
    round < 0 ? null : `skver_01${String(index * RELEASES_PER_SKILL + round).padStart(22, "0")}`;
  const getReleaseIndex = (round) => round * (SKILL_COUNT / 10) + Math.floor(index / 10);
  const getReleaseTime = (round) => new Date(Date.UTC(2026, 0, 1) + getReleaseIndex(round) * 3_600_000);
  const formatHash = (round) => `sha256:${String(index * RELEASES_PER_SKILL + round).padStart(64, "0")}`;
  const message = "Say what is missing from the input before starting";
  const [version, ...previous] = createArray(RELEASES_PER_SKILL, formatVersionId).reverse();
  return {
    id: `skill_01${String(index).padStart(22, "0")}`,
    pins: { production: { version, previous } },
    versions: createArray(RELEASES_PER_SKILL, (round) => ({
      ...{ number: round + 1, id: formatVersionId(round), digest: formatHash(round), checksum: formatHash(round) },
      ...{ createdAt: getReleaseTime(round), commit: "c".repeat(40), message },
    })),
    log: createArray(RELEASES_PER_SKILL, (round) => ({
      ...{
        at: getReleaseTime(round),
        release: getReleaseIndex(round).toString(16).padStart(8, "0"),
        by: "release-job",
        message,
      },
      ...{ env: "production", action: "publish", from: formatVersionId(round - 1), to: formatVersionId(round) },
    })),
  };
}

const entries = createArray(SKILL_COUNT, (index) => [`skill-${index}`, createLockfileEntry(index)]);
const dir = createTempDirectory({
  ...createSkillsTree(SKILL_COUNT),
  [LOCKFILE]: JSON.stringify({ lockfileVersion: 1, skills: Object.fromEntries(entries) }),
});
// Any edit rewrites the lockfile in skillkit's own layout.
await runCli(dir, "hold skill-0");
const lockfile = readFileSync(join(dir, LOCKFILE));
const runGit = (...args) =>
  execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", ...args], { cwd: dir });
runGit("init", "-q");
runGit("add", "-A");
runGit("commit", "-qm", "Skills");
writeTree(dir, createSkillFiles(7, "Then sum up."));

for (const [command, goal, expected] of [
  ["log", 1, "skill-999"],
  ["rollback --last --offline", 1, "skill-999 production v10 → v9"],
  ["diff --base HEAD --format markdown", 2, "1 skill has changed"],
]) {
  const times = [];
  while (times.length < RUN_COUNT) {
    writeTree(dir, { [LOCKFILE]: lockfile });
    const { stdout, seconds } = await runCli(dir, command);
    if (!stdout.includes(expected)) exitWithError(`skillkit ${command} did not print "${expected}"`);
    times.push(seconds);
  }
  const median = computePercentile(times, 0.5);
  reportResult(`${command}: ${median.toFixed(2)} s`, `under ${goal} s`, median < goal);
}
