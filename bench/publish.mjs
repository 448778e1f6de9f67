// Publishing at scale, against a loopback server that adds 100 ms to each request.
import { randomBytes } from "node:crypto";
import Anthropic from "@anthropic-ai/sdk";
import {
  computePercentile,
  createSkillFiles,
  createSkillsTree,
  createTempDirectory,
  reportResult,
  runCli,
  writeTree,
} from "./support.mjs";
import { startWorkspace } from "./workspace.mjs";

const ROUNDS = 3;

async function withWorkspace(callback) {
  const api = await startWorkspace(100);
  return callback(api).finally(api.close);
}

/** Times only the upload loop, excluding Node's start-up and loading the SDK. */
async function measureSdkLoop({ url }) {
  const client = new Anthropic({ baseURL: url, apiKey: "dummy" });
  const started = performance.now();
  for (let index = 0; index < 100; index++) {
    const files = Object.entries(createSkillFiles(index)).map(
      ([path, text]) => new File([text], path.slice("skills/".length)),
    );
    await client.skills.create({ files });
  }
  return (performance.now() - started) / 1000;
}

const times = { skillkit: [], loop: [] };
for (let round = 0; round < ROUNDS; round++) {
  times.skillkit.push(
    (await withWorkspace(({ env }) => runCli(createTempDirectory(createSkillsTree(100)), "publish --pin", env)))
      .seconds,
  );
  times.loop.push(await withWorkspace(measureSdkLoop));
}
const [skillkitSeconds, loopSeconds] = [computePercentile(times.skillkit, 0.5), computePercentile(times.loop, 0.5)];
const ratio = skillkitSeconds / loopSeconds;
reportResult(
  `first publish of 100 skills: ${skillkitSeconds.toFixed(2)} s, ${ratio.toFixed(2)} of the SDK loop's ${loopSeconds.toFixed(2)} s`,
  "0.25",
  ratio <= 0.25,
);

await withWorkspace(async ({ env, counts }) => {
  const dir = createTempDirectory(createSkillsTree(1000));
  const firstPublish = await runCli(dir, "publish --pin", env);
  const growth = firstPublish.seconds / skillkitSeconds;
  reportResult(
    `first publish of 1,000 skills: ${firstPublish.seconds.toFixed(1)} s, ${growth.toFixed(1)} times that of 100`,
    "10",
    growth <= 10,
  );
  await counts();
  const { seconds } = await runCli(dir, "publish --pin", env);
  const { requests, uploads } = await counts();
  const summary = `unchanged publish of 1,000 skills: ${requests} requests, ${uploads} uploads, ${seconds.toFixed(1)} s`;
  reportResult(summary, "5 requests, no upload", requests <= 5 && uploads === 0);
});

await withWorkspace(async ({ env }) => {
  const dir = createTempDirectory();
  for (let index = 0; index < 20; index++) {
    writeTree(dir, {
      ...createSkillFiles(index, "Use `data.bin`."),
      [`skills/skill-${index}/data.bin`]: randomBytes(25e6),
    });
  }
  const { peakMb, seconds } = await runCli(dir, "publish --pin", env);
  reportResult(
    `twenty 25 MB skills: ${peakMb.toFixed(0)} MB at the peak, ${seconds.toFixed(0)} s`,
    "400 MB",
    peakMb < 400,
  );
});
