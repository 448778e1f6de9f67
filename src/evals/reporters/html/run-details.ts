import { formatCount, formatList } from "../../../base/format.js";
import { formatUsage } from "../../cost/usage.js";
import { type Check, dedupeEvidence, formatVariantLabel, hasRunPrompt, type TestResult } from "../../results/result.js";
import { describeCost } from "../../results/statistics/summary.js";
import { type Fragment, type Markup, markup } from "./markup.js";
import type { PreviewRenderer } from "./previews/previews.js";
import { renderTextBlock } from "./previews/text.js";
import { describeSandbox } from "./sandboxes.js";
import { aggregateStatus, renderStatusIcon, renderStatusTags } from "./status.js";
import { renderTimeline } from "./timeline.js";

/** Trials with identical steps, checks and outputs. Only the first is rendered. */
export type IdenticalRuns = [TestResult, ...TestResult[]];

const MAX_LISTED_TRIALS = 5;
/** `sha256:` and 12 hex digits. */
const SHORT_DIGEST_LENGTH = 19;

export function renderRunHeading(runs: IdenticalRuns, hasTrials: boolean): Markup {
  const [result] = runs;
  const aggregate = aggregateStatus(runs);
  const trialLabels = runs.map(({ trial }) => `#${trial}`);
  const trials = hasTrials && ` ${formatList(trialLabels, { maxItems: MAX_LISTED_TRIALS })}`;
  return markup`${renderStatusIcon(result.status, aggregate.reuseKind)} <b>${formatVariantLabel(result)}${trials}</b>${renderStatusTags(aggregate)} <span class="muted">${formatRunMetrics(result)}</span>`;
}

/** Renders a single run: its checks next to its timeline, followed by its output files. */
export function renderRunBody(result: TestResult, previews: PreviewRenderer): Markup {
  const { checks, files } = result;
  const checksMarkup = checks.length > 0 && markup`<h4>Checks</h4>${dedupeEvidence(checks).map(renderCheck)}`;
  const filesMarkup =
    files.length > 0 &&
    markup`<h4>Output files</h4><div class="files">${files.map((file) => previews.renderFile(file))}</div>`;
  const timelineMarkup = result.steps.length > 0 && markup`<h4>Timeline</h4>${renderActivity(result, previews)}`;
  return markup`${renderRunError(result)}<div class="columns"><div>${checksMarkup}</div><div>${timelineMarkup}</div></div>${filesMarkup}${renderProvenance(result, previews)}`;
}

export function renderActivity({ steps, filesRead }: TestResult, previews: PreviewRenderer): Markup {
  const chips = filesRead.map((path) => markup`<li><code>${path}</code></li>`);
  return markup`${renderTimeline(steps, previews)}${chips.length > 0 && markup`<h4>Bundle files used</h4><ul class="chips">${chips}</ul>`}`;
}

export function renderRunError({ reason }: TestResult): Fragment {
  return reason && markup`<p class="notice">${reason.message}${reason.help && ` (${reason.help})`}</p>`;
}

export function renderCheck({ kind, status, expected, actual, evidence = "", turn }: Check): Markup {
  const tags = [turn !== undefined && `turn ${turn}`, kind === "judge" && "judge"].map(
    (tag) => tag && markup`<span class="tag">${tag}</span> `,
  );
  return markup`<div class="check">${renderStatusIcon(status)}<div>${tags}${expected}
<p class="${status === "passed" ? "muted" : status}">${actual}</p>${renderTextBlock(evidence, "quote")}</div></div>`;
}

export function renderProvenance(result: TestResult, previews: PreviewRenderer): Markup {
  const { model, toolVersion, usage, digest, sandbox, scriptModel, reused, files } = result;
  const details = [
    reused && `This result was reused from the stored run ${reused}.`,
    hasRunPrompt(result) && `${model}, ${toolVersion}. Tokens: ${formatUsage(usage)}.`,
    scriptModel && `Started by ${scriptModel}. Tokens: ${formatUsage(usage)}.`,
    sandbox && `Ran in ${describeSandbox(sandbox)}.`,
    digest && `Bundle ${digest.slice(0, SHORT_DIGEST_LENGTH)}.`,
    files[0] && `Output files are in ${previews.formatDirectory(files[0])}`,
  ];
  return markup`<p class="provenance">${details.filter(Boolean).join(" ")}</p>`;
}

function formatRunMetrics(result: TestResult): string {
  const { status, kind, replayed, reused, durationMs, checks, scriptModel } = result;
  if (status === "skipped") return status;
  const passedCount = checks.filter((check) => check.status === "passed").length;
  const parts = [
    checks.length > 0 ? `${passedCount} of ${formatCount(checks.length, "check")}` : status,
    !replayed && !reused && `${(durationMs / 1000).toFixed(1)} s`,
    (kind === "prompt" || scriptModel) && `cost ${describeCost(result)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
