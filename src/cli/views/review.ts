import { formatCount, formatNumber } from "../../base/format.js";
import { groupBy } from "../../base/groups.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { DiffBaseResult } from "../../operations/diff.js";
import type { SkillReview } from "../../release/inspect/review.js";
import type { Text } from "../text.js";
import { applyStyle, escapeNewlines, formatTable } from "../text.js";
import { createMarkdownDiffFormatter, formatFileDiff } from "./file-diffs.js";
import { formatLog, formatLogMarkdown } from "./log.js";
import { escapeMarkdown, formatCodeBlock, formatCodeSpan, formatMarkdownTable } from "./markdown.js";
import { formatPartStatus, formatPartStatusMarkdown } from "./part-status.js";

const TOKEN_LEVEL_LABELS = { always: "in every request", onTrigger: "on trigger", onDemand: "on demand" } as const;

export function formatReview({ skills, parts, moves, env, base }: DiffBaseResult): Text[] {
  const blocks = skills.map((review) => [
    escapeNewlines([applyStyle("bold", review.skill), ` ${review.change}  (${review.path})`]),
    ...formatTable([
      ...(review.description ? formatDescriptionDiff(review.description).map((line) => ["  description", line]) : []),
      ...listReviewFields(review).map(([label, value]) => [`  ${label.toLowerCase()}`, value]),
      [`  ${env}`, describeRelease(review)],
    ]),
    ...review.files.flatMap(formatFileDiff),
    "",
  ]);
  return [
    ...blocks.flat(),
    ...(moves.length > 0 ? [...formatLog(moves), ""] : []),
    formatSummary(skills, base),
    ...formatPartStatus({ env, parts }),
  ];
}

export function formatReviewMarkdown({ skills, parts, moves, env, base }: DiffBaseResult): string[] {
  const formatFiles = createMarkdownDiffFormatter();
  const overview = [
    ["skill", "change", "files", `a merge, in ${env}`],
    ...skills.map((review) => [review.skill, review.change, String(review.files.length), describeRelease(review)]),
  ];
  const skillsBySharedFile = [
    ...groupBy(
      skills.flatMap(({ skill, sharedFiles }) => sharedFiles.map((file) => ({ file, skill }))),
      ({ file }) => file,
    ),
  ];
  const blocks = [
    [`### ${escapeMarkdown(formatSummary(skills, base))}`],
    skills.length > 0 ? formatMarkdownTable(overview) : [],
    formatPartStatusMarkdown({ env, parts }).slice(1),
    skillsBySharedFile.map(
      ([file, sharingSkills]) =>
        `- The shared file ${formatCodeSpan(file)} touches ${escapeMarkdown(sharingSkills.map(({ skill }) => skill).join(", "))}`,
    ),
    moves.length > 0 ? ["#### Pins that the merge itself moves", "", ...formatLogMarkdown(moves)] : [],
    ...skills.flatMap((review) => [
      [`#### ${escapeMarkdown(review.skill)}`],
      review.description
        ? ["Description:", "", ...formatCodeBlock(formatDescriptionDiff(review.description).join("\n"), "diff")]
        : [],
      ...listReviewFields(review).map(([label, value]) => [`**${label}:** ${escapeMarkdown(value)}`]),
      formatFiles(review.files),
    ]),
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ["", ...block] : block));
}

function formatSummary(skills: readonly SkillReview[], base: string): string {
  return `${skills.length === 0 ? "No skill has" : formatCount(skills.length, "skill has", "skills have")} changed since ${base}`;
}

function formatDescriptionDiff({ before, after }: NonNullable<SkillReview["description"]>): string[] {
  const prefixLines = (prefix: string, text: string | null) =>
    text?.split(/\r\n?|\n/).map((line) => `${prefix} ${line}`) ?? [];
  return [...prefixLines("-", before), ...prefixLines("+", after)];
}

function listReviewFields({
  problem: errorMessage,
  newScripts,
  sharedFiles,
  tokens: { before, after },
}: SkillReview): [string, string][] {
  const tokens = (["always", "onTrigger", "onDemand"] as const)
    .filter((level) => before[level] !== after[level])
    .map((level) => `${formatNumber(before[level])} → ${formatNumber(after[level])} ${TOKEN_LEVEL_LABELS[level]}`);
  const fields: [string, string][] = [
    ["Problem", errorMessage ?? ""],
    ["New scripts", newScripts.join(", ")],
    ["Shared files", sharedFiles.join(", ")],
    ["Estimated tokens", tokens.join("; ")],
  ];
  return fields.filter(([, value]) => value !== "");
}

function describeRelease({ release: { outcome, from, to } }: SkillReview): string {
  const [before, after] = [formatVersionLabel(from ?? {}), formatVersionLabel(to ?? {})];
  if (outcome === "moved") return from ? `releases ${before} → ${after}` : `releases ${after}, its first pin`;
  if (outcome === "held") return `releases nothing: it is held ${from ? `at ${before}` : "with no pin"}`;
  if (outcome === "stays-pinned") return `leaves ${before} pinned, until you retire it`;
  return outcome === "invalid" ? "fails: it cannot be bundled" : "releases nothing";
}
