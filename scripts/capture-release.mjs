// Usage: node scripts/capture-release.mjs <a built checkout of the release> [name]
// Writes test/released/<name>/: two projects created by the release, and its public interface as JSON.
// `name` defaults to the package version.
import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { writeExtendedHistory } from "../test/released/support/extended-history.mjs";
import { openHarness } from "../test/released/support/harness.mjs";
import { readCommands } from "../test/released/support/help.mjs";
import { writeHistory } from "../test/released/support/history.mjs";
import {
  compileConsumer,
  importEntry,
  readManifest,
  readPackage,
  readTypeNames,
} from "../test/released/support/package.mjs";
import { runScenario, SCENARIOS } from "../test/released/support/scenarios.mjs";
import { FIXTURES, getReleaseDirectory, storeFixture } from "../test/released/support/stored.mjs";

if (!process.argv[2]) throw new Error("pass the directory of a built checkout of the release");
const root = resolve(process.argv[2]);
const { version: packageVersion, bin } = readManifest(root);
const version = process.argv[3] ?? packageVersion;
const directory = getReleaseDirectory(version);
if (existsSync(directory))
  throw new Error(`${version} is already captured in ${directory}, and a capture is never overwritten`);

// Isolate the release from real keys, endpoints and profiles, and keep details of this machine out of the capture.
const home = mkdtempSync(join(tmpdir(), "skillkit-home-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));
for (const name of Object.keys(process.env)) if (name !== "PATH") delete process.env[name];
Object.assign(process.env, { HOME: home, ANTHROPIC_BASE_URL: "http://127.0.0.1:1" });

const types = readTypeNames(root);
const compileResult = compileConsumer(root, types);
if (compileResult.status !== 0)
  throw new Error(`consumer.ts does not compile against ${version}:\n${compileResult.stdout}`);

for (const [fixture, writeProject] of [
  [FIXTURES.basic, writeHistory],
  [FIXTURES.extended, writeExtendedHistory],
]) {
  await withStage(undefined, async (stage) => {
    await writeProject(stage);
    storeFixture(stage.root, version, fixture);
  });
}

const readCliOutput = async (args) => (await spawnCli(home, args).done).stdout;
const skillkit = await importEntry(root, ".");
const { rules } = JSON.parse(await readCliOutput(["rules", "--json"]));
const publicInterface = {
  package: await readPackage(root),
  types,
  rules: rules.map(({ id }) => id),
  commands: await readCommands(readCliOutput),
  tour: {},
};
for (const part of Object.keys(SCENARIOS))
  publicInterface.tour[part] = await withStage(version, (stage) => runScenario(part, stage, skillkit));
writeFileSync(join(directory, "interface.json"), `${JSON.stringify(publicInterface, null, 2)}\n`);
console.log(`Captured ${version} in test/released/${version}/`);

async function withStage(version, callback) {
  const stage = await openHarness(spawnCli, version);
  try {
    return await callback(stage);
  } finally {
    await stage.close();
  }
}

function spawnCli(cwd, args, env) {
  const child = spawn(process.execPath, [join(root, bin.skillkit), ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of Object.keys(output)) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const done = new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output })));
  return { child, output, done };
}
