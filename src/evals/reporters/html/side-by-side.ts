import { formatCount } from "../../../base/format.js";
import { groupBy } from "../../../base/groups.js";
import { getFormatFromName, isBitmap } from "../../../documents/formats.js";
import { dedupeEvidence, type TestResult } from "../../results/result.js";
import { type Fragment, type Markup, markup } from "./markup.js";
import { renderPair } from "./previews/compare.js";
import type { PreviewRenderer } from "./previews/previews.js";
import {
  type IdenticalRuns,
  renderActivity,
  renderCheck,
  renderProvenance,
  renderRunError,
  renderRunHeading,
} from "./run-details.js";

/** Renders a `tested` run on the left and a `baseline` run on the right. */
export function renderSideBySide(
  tested: IdenticalRuns,
  baseline: IdenticalRuns,
  hasTrials: boolean,
  previews: PreviewRenderer,
): Markup {
  const [[left], [right]] = [tested, baseline];
  const renderBoth = (render: (result: TestResult) => Fragment) => renderPair(render(left), render(right), "labelled");
  const fileNames = [...new Set([...left.files, ...right.files].map(({ name }) => name))];
  // Images go last, because they take the most space and have no highlighted differences.
  fileNames.sort((a, b) => Number(isBitmap(getFormatFromName(a))) - Number(isBitmap(getFormatFromName(b))));
  const findFile = ({ files }: TestResult, name: string) => files.findLast((file) => file.name === name);
  const isOpen = left.steps.some(({ kind }) => kind === "user");
  return markup`<div class="sides">
${renderPair(renderRunHeading(tested, hasTrials), renderRunHeading(baseline, hasTrials), "headings")}
${(left.reason || right.reason) && renderBoth(renderRunError)}
${renderCheckRows(left, right)}
${previews.renderTextPair(left.kind === "prompt" ? "Answer" : "Printed", left.answer, right.answer)}
${fileNames.map((name) => previews.renderFilePair(name, findFile(left, name), findFile(right, name)))}
<details${isOpen && markup` open`}><summary>Timelines</summary>${renderBoth((result) => [renderActivity(result, previews), renderProvenance(result, previews)])}</details>
</div>`;
}

/** Renders each check next to its counterpart. Checks that passed on every side where they ran are collapsed. */
function renderCheckRows(left: TestResult, right: TestResult): Fragment {
  const checks = [left, right].flatMap((result) => dedupeEvidence(result.checks).map((check) => ({ result, check })));
  const rows = [...groupBy(checks, ({ check }) => JSON.stringify([check.turn, check.expected])).values()].map(
    (checkGroup) => {
      const renderSide = (sideResult: TestResult) =>
        checkGroup.filter(({ result }) => result === sideResult).map(({ check }) => renderCheck(check));
      return {
        hasPassed: checkGroup.every(({ check }) => check.status === "passed"),
        row: renderPair(renderSide(left), renderSide(right), "labelled"),
      };
    },
  );
  const passedRows = rows.filter(({ hasPassed }) => hasPassed).map(({ row }) => row);
  const summary = `${formatCount(passedRows.length, passedRows.length < rows.length ? "other check" : "check")} passed`;
  return [
    rows.filter(({ hasPassed }) => !hasPassed).map(({ row }) => row),
    passedRows.length > 0 && markup`<details><summary>${summary}</summary>${passedRows}</details>`,
  ];
}
