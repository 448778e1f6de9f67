import { relative, resolve } from "node:path";
import { formatCount, formatNumber } from "../../base/format.js";
import { findRepositoryRoot } from "../../base/git.js";
import { groupBy } from "../../base/groups.js";
import { toPosix } from "../../base/paths.js";
import type { CallerContext } from "../../operations/context.js";
import type { FindingReport } from "../../operations/findings.js";
import type { LintResult } from "../../operations/lint.js";
import type { Terminal } from "../terminal.js";
import { applyStyle, escapeNewlines } from "../text.js";
import { formatLocation, printFindings, SEVERITY_STYLE } from "./findings.js";

export const LINT_FORMATS = ["full", "concise", "json", "github", "sarif"] as const;

export type LintFormat = (typeof LINT_FORMATS)[number];

/** With more findings than this, counts by rule are printed too. */
const RULE_SUMMARY_THRESHOLD = 10;

export async function printLintReport(
  terminal: Terminal,
  context: CallerContext,
  format: Exclude<LintFormat, "json">,
  report: LintResult,
): Promise<void> {
  const { findings } = report;
  if (format === "sarif") {
    const { createSarifLog } = await import("./sarif.js");
    terminal.printJson(await createSarifLog(context, findings), 2);
    return;
  }
  if (format === "full") printFindings(terminal, findings);
  else if (format === "concise") for (const finding of findings) terminal.print(formatConciseFinding(finding));
  else for (const finding of findings) terminal.printVerbatim(formatGithubAnnotation(context, finding));
  if (findings.length > RULE_SUMMARY_THRESHOLD) printCountsByRule(terminal, findings);
  printSummary(terminal, report);
}

function printCountsByRule(terminal: Terminal, findings: readonly FindingReport[]): void {
  const severityOrder = Object.keys(SEVERITY_STYLE);
  const groups = [...groupBy(findings, ({ severity, rule }) => `${severity} ${rule}`).values()].sort(
    (a, b) => severityOrder.indexOf(a[0].severity) - severityOrder.indexOf(b[0].severity) || b.length - a.length,
  );
  for (const group of groups) {
    const { severity, rule } = group[0];
    const skillCountText = formatCount(new Set(group.map(({ skill }) => skill)).size, "skill");
    const paddedCount = formatNumber(group.length).padStart(12);
    terminal.print([
      paddedCount,
      " ",
      applyStyle(SEVERITY_STYLE[severity], severity.padEnd(8)),
      `${rule}, in ${skillCountText}`,
    ]);
  }
}

function printBaseline(terminal: Terminal, { baseline, summary }: LintResult): void {
  if (!baseline) return;
  const { file, written, recorded: recordedCount, mended: fixedCount } = baseline;
  if (written) {
    terminal.printStep(
      "Recorded",
      `${formatCount(recordedCount, "location")} in ${file}${fixedCount > 0 ? `, and dropped ${fixedCount}` : ""}`,
    );
    if (summary.errors + summary.warnings === 0) return;
    terminal.print(
      "The remaining findings cannot be recorded: they are secrets or merge conflicts, or would make an upload fail.",
    );
    return;
  }
  if (recordedCount > 0) terminal.printStep("Ignored", `${formatCount(recordedCount, "location")} recorded in ${file}`);
  if (fixedCount > 0)
    terminal.print(`\`skillkit lint --write-baseline\` drops ${formatCount(fixedCount, "location")} no longer found.`);
}

function printSummary(terminal: Terminal, report: LintResult): void {
  const { summary, findings, error } = report;
  const { skills, errors, warnings, notes } = summary;
  const countTexts = [
    errors && formatCount(errors, "error"),
    warnings && formatCount(warnings, "warning"),
    notes && formatCount(notes, "note"),
  ];
  const style = errors > 0 ? "red" : warnings > 0 ? "yellow" : "green";
  terminal.printStep(
    "Checked",
    `${formatCount(skills, "skill")}: ${countTexts.filter(Boolean).join(", ") || "no findings"}`,
    style,
  );
  printBaseline(terminal, report);
  if (error && errors === 0) terminal.print(`Failed: ${error.message}.`);
  const fixableCount = findings.filter((finding) => finding.fixable).length;
  if (fixableCount > 0) terminal.print(`\`skillkit lint --fix\` fixes ${formatCount(fixableCount, "finding")}.`);
}

function formatConciseFinding(finding: FindingReport) {
  const { severity, rule, message } = finding;

  return [
    formatLocation(finding),
    ": ",
    applyStyle(SEVERITY_STYLE[severity], `${severity}[${rule}]`),
    escapeNewlines(`: ${message}`),
  ];
}

/** Returns a GitHub Actions workflow command. Its path is relative to the checkout, regardless of `cwd`. */
function formatGithubAnnotation(
  { cwd, processEnv }: CallerContext,
  { severity, rule, file, line, column, endColumn, message, help }: FindingReport,
): string {
  const percentEncode = (text: string, pattern: RegExp) => text.replace(pattern, encodeURIComponent);
  const path = toPosix(relative(processEnv.GITHUB_WORKSPACE || findRepositoryRoot(cwd) || cwd, resolve(cwd, file)));
  const location = `file=${percentEncode(path, /[%\r\n:,]/g)},line=${line},col=${column},endColumn=${endColumn}`;
  const level = severity === "note" ? "notice" : severity;
  return `::${level} ${location},title=${rule}::${percentEncode(`${message}\nhelp: ${help}`, /[%\r\n]/g)}`;
}
