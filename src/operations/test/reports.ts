import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { redactCredentials } from "../../base/credentials.js";
import { resolveUserPath, toDisplayPath } from "../../base/paths.js";
import { replaceFile } from "../../base/replace-file.js";
import { renderHtmlReport } from "../../evals/reporters/html/html.js";
import { renderJunitReport } from "../../evals/reporters/junit.js";
import type { TestResult } from "../../evals/results/result.js";
import type { TestReport } from "../../evals/run-tests.js";
import { filterToolSteps, type ToolStep } from "../../evals/trace/steps.js";
import type { Project } from "../../project/project.js";

/** Returns the absolute path of the HTML report in the run's directory. */
export function getHtmlReportPath({ folder: directory }: TestReport): string {
  return join(directory, "report.html");
}

/** Writes the HTML report to the run's directory, and also the `html` and `junit` files if set. */
export async function writeReports(
  project: Project,
  report: TestReport,
  { html, junit }: { html?: string; junit?: string } = {},
): Promise<void> {
  const page = await renderHtmlReport(report, project);
  writeRedactedFile(project, getHtmlReportPath(report), page);
  if (html !== undefined) writeRedactedFile(project, html, page);
  if (junit !== undefined) writeRedactedFile(project, junit, renderJunitReport(report));
}

/** Writes a JUnit report with no cases. CI reads `path` even if no case ran, and would otherwise find no report or a stale one. */
export function writeEmptyJunit(project: Project, path: string): void {
  writeRedactedFile(
    project,
    path,
    renderJunitReport({ results: [], startedAt: new Date().toISOString(), durationMs: 0 }),
  );
}

function writeRedactedFile({ cwd, processEnv }: Project, path: string, text: string): void {
  const file = resolveUserPath(path, cwd);
  mkdirSync(dirname(file), { recursive: true });
  replaceFile(file, redactCredentials(text, processEnv));
}

/** A run as it appears in a result. The output of its commands is only in the stored transcript. */
export type RunReport = Omit<TestResult, "steps"> & {
  commands: Pick<ToolStep, "kind" | "input" | "exitCode" | "error">[];
};

export function reportRun({ steps, files, ...result }: TestResult, cwd: string): RunReport {
  return {
    ...result,
    commands: filterToolSteps(steps).map(({ kind, input, exitCode, error }) => ({ kind, input, exitCode, error })),
    files: files.map((file) => ({ ...file, path: toDisplayPath(file.path, cwd) })),
  };
}
