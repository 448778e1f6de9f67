import { formatCount } from "../../base/format.js";
import { groupBy } from "../../base/groups.js";
import { toDisplayPath } from "../../base/paths.js";
import { formatUsage } from "../../evals/cost/usage.js";
import { buildGrid, findComparison, formatTriggeredSkills } from "../../evals/reporters/html/grid.js";
import { formatPythonVersionWarning, formatSandboxNote } from "../../evals/reporters/html/sandboxes.js";
import type { TestResult } from "../../evals/results/result.js";
import type { Comparison, Verdict } from "../../evals/results/statistics/compare.js";
import { describeOverall, describeVerdict } from "../../evals/results/statistics/compare.js";
import {
  countStatuses,
  describeCost,
  describeRate,
  describeSummary,
  getSummaryStatus,
  getWorstStatus,
} from "../../evals/results/statistics/summary.js";
import type { PlannedRun, TestReport } from "../../evals/run-tests.js";
import { CONFIG_FILE } from "../../project/names.js";
import type { Terminal } from "../terminal.js";
import { applyStyle, formatTable, type Style, type Text } from "../text.js";
import { formatAblations } from "./ablations.js";
import { formatResultDetails, formatRunTitle, indentLine, STATUS_STYLE } from "./test-result.js";
import { formatTriggerTable } from "./triggers.js";

const VERDICT_STYLE: Partial<Record<Verdict, Style>> = { regression: "red", improvement: "green", same: "dim" };

const SCRIPT_SOURCE_LABELS = { sandbox: "script", target: "script on the target, for a few tokens" };

interface ReportFlags {
  together?: boolean;
  prompt?: string;
  record?: boolean;
}

/** Prints what follows the result lines: failure details, the table, the totals and the next steps. */
export function printTestReport(terminal: Terminal, report: TestReport, flags: ReportFlags): void {
  if (terminal.json) return;
  const { results, summary, triggers, ablations } = report;
  const hasTrials = results.some(({ trial }) => trial > 1);
  terminal.print();
  // The trigger table already shows the failed queries.
  printFailedRuns(terminal, triggers ? results.filter(({ status }) => status === "error") : results, hasTrials);
  if (flags.prompt !== undefined) {
    for (const { path } of results.flatMap(({ files }) => files))
      terminal.printStep("Saved", toDisplayPath(path, process.cwd()));
  }
  const needsCaseTable = hasTrials || flags.together || results.some(({ baseline, setup }) => baseline || setup);
  const hasBaseline = results.some(({ baseline }) => baseline);
  const lines =
    triggers && !hasBaseline ? [] : needsCaseTable ? formatCaseTable(report, flags) : formatSkillTable(results);
  if (lines.length > 0) terminal.print(lines.map((line) => [line, "\n"]));
  for (const line of [
    ...(triggers ?? []).flatMap(formatTriggerTable),
    ...(ablations ? formatAblations(ablations) : []),
  ])
    terminal.print(line);

  const hasUsage = summary.usageIncomplete || Object.values(summary.usage).some((tokens) => tokens > 0);
  const totals = applyStyle(
    ["bold", STATUS_STYLE[getSummaryStatus({ ...summary, skipped: summary.passed ? 0 : summary.skipped })]],
    describeSummary(summary),
  );
  terminal.print([totals, ` in ${(report.durationMs / 1000).toFixed(1)} s`]);
  if (hasUsage) terminal.print(`Cost: ${describeCost(summary)}  (tokens: ${formatUsage(summary.usage)})`);
  for (const line of listClosingNotes(terminal, report, flags)) terminal.print(line);
}

export function printTestPlan(terminal: Terminal, runs: PlannedRun[]): void {
  for (const [title, trials] of groupBy(runs, (run) => formatRunTitle(run))) {
    const [{ model, source, needsModel, skipped, mounted, skill }] = trials;
    const companions = mounted.filter((name) => name !== skill);
    const details = [
      source === "stored" ? "from what is stored" : (model ?? SCRIPT_SOURCE_LABELS[source]),
      needsModel && source !== "target" && "and the judge",
      companions.length > 0 && `with ${companions.join(", ")}`,
      trials.length > 1 && `${trials.length} times`,
    ];
    const detailText = skipped ? "the local target has no model" : details.filter(Boolean).join(", ");
    terminal.printStep(
      skipped ? "Would skip" : "Would run",
      [title, applyStyle("dim", `  (${detailText})`)],
      skipped ? "dim" : "cyan",
    );
  }
  const countRuns = (runKind: string) => runs.filter(({ kind, skipped }) => kind === runKind && !skipped).length;
  terminal.print(
    `${formatCount(countRuns("prompt"), "prompt run")} and ${formatCount(countRuns("script"), "script run")}. Nothing was sent.`,
  );
}

