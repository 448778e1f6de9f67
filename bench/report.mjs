// The HTML report of 500 runs: its size, the time to write it with a full history, and the time to load it in Chromium.
// Usage: node bench/report.mjs [path of Chromium]
import { cpSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import {
  computePercentile,
  createSkillFiles,
  createTempDirectory,
  reportResult,
  runCli,
  writeTree,
} from "./support.mjs";

const STORED_RUNS = 19;
const readSample = (name) => readFileSync(new URL(`../test/documents/samples/${name}`, import.meta.url));
const COPY_COMMAND = 'cp /skills/skill-0/made/* "$OUTPUT_DIR"; seq 1000';
const GENERATE_COMMAND = `cd "$OUTPUT_DIR"; shuf -i 1-100000 -n 800 > rows.csv
{ echo '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300">'; shuf -i 1-100000 -n 600 | sed 's|.*|<circle cx="&e-2" cy="150" r="2"/>|'; echo '</svg>'; } > chart.svg`;

const browser = await chromium.launch({ executablePath: process.argv[2] ?? "/usr/bin/chromium" });
await measureReport("500 cases with the same workbook, document and image", 500, COPY_COMMAND, "");
await measureReport(
  "50 cases, 5 trials and 2 versions, each with its own table and image",
  50,
  `${COPY_COMMAND}; ${GENERATE_COMMAND}`,
  " --repeat 5 --against production",
);
await browser.close();

async function measureReport(title, caseCount, command, flags) {
  const cases = Array.from({ length: caseCount }, (_, n) => ({ name: `case-${n}`, run: command }));
  const dir = createTempDirectory({
    ...createSkillFiles(0, "Copy `made/`."),
    "skills/skill-0/made/totals.xlsx": readSample("openpyxl.xlsx"),
    "skills/skill-0/made/report.docx": readSample("python-docx.docx"),
    "skills/skill-0/made/chart.png": readSample("pillow.png"),
    "skills/skill-0/evals/cases.yaml": JSON.stringify({ cases }),
  });
  const env = { SKILLKIT_TARGET: "local" };
  await runCli(dir, "publish --pin", env);
  writeTree(dir, { "skills/skill-0/made/totals.xlsx": readSample("libreoffice.xlsx") });
  const runTests = async () => {
    const { stdout, seconds, peakMb } = await runCli(dir, `test --json${flags}`, env);
    const page = join(dir, JSON.parse(stdout).report);
    return { page, seconds, peakMb, results: join(dirname(page), "results.json") };
  };
  const firstRun = await runTests();
  for (let n = 0; n < STORED_RUNS; n += 1) cpSync(firstRun.results, join(dir, `.skillkit/runs/${n}-live/results.json`));
  const { page, seconds, peakMb, results } = await runTests();
  const writeSeconds = seconds - JSON.parse(readFileSync(results, "utf8")).durationMs / 1000;

  const loadTimes = [];
  for (let round = 0; round < 3; round += 1) {
    const tab = await browser.newPage();
    const started = performance.now();
    await tab.goto(pathToFileURL(page).href);
    await tab.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    loadTimes.push((performance.now() - started) / 1000);
    await tab.close();
  }
  const [loadSeconds, sizeMb] = [computePercentile(loadTimes, 0.5), statSync(page).size / 1e6];
  const summary = `${title}: ${sizeMb.toFixed(1)} MB, loaded in ${loadSeconds.toFixed(1)} s, written in ${writeSeconds.toFixed(1)} s with ${peakMb.toFixed(0)} MB`;
  reportResult(summary, "at most 15 MB, and loaded in 3 s", sizeMb <= 15 && loadSeconds <= 3);
}
