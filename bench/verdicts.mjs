// Runs seeded shell lines in bubblewrap, and compares the scripts that did start with what `ran` infers from the
// command, its output and its exit code. A line counts as "cannot tell" if that is the answer for any one script.
// Usage: node bench/verdicts.mjs [lines] [seed]
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import pLimit from "p-limit";
import { BARE_ENV, exitWithError, reportResult } from "./support.mjs";
import { judgeLine, runLine } from "./verdicts-support.mjs";

const [lineCount = 2000, seed = 1] = process.argv.slice(2).map(Number);
const sources = await importSources(
  "sandbox/container",
  "sandbox/detect",
  "evals/runners/container-record",
  "evals/trace/steps",
);
if ((await sources.detectSandbox(BARE_ENV)).kind !== "bubblewrap")
  exitWithError("this benchmark requires the bubblewrap sandbox");

const seeds = Array.from({ length: lineCount }, (_, index) => seed * 1_000_000 + index);
const runs = await pLimit(availableParallelism()).map(seeds, (lineSeed) => runLine(lineSeed, sources, BARE_ENV));
const judgedLines = runs.map((run) => ({ ...run, ...judgeLine(run, sources) }));
const listLinesWith = (field) => judgedLines.filter((line) => line[field].length > 0);

for (const { seed, step, falsePasses, falseFailures } of [
  ...listLinesWith("falsePasses"),
  ...listLinesWith("falseFailures"),
]) {
  console.log(JSON.stringify({ seed, falsePasses, falseFailures, ...step }, null, 1));
}
console.log(`${lineCount} lines; ${listLinesWith("unstarted").length} name a script that did not start`);
reportResult(`false passes: ${listLinesWith("falsePasses").length}`, "none", listLinesWith("falsePasses").length === 0);
reportResult(
  `false failures: ${listLinesWith("falseFailures").length}`,
  "none",
  listLinesWith("falseFailures").length === 0,
);
const unclearFraction = listLinesWith("unclear").length / lineCount;
reportResult(`cannot tell: ${(unclearFraction * 100).toFixed(1)}%`, "at most 10%", unclearFraction <= 0.1);

/** Bundles `paths` from the source, because the library does not export them. */
async function importSources(...paths) {
  const outfile = fileURLToPath(new URL("../node_modules/.cache/verdicts.mjs", import.meta.url));
  const contents = paths.map((path) => `export * from "../src/${path}.ts";`).join("\n");
  const stdin = { contents, resolveDir: fileURLToPath(new URL(".", import.meta.url)) };
  await build({ stdin, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
  return import(new URL("../node_modules/.cache/verdicts.mjs", import.meta.url).href);
}
