// Times a cold `skillkit lint` against skill-check. Runs are interleaved, so that machine load affects both equally.
// Usage: SKILL_CORPUS=<directory> [SKILL_CHECK=<its entry script>] node bench/lint-speed.mjs [rounds]
import { execSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { getCorpusDirectory } from "./lint-support.mjs";
import { BARE_ENV, CLI, computePercentile, createTempDirectory, exitWithError } from "./support.mjs";

const COMPARISON_PACKAGE = "skill-check@1.2.0";
const REPOSITORIES = ["anthropics+skills", "alirezarezvani+claude-skills"];

const corpus = getCorpusDirectory();
const rounds = Number(process.argv[2] ?? 9);
const tempDirectory = createTempDirectory();

// Each process writes its CPU time and peak memory to `usageFile` on exit.
const usageFile = join(tempDirectory, "usage.json");
const probe = join(tempDirectory, "probe.cjs");
const writeUsageCode = `require("node:fs").writeFileSync(${JSON.stringify(usageFile)}, JSON.stringify(process.resourceUsage()))`;
writeFileSync(probe, `process.on("exit", () => ${writeUsageCode});`);

const comparisonScript = process.env.SKILL_CHECK ?? installComparisonPackage();
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}; medians of ${rounds} rounds\n`);

for (const repository of REPOSITORIES) {
  const [measured, baseline] = measureInterleaved(join(corpus, repository), [
    [CLI, "lint", ".", "--json"],
    [comparisonScript, "check", ".", "--no-security-scan", "--no-installs", "--format", "json"],
  ]);
  printComparison(
    `${repository}: skillkit ${formatTimes(measured)}, ${COMPARISON_PACKAGE} ${formatTimes(baseline)}`,
    measured,
    baseline,
  );
}

const [helpTimes, nodeTimes] = measureInterleaved(tempDirectory, [
  [CLI, "--help"],
  ["-e", "0"],
]);
printComparison(`--help ${formatTimes(helpTimes)}, node -e 0 ${formatTimes(nodeTimes)}`, helpTimes, nodeTimes);

const corpusUsage = measureCommand(corpus, [CLI, "lint", ".", "--json"]);
console.log(`the whole corpus: ${formatTimes(corpusUsage)}, ${corpusUsage.megabytes.toFixed(0)} MB at its peak`);

function installComparisonPackage() {
  execSync(`npm install --prefix . --ignore-scripts --no-audit --no-fund ${COMPARISON_PACKAGE}`, {
    cwd: tempDirectory,
    stdio: "pipe",
  });
  const packageDirectory = join(tempDirectory, "node_modules/skill-check");
  const { bin } = JSON.parse(readFileSync(join(packageDirectory, "package.json"), "utf8"));
  return join(packageDirectory, bin["skill-check"] ?? bin);
}

/** Returns the median times of each of `commands`. The first round only warms the disk cache, and is discarded. */
function measureInterleaved(cwd, commands) {
  const runs = Array.from({ length: rounds + 1 }, () => commands.map((args) => measureCommand(cwd, args))).slice(1);
  const computeMedian = (values) => computePercentile(values, 0.5);
  return commands.map((_, i) => ({
    wall: computeMedian(runs.map((run) => run[i].wall)),
    cpu: computeMedian(runs.map((run) => run[i].cpu)),
  }));
}

function measureCommand(cwd, args) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, ["-r", probe, ...args], {
    cwd,
    env: BARE_ENV,
    maxBuffer: 2 ** 30,
  });
  const wall = performance.now() - started;
  if ((status !== 0 && status !== 1) || (status === 1 && stdout.length === 0))
    exitWithError(`${args.join(" ")} could not run: ${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(readFileSync(usageFile, "utf8"));
  return { wall, cpu: (userCPUTime + systemCPUTime) / 1000, megabytes: (maxRSS * 1024) / 1e6 };
}

function printComparison(times, measured, baseline) {
  const formatRatio = (kind) => (measured[kind] / baseline[kind]).toFixed(2);
  console.log(`${times}: ${formatRatio("wall")} times (${formatRatio("cpu")} by CPU)`);
}

function formatTimes({ wall, cpu }) {
  return `${wall.toFixed(0)} ms (${cpu.toFixed(0)} CPU)`;
}
