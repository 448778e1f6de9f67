import { groupBy } from "../../base/groups.js";
import { sum } from "../../base/sum.js";
import { dedupeEvidence, formatVariantLabel, type TestResult } from "../results/result.js";
import { countStatuses } from "../results/statistics/summary.js";
import type { TestReport } from "../run-tests.js";
import { describeStep, filterToolSteps } from "../trace/steps.js";
import { type Markup, markup } from "./html/markup.js";

/** Renders JUnit XML with one suite per skill and variant. Baseline failures are expected, so only baseline errors are included. */
export function renderJunitReport({
  results,
  startedAt,
  durationMs,
}: Pick<TestReport, "results" | "startedAt" | "durationMs">): string {
  const reportedResults = results.filter(({ baseline, status }) => !baseline || status === "error");
  const hasTrials = results.some(({ trial }) => trial > 1);
  const suites = [...groupBy(reportedResults, formatSuiteName)].map(([name, suiteResults]) => {
    const cases = suiteResults.map((result) => renderTestCase(result, hasTrials));
    const time = sum(suiteResults.map((result) => result.durationMs));
    return markup`  <testsuite name="${name}" ${renderTotals(suiteResults, time)} timestamp="${startedAt.slice(0, 19)}">\n${cases}  </testsuite>\n`;
  });
  const root = markup`<testsuites name="skillkit" ${renderTotals(reportedResults, durationMs)}>\n${suites}</testsuites>`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root.source}\n`;
}

function formatSuiteName(result: TestResult): string {
  return result.baseline || result.setup ? `${result.skill} [${formatVariantLabel(result)}]` : result.skill;
}

function renderTotals(results: TestResult[], durationMs: number): Markup {
  const { failed, error, skipped } = countStatuses(results.filter(({ tolerated }) => !tolerated));
  return markup`tests="${results.length}" failures="${failed}" errors="${error}" skipped="${skipped}" time="${durationMs / 1000}"`;
}

function renderTestCase(result: TestResult, hasTrials: boolean): Markup {
  const { status, tolerated, reused, replayed } = result;
  const reuseLabel = reused ? "(reused)" : replayed && "(replayed)";
  const name = [result.case, hasTrials && `#${result.trial}`, reuseLabel].filter(Boolean).join(" ");
  const attributes = markup`classname="${formatSuiteName(result)}" name="${name}" time="${result.durationMs / 1000}"`;
  const outputLines = [
    ...(reused ? [`This result was reused from the stored run ${reused}.`] : []),
    ...(tolerated ? ["This run failed, and its case still meets its passRate.", ...listFailureLines(result)] : []),
  ];
  const children = [
    status !== "passed" && !tolerated && renderOutcome(result),
    outputLines.length > 0 && markup`<system-out>${outputLines.join("\n")}</system-out>`,
  ].filter(Boolean);
  if (children.length === 0) return markup`    <testcase ${attributes}/>\n`;
  return markup`    <testcase ${attributes}>\n${children.map((child) => markup`      ${child}\n`)}    </testcase>\n`;
}

function renderOutcome(result: TestResult): Markup {
  const { status, reason, checks } = result;
  if (status === "skipped") return markup`<skipped message="${reason?.message}"/>`;
  const firstCheck = checks.find((check) => check.status === status);
  const message = reason?.message ?? `expected: ${firstCheck?.expected}; ${firstCheck?.actual}`;
  const tag = status === "failed" ? "failure" : "error";
  return markup`<${tag} type="${reason?.code ?? firstCheck?.kind}" message="${message}">${listFailureLines(result).join("\n")}</${tag}>`;
}

function listFailureLines({ checks, steps }: TestResult): string[] {
  const failedChecks = dedupeEvidence(checks.filter((check) => check.status !== "passed"));
  const lines = failedChecks.flatMap(({ expected, actual, evidence, turn }) => [
    `expected${turn === undefined ? "" : ` in turn ${turn}`}: ${expected}`,
    `got: ${actual}`,
    ...(evidence === undefined ? [] : [evidence]),
  ]);
  return [...lines, ...filterToolSteps(steps).map(describeStep)];
}
