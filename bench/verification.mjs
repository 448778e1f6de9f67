// Usage: node bench/verification.mjs <a built checkout of a release that does not verify>
// Measures the time that verification adds to `publish --pin` of 1,000 skills with script cases. Runs are interleaved.
import { join, resolve } from "node:path";
import {
  CLI,
  computePercentile,
  createSkillFiles,
  createSkillsTree,
  createTempDirectory,
  exitWithError,
  reportResult,
  runCli,
  writeTree,
} from "./support.mjs";
import { startWorkspace } from "./workspace.mjs";

const SKILL_COUNT = 1000;
const ROUND_COUNT = 7;

if (!process.argv[2]) exitWithError("pass the directory of a built checkout to compare with");

function createCases(index) {
  const cases = [{ name: "runs", run: `python3 /skills/skill-${index}/scripts/run.py` }];
  return { [`skills/skill-${index}/evals/cases.yaml`]: JSON.stringify({ cases }) };
}

async function createProject(cli) {
  const api = await startWorkspace(100);
  const directory = createTempDirectory(createSkillsTree(SKILL_COUNT));
  for (let index = 0; index < SKILL_COUNT; index++) writeTree(directory, createCases(index));
  const publish = async () => (await runCli(directory, "publish --pin", api.env, [0], cli)).seconds;
  return { api, directory, publish, firstSeconds: await publish() };
}

/** Returns the median time of `publish --pin` for each of `projects`. Calls `prepare` before each run. */
async function measurePublish(projects, prepare) {
  const times = projects.map(() => []);
  for (let round = 0; round < ROUND_COUNT; round++) {
    for (const [index, { directory, publish }] of projects.entries()) {
      prepare(directory, round);
      times[index].push(await publish());
    }
  }
  return times.map((seconds) => computePercentile(seconds, 0.5));
}

const formatRatio = ([currentSeconds, baselineSeconds]) =>
  `${currentSeconds.toFixed(2)} s, ${(currentSeconds / baselineSeconds).toFixed(2)} times ${baselineSeconds.toFixed(2)} s`;

const projects = [await createProject(CLI), await createProject(join(resolve(process.argv[2]), "dist/cli/launch.cjs"))];
console.log(`first publish, which runs every case: ${formatRatio(projects.map(({ firstSeconds }) => firstSeconds))}`);
const unchanged = await measurePublish(projects, () => {});
reportResult(`unchanged publish: ${formatRatio(unchanged)}`, "1.2 times", unchanged[0] / unchanged[1] <= 1.2);
const edited = await measurePublish(projects, (directory, round) =>
  writeTree(directory, createSkillFiles(0, `Edit ${round}.`)),
);
console.log(`one skill changed: ${formatRatio(edited)}`);
for (const { api } of projects) api.close();
