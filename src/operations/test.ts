import { isCi } from "../base/context.js";
import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { toDisplayPath } from "../base/paths.js";
import { resolveCostLimit } from "../evals/cost/limit.js";
import type { TestEvent } from "../evals/options.js";
import { LintFailure } from "../evals/planning/preflight.js";
import { findSkillsWithoutPass } from "../evals/results/changed.js";
import { summarizeResults } from "../evals/results/statistics/summary.js";
import { type PlannedRun, planTests, runTests, type TestReport } from "../evals/run-tests.js";
import { testAndAblate } from "../evals/tuning/ablate/ablate.js";
import type { Ablation } from "../evals/tuning/ablate/ablation.js";
import { assertUniqueSkillNames } from "../project/duplicate-names.js";
import { hasGate } from "../release/gate/policy.js";
import type { Session } from "../targets/session.js";
import type { CallerContext } from "./context.js";
import { type FindingReport, reportFinding } from "./findings.js";
import { runOnTarget } from "./on-target.js";
import type { OperationContext, OperationOutput } from "./operation-context.js";
import type { TargetResult } from "./result.js";
import { selectSkillsToTest, type TestObserver, type TestOptions, toRunOptions } from "./test/options.js";
import { getHtmlReportPath, type RunReport, reportRun, writeEmptyJunit, writeReports } from "./test/reports.js";
import { getTestRunError } from "./test/run-error.js";

interface CompletedRunFields
  extends Pick<TestReport, "summary" | "comparisons" | "gate" | "pendingBatches" | "unusedFiles" | "triggers"> {
  /** `line` is where a section starts in SKILL.md. */
  ablations?: (Omit<Ablation, "section"> & { line: number | null })[];
  results: RunReport[];
  /** The path of the HTML report. */
  report: string;
}

/** Contains `runs` after a dry run, `findings` after a lint error, and otherwise the `CompletedRunFields`. */
type TestFields = Partial<CompletedRunFields> & { dryRun?: true; runs?: PlannedRun[]; findings?: FindingReport[] };

export type TestRunResult = TargetResult<TestFields & { warnings: string[] }>;

export function testSkills(
  context: CallerContext,
  options: TestOptions,
  observer: TestObserver = {},
): Promise<TestRunResult> {
  // The session gets no abort signal, because it must still delete uploaded files and drafts after Ctrl-C.
  const sessionOptions = { modelUrl: options.modelUrl, signal: undefined };
  return runOnTarget(context, { ...options, session: sessionOptions }, async (operation, session) => {
    const warnings: string[] = [];
    operation.partialResult.warnings = warnings;
    const onEvent = (event: TestEvent) => {
      if (event.type === "note") operation.note(event.message);
      if (event.type === "warning") {
        warnings.push(event.message);
        operation.warn(event.message);
      }
      observer.onEvent?.(event);
    };
    try {
      return { warnings, ...(await runSelectedTests(operation, session, options, { ...observer, onEvent })) };
    } catch (error) {
      if (error instanceof SkillkitError && error.code === "none-failed") {
        operation.note("Nothing to run: no case failed when it last ran.");
        return { warnings, ...(options.dryRun ? { dryRun: true, runs: [] } : reportEmptyRun(session, options)) };
      }
      if (!(error instanceof LintFailure)) throw error;
      return { warnings, findings: error.findings.map((finding) => reportFinding(finding, operation.cwd)), error };
    }
  });
}

async function runSelectedTests(
  operation: OperationContext,
  session: Session,
  options: TestOptions,
  observer: TestObserver,
): Promise<OperationOutput<TestFields>> {
  const { project, cwd } = operation;
  const skills = selectSkillsToTest(operation, options);
  assertUniqueSkillNames(project, skills);
  const runOptions = {
    ...toRunOptions(session, skills, options),
    signal: operation.context.signal,
    onEvent: observer.onEvent,
  };
  const skillsToRun = options.changed ? await findSkillsWithoutPass(session, skills, runOptions) : skills;
  const skippedCount = skills.length - skillsToRun.length;
  if (skippedCount > 0)
    operation.note(
      `${formatCount(skippedCount, "skill")} not run: each has already passed unchanged, or has no case to run.`,
    );
  if (options.dryRun)
    return { dryRun: true, runs: skillsToRun.length > 0 ? await planTests(session, skillsToRun, runOptions) : [] };
  if (options.changed && skillsToRun.length === 0) return reportEmptyRun(session, options);

  const [firstSkill] = skillsToRun;
  const { report, stopped: stopError } =
    options.ablate && firstSkill
      ? await testAndAblate(session, firstSkill, runOptions)
      : { report: await runTests(session, skillsToRun, runOptions), stopped: undefined };
  const { summary, comparisons, gate, pendingBatches, unusedFiles, triggers, ablations } = report;
  const results = report.results.map((result) => reportRun(result, cwd));
  const fields = {
    summary,
    results,
    comparisons,
    gate,
    pendingBatches,
    unusedFiles,
    ...(triggers && { triggers }),
    ...(ablations && {
      ablations: ablations.map(({ section, ...rest }) => ({ ...rest, line: section?.line ?? null })),
    }),
    report: toDisplayPath(getHtmlReportPath(report), cwd),
  };
  Object.assign(operation.partialResult, fields);
  observer.onReport?.(report);

  await writeReports(project, report, options);
  const skipPolicy = {
    allowSkip: options.allowSkip,
    isCi: isCi(project.processEnv),
    hasExplicitCostLimit: resolveCostLimit(project, options).explicitSetting !== undefined,
  };
  return { ...fields, error: stopError ?? getTestRunError(report, skipPolicy) };
}

function reportEmptyRun({ project }: Session, { junit }: TestOptions): TestFields {
  if (junit !== undefined) writeEmptyJunit(project, junit);
  const gate = { required: hasGate(project), passed: [], failed: [], lockfileChanged: false };
  return { summary: summarizeResults([]), results: [], comparisons: [], gate, pendingBatches: [], unusedFiles: [] };
}