/** Groups runs that stopped for the same reason, and trials that failed the same checks, and prints each group once. */
function printFailedRuns(terminal: Terminal, results: TestResult[], hasTrials: boolean): void {
  const failedRuns = results.filter(
    ({ status, baseline, tolerated, reason }) =>
      (status === "error" || (status === "failed" && !baseline && !tolerated)) && reason?.code !== "interrupted",
  );
  const joinCheckStatuses = ({ checks }: TestResult) => checks.map(({ status }) => status).join();
  const groups = groupBy(failedRuns, (result) =>
    result.reason && result.steps.length === 0
      ? result.reason.message
      : `${formatRunTitle(result)} ${result.reason?.code} ${joinCheckStatuses(result)}`,
  );
  for (const [first, ...similarRuns] of groups.values()) {
    const similarSuffix =
      similarRuns.length > 0 ? applyStyle("dim", `, and ${formatCount(similarRuns.length, "more run")} like it`) : "";
    terminal.print([
      applyStyle(["bold", STATUS_STYLE[first.status]], first.status),
      applyStyle("bold", `: ${formatRunTitle(first, hasTrials)}`),
      similarSuffix,
    ]);
    terminal.print(formatResultDetails(first).map(indentLine));
  }
}

function formatCaseTable({ results, comparisons }: TestReport, { together }: ReportFlags): Text[] {
  const { columns, rows } = buildGrid(results, comparisons);
  const headings = [
    ["case", ...columns.map(({ side }) => side), together ? "taken by" : ""],
    ["", ...columns.map(({ setup }) => setup)],
  ].filter((titles) => titles.some(Boolean));
  const body = rows.map((row) => [
    `${row.skill} ${row.case}`,
    ...columns.map((column, index) => {
      const comparison = column.baseline ? findComparison(row, column) : undefined;
      return [formatPassRate(row.cells[index] ?? []), comparison ? ["  ", formatVerdict(comparison)] : ""];
    }),
    together ? formatTriggeredSkills(row) : "",
  ]);
  const overallLines = comparisons
    .filter((comparison) => comparison.case === null)
    .map((comparison): Text => [`${describeOverall(comparison)}, `, formatVerdict(comparison)]);
  return [
    ...formatTable([...headings.map((titles) => titles.map((title) => applyStyle("bold", title))), ...body]),
    ...overallLines,
  ];
}

function formatSkillTable(results: TestResult[]): Text[] {
  const skills = [...groupBy(results, ({ skill }) => skill)];
  if (skills.length < 2) return [];
  return formatTable([
    [applyStyle("bold", "skill"), applyStyle("bold", "passed")],
    ...skills.map(([skill, skillResults]) => [skill, formatPassRate(skillResults)]),
  ]);
}

function formatPassRate(results: TestResult[]): Text {
  const status = getWorstStatus(countStatuses(results.filter(({ tolerated }) => !tolerated)));
  return results.length === 0 ? "-" : applyStyle(STATUS_STYLE[status], describeRate(countStatuses(results)));
}

function formatVerdict(comparison: Comparison): Text {
  return applyStyle(VERDICT_STYLE[comparison.verdict] ?? "yellow", describeVerdict(comparison));
}

function listClosingNotes(
  { target }: Terminal,
  { results, summary, comparisons, gate, pendingBatches }: TestReport,
  flags: ReportFlags,
): string[] {
  const replayCount = results.filter(({ replayed, reused }) => replayed && !reused).length;
  const reusedByRunId = [...groupBy(results, ({ reused }) => reused ?? "")].filter(([id]) => id !== "");

  const lines = [
    formatSandboxNote(results),
    formatPythonVersionWarning(results),
    replayCount > 0 &&
      `${formatCount(replayCount, "run was", "runs were")} replayed from recordings: no model ran, and nothing was spent.`,
    ...reusedByRunId.map(
      ([id, { length }]) =>
        `${formatCount(length, "result was", "results were")} reused from the run ${id}, and did not run again.`,
    ),
    summary.costUsd === null &&
      `A model has no known price. Give it one under "test": { "prices": … } in ${CONFIG_FILE}.`,
    summary.passed > 0 &&
      results.some(({ reason }) => reason?.code === "no-model") &&
      "Prompt cases need a model: set ANTHROPIC_API_KEY and use the Claude API, or pass --model-url.",
    comparisons.some(({ verdict, p }) => verdict === "too-few" && p !== null) &&
      "Detecting a difference in one case requires at least 3 runs per side; try --repeat 5.",
    flags.record &&
      results.some(({ kind, status }) => kind === "prompt" && status !== "skipped") &&
      "Completed runs were saved in evals/recordings/, for --replay.",
    results.some(
      ({ checks, replayed }) => !replayed && checks.some(({ kind, status }) => kind === "judge" && status === "error"),
    ) && "To ask the judge again without running the cases again, add --regrade.",
    pendingBatches.length > 0 && `Run the same command again to resume ${pendingBatches.join(", ")}.`,
    gate.required &&
      gate.passed.length > 0 &&
      `This run counts for requireTests on ${target?.isLocal ? "the local target" : target?.name}: ${gate.passed.join(", ")}.`,
    gate.required &&
      gate.failed.length > 0 &&
      `requireTests now blocks these skills until they pass: ${gate.failed.join(", ")}.`,
    gate.lockfileChanged && target?.isLocal === false && `Commit ${target.lockfile}: it records the outcome.`,
  ];
  return lines.filter((line) => typeof line === "string");
}
