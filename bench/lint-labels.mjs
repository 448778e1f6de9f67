// Counts the labelled mentions that the reference rules flag.
// Usage: SKILL_CORPUS=<directory> node bench/lint-labels.mjs [labels.tsv]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getCorpusDirectory, lintCorpus } from "./lint-support.mjs";
import { exitWithError } from "./support.mjs";

const corpus = getCorpusDirectory();
const labelsFile = process.argv[2] ?? process.env.SKILL_LABELS;
if (!labelsFile) exitWithError("pass the labels file as an argument, or set SKILL_LABELS");

const [header, ...rows] = readFileSync(labelsFile, "utf8")
  .trim()
  .split(/\r?\n/)
  .map((row) => row.split("\t"));
const labels = rows
  .map((row) => Object.fromEntries(header.map((column, i) => [column, row[i]])))
  .map(({ repo, skill_dir, file, line, column, length, ...label }) => {
    const text = readFileSync(join(corpus, repo.replace("/", "+"), skill_dir, file), "utf8").split("\n")[line - 1];
    // The files in bench/labels/ contain only the location of each mention, not the corpus text.
    return { repo, skill_dir, file, line, text, target: text.slice(column - 1).slice(0, length), ...label };
  });

const { skills, findings } = lintCorpus(corpus, [...new Set(labels.map(({ repo }) => repo.replace("/", "+")))]);
const formatLineKey = (repository, file, line) => `${join(repository, file)}:${line}`;
// A finding covers every location with the same cause.
const locationsByLine = new Map();
for (const finding of findings.filter(({ rule }) => rule.startsWith("reference-"))) {
  for (const location of [finding, ...(finding.otherPlaces ?? [])]) {
    const key = formatLineKey(finding.repository, location.file, location.line);
    locationsByLine.set(key, [...(locationsByLine.get(key) ?? []), location]);
  }
}
const formatLabelLineKey = ({ repo, skill_dir, file, line }) =>
  formatLineKey(repo.replace("/", "+"), join(skill_dir, file), line);
const formatLabel = (label) => `${formatLabelLineKey(label)} ${label.target}`;

/** Whether a finding marks the text of `label` on its line. A trailing anchor is ignored. */
function isFlagged(label) {
  const { text, target } = label;
  const stripAnchor = (written) => written.replace(/(?<=.)#.*/, "");
  return (locationsByLine.get(formatLabelLineKey(label)) ?? []).some(
    ({ column, endColumn }) => stripAnchor(text.slice(column - 1, endColumn - 1)) === stripAnchor(target),
  );
}

const brokenLabels = labels.filter(({ label }) => label !== "not-a-reference");
const nonReferenceLabels = labels.filter(({ label }) => label === "not-a-reference");
for (const label of brokenLabels.filter((label) => !isFlagged(label)))
  console.log(`missed       ${formatLabel(label)}`);
for (const label of nonReferenceLabels.filter(isFlagged)) console.log(`false alarm  ${formatLabel(label)}`);

const computeFlaggedFraction = (group) => group.filter(isFlagged).length / group.length;
const formatFlagged = (group) =>
  `${group.filter(isFlagged).length} of ${group.length}, ${(100 * computeFlaggedFraction(group)).toFixed(1)}%`;
console.log(`\n${skills} skills linted, with ${findings.length} findings`);
console.log(`broken and outside mentions flagged: ${formatFlagged(brokenLabels)}`);
console.log(`other mentions flagged: ${formatFlagged(nonReferenceLabels)}`);
