import { readFileSync } from "node:fs";
import { createRedactor } from "../../../base/credentials.js";
import { formatCount } from "../../../base/format.js";
import { resolvePackagePath } from "../../../base/package.js";
import type { Project } from "../../../project/project.js";
import type { TestReport } from "../../run-tests.js";
import { renderAblationSection } from "./ablation-view.js";
import { CaseSection, selectFeaturedRuns } from "./case-section.js";
import { getCaseElementId, renderCaseTable } from "./case-table.js";
import { renderCharts } from "./charts.js";
import { buildGrid, needsAttention } from "./grid.js";
import { renderFooter, renderHeader } from "./header.js";
import { readHistory } from "./history.js";
import { Markup, markup } from "./markup.js";
import { OutputPreviewCache } from "./previews/outputs.js";
import { PreviewRenderer } from "./previews/previews.js";
import { renderUnusedFilesSection } from "./unused-view.js";

/** Blocks scripts and external requests, since the page contains untrusted model output. */
const CONTENT_SECURITY_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";
const MAX_OPEN_CASES = 10;

/** Renders `report` as one self-contained HTML page. */
export async function renderHtmlReport(report: TestReport, project: Project): Promise<string> {
  const grid = buildGrid(report.results, report.comparisons);
  const skills = [...new Set(report.results.map(({ skill }) => skill))];
  const subject = skills.length > 3 ? formatCount(skills.length, "skill") : skills.join(", ");
  const getHistory = readHistory(project, report);

  const outputs = new OutputPreviewCache(createRedactor(project.processEnv));
  const featuredRuns = grid.rows.flatMap(selectFeaturedRuns).flatMap(({ tested, baseline }) => [tested, baseline]);
  await outputs.load([...featuredRuns, ...report.results].flatMap((result) => result?.files ?? []));
  const previews = new PreviewRenderer(outputs, project.cwd);
  const hasFailures = grid.rows.some(needsAttention);
  const cases = grid.rows
    .map((row) => ({ row, section: new CaseSection(row, previews) }))
    .map(({ row, section }, index) => {
      const isOpen = hasFailures ? needsAttention(row) && index < MAX_OPEN_CASES : index === 0;
      return section.render(getCaseElementId(index), getHistory(row), isOpen);
    });

  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${subject}: skillkit test</title>
<style>${["page", "cases", "outputs"].map(readStylesheet)}${report.ablations && readStylesheet("ablation")}${previews.shared.styles}</style>
</head>
<body>
${renderHeader(report, subject)}
<main>
${renderAblationSection(report.ablations)}
${renderCharts(grid)}
${renderCaseTable(grid, report.comparisons, getHistory)}
${renderUnusedFilesSection(report.unusedFiles, !hasFailures)}
<h2>Runs</h2>
${cases}
</main>
${renderFooter(report)}
${previews.shared.elements}
</body>
</html>
`.source;
}

function readStylesheet(name: string): Markup {
  return new Markup(readFileSync(resolvePackagePath("assets", "report", `${name}.css`), "utf8"));
}
