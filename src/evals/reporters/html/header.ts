import { formatCount } from "../../../base/format.js";
import { PRICES_DATE } from "../../../platform/prices.js";
import { formatUsage } from "../../cost/usage.js";
import { hasRunPrompt } from "../../results/result.js";
import { describeCost, describeSummary, getSummaryStatus } from "../../results/statistics/summary.js";
import type { TestReport } from "../../run-tests.js";
import { type Markup, markup } from "./markup.js";
import { formatPythonVersionWarning } from "./sandboxes.js";
import { aggregateStatus, formatUtcTime, renderStatusIcon } from "./status.js";

export function renderHeader(
  { results, summary, comparisons, target, startedAt, durationMs, interrupted }: TestReport,
  subject: string,
): Markup {
  const regressions = comparisons.filter(({ verdict }) => verdict === "regression");
  const caseRegressionCount = regressions.filter((comparison) => comparison.case !== null).length;
  const headline =
    regressions.length > 0 &&
    `${caseRegressionCount > 0 ? formatCount(caseRegressionCount, "regression") : "A regression overall"}: `;
  const models = [
    ...new Set(results.flatMap((result) => (hasRunPrompt(result) ? result.model : result.scriptModel) ?? [])),
  ];
  const replayedCount = results.filter(({ replayed }) => replayed).length;
  const reusedResults = results.filter((result) => result.reused);
  const sidePrefix = reusedResults.every(({ baseline }) => baseline) ? "baseline " : "";
  const sourceRunIds = [...new Set(reusedResults.map((result) => result.reused))];
  const { reuseKind } = aggregateStatus(results.filter(({ baseline }) => !baseline));
  const details = [
    formatUtcTime(startedAt),
    `${target} target`,
    ...(models.length > 0 ? [...models, `cost ${describeCost(summary)}`] : ["no model ran"]),
    `${(durationMs / 1000).toFixed(1)} s`,
  ];
  const notices = [
    replayedCount > 0 && `${formatCount(replayedCount, "run was", "runs were")} replayed from recordings, at no cost.`,
    reusedResults.length > 0 &&
      `${formatCount(reusedResults.length, `${sidePrefix}result was`, `${sidePrefix}results were`)} reused from ${sourceRunIds.length === 1 ? `the stored run ${sourceRunIds[0]}` : formatCount(sourceRunIds.length, "stored run")}, and did not run again.`,
    interrupted && "The test run was interrupted.",
    formatPythonVersionWarning(results),
    target === "local" &&
      models.length > 0 &&
      replayedCount + reusedResults.length === 0 &&
      "Prompts were answered by the server at --model-url, in a local container.",
  ];
  const status = regressions.length > 0 ? "failed" : getSummaryStatus(summary);
  return markup`<header>
<p class="command-name">skillkit test</p>
<h1>${subject}</h1>
<p class="headline ${reuseKind && status === "passed" ? "muted" : status}">${renderStatusIcon(status, reuseKind)} <span>${headline}${describeSummary(summary)}${reuseKind && markup` <span class="tag reused">${reuseKind}</span>`}</span></p>
<ul class="metadata">${details.map((detail) => markup`<li>${detail}</li>`)}</ul>
${notices.map((notice) => notice && markup`<p class="notice">${notice}</p>`)}
</header>`;
}

export function renderFooter({ results, summary, comparisons }: TestReport): Markup {
  const hasPrompts = results.some(hasRunPrompt);
  const notes = [
    "An error is a run that could not be graded. Errors are excluded from pass rates.",
    comparisons.length > 0 &&
      hasPrompts &&
      "A difference between prompt runs is significant at p ≤ 0.05 in a one-sided Fisher's exact test.",
    results.some(({ baseline, files }) => baseline && files.length > 0) &&
      "Documents are compared by their text, cells, chart data and pictures, and not by their formatting.",
    hasPrompts &&
      `Tokens spent: ${formatUsage(summary.usage)}. Prices come from the config, or else from the price list of ${PRICES_DATE}.`,
  ];
  return markup`<footer>${notes.filter(Boolean).join(" ")}</footer>`;
}
