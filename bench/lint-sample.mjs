// Prints a random sample of findings, each with its source line, for review.
// Usage: SKILL_CORPUS=<directory> node bench/lint-sample.mjs <error|warning> [seed] [size] [pattern for rule ids]
//   --per-rule <number>  the maximum number of findings per rule; default 10
//   --skills <file>      lint only these skills: one directory per line, as <owner>+<name>/<path>
//   --surface <name>     default api
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { getCorpusDirectory, lintCorpus } from "./lint-support.mjs";
import { exitWithError } from "./support.mjs";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { "per-rule": { type: "string", default: "10" }, skills: { type: "string" }, surface: { type: "string" } },
});
const [severity, seed = "1", size = "100", rules = ""] = positionals;
if (severity !== "error" && severity !== "warning")
  exitWithError(`the severity must be error or warning, received ${severity}`);

const corpus = getCorpusDirectory();
const skillPaths = values.skills && readFileSync(values.skills, "utf8").split(/\r?\n/).filter(Boolean);
const { findings } = lintCorpus(corpus, undefined, { only: skillPaths, surface: values.surface });
const pool = findings.filter((finding) => finding.severity === severity && finding.rule.match(rules));
const countByRule = new Map();
const sample = pool
  .map((finding, i) => ({ finding, rank: createHash("sha256").update(`${seed} ${i}`).digest("hex") }))
  .sort((a, b) => (a.rank < b.rank ? -1 : 1))
  .map(({ finding }) => finding)
  .filter(({ rule }) => countByRule.set(rule, (countByRule.get(rule) ?? 0) + 1).get(rule) <= Number(values["per-rule"]))
  .slice(0, Number(size))
  .sort((a, b) => a.rule.localeCompare(b.rule));

console.log(`${sample.length} of ${pool.length} ${severity}s, seed ${seed}`);
for (const [i, finding] of sample.entries()) {
  const { rule, repository, file, line, message } = finding;
  console.log(`${i + 1}. [${rule}] ${repository}/${file}:${line}: ${message}\n     ${readSourceLine(finding)}`);
}

function readSourceLine({ rule, repository, file, line, column }) {
  const path = join(corpus, repository, file);
  const isWholeFile = line === 1 && column === 1;
  if (isWholeFile || rule.startsWith("secret") || !statSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  const text = readFileSync(path, "utf8").split("\n")[line - 1];
  return text.slice(Math.max(0, column - 120), column + 200).trim();
}
