import { SkillkitError } from "../../../base/error.js";
import { formatList } from "../../../base/format.js";
import { groupBy } from "../../../base/groups.js";
import { SKILL_FILE } from "../../../project/names.js";
import type { SkillDirectory } from "../../../project/skill-directory.js";
import { Drafts } from "../../../release/drafts.js";
import type { BundleFile } from "../../../skill/bundle/bundle.js";
import { isLicenseFile } from "../../../skill/references/roles.js";
import type { Session } from "../../../targets/session.js";
import { isTriggerCase } from "../../cases/case.js";
import { createCostBudget } from "../../cost/budget.js";
import type { RunOptions } from "../../options.js";
import type { RunRequest } from "../../planning/plan.js";
import { prepareTestRun } from "../../planning/prepare.js";
import type { SkillContent } from "../../planning/skill-content.js";
import type { TestResult } from "../../results/result.js";
import { sumCostSummaries } from "../../results/statistics/summary.js";
import { classifyFiles } from "../../results/unused-files.js";
import { runTests, type TestReport } from "../../run-tests.js";
import { CONTAINER_SKILLS_DIRECTORY } from "../../runners/container-record.js";
import { createVariantRun, Experiment } from "../experiment.js";
import type { Ablation } from "./ablation.js";
import { createBundleWithout, listSkillParts, type SkillPart } from "./parts.js";
import { type AblationRunner, type Guard, GuardSearch } from "./search.js";

/** A case, with whether it passed on the unmodified skill. */
interface AblationCase extends Guard<SkillPart> {
  run: RunRequest;
  passes: boolean;
}

/**
 * Tests `skill`, then tests it again with parts removed. If the budget or Ctrl-C stops the search, the undecided parts
 * are inconclusive and `stopped` is the error.
 */
export async function testAndAblate(
  session: Session,
  skill: SkillDirectory,
  runOptions: RunOptions,
): Promise<{ report: TestReport; stopped?: SkillkitError }> {
  const options = { ...runOptions, budget: createCostBudget(session.project, runOptions) };
  const drafts = new Drafts(session);
  // Suppress events here: `runTests` plans again and emits the same warnings.
  const { plan, contents, modelRuns } = await prepareTestRun(session, [skill], drafts, {
    ...options,
    onEvent: undefined,
  });
  const content = plan.tested[0]?.content;
  if (!content) throw new SkillkitError("no-cases", `${skill.name} has no case to run`);
  const files = await content.loadFiles();
  const parts = listSkillParts(files);

  const experiment = await Experiment.open({ session, contents, drafts, modelRuns, options });
  try {
    const fullReport = await runTests(session, [skill], { ...options, drafts });
    experiment.totalCost = fullReport.summary;
    experiment.stage = "Removing parts";
    const cases = createAblationCases(plan.runs, fullReport.results, files);
    const failingCases = cases.filter(({ passes }) => !passes);
    if (failingCases.length > 0) {
      const message = `these cases did not pass on the unmodified skill, so they cannot guard any part: ${formatList(failingCases.map(({ name }) => name))}`;
      options.onEvent?.({ type: "warning", message });
    }
    const unselectedCases = plan.tested.flatMap(({ suite, cases: selectedCases }) =>
      suite.cases.filter((testCase) => !selectedCases.includes(testCase) && !isTriggerCase(testCase)),
    );
    if (unselectedCases.length > 0) {
      const message = `a part that only these cases guard will be reported as unguarded: ${formatList(unselectedCases.map(({ name }) => name))}`;
      options.onEvent?.({ type: "warning", message });
    }
    const search = new GuardSearch(createAblationRunner(experiment, content, files, cases), parts.length);
    const stopped = await searchAllParts(search, parts, cases).then(
      () => undefined,
      (error) => (error instanceof SkillkitError ? error : Promise.reject(error)),
    );

    const ablations = parts.map((part): Ablation => {
      const partVerdict = search.verdicts.get(part) ?? { verdict: "inconclusive", cases: [] };
      const failingCaseNames = failingCases
        .filter(({ canDetectRemoval }) => canDetectRemoval(part))
        .map(({ name }) => name);
      return {
        ...part,
        ...(partVerdict.verdict === "unguarded" && failingCaseNames.length > 0
          ? { verdict: "inconclusive", cases: failingCaseNames }
          : partVerdict),
      };
    });
    const summary = { ...fullReport.summary, ...sumCostSummaries([experiment.totalCost]) };
    const durationMs = Date.now() - Date.parse(fullReport.startedAt);
    return { report: { ...fullReport, summary, durationMs, ablations }, stopped };
  } finally {
    await experiment.close();
  }
}

/** Searches with the deterministic cases first, so that no model is paid for testing a part that one of them already guards. */
async function searchAllParts(
  search: GuardSearch<SkillPart>,
  parts: SkillPart[],
  cases: AblationCase[],
): Promise<void> {
  const passingCases = cases.filter(({ passes }) => passes);
  const [deterministicCases, modelCases] = [
    passingCases.filter(({ isDeterministic }) => isDeterministic),
    passingCases.filter(({ isDeterministic }) => !isDeterministic),
  ];
  // Sections and files are removed in separate groups. Removing a file together with the section that references it could hide the failure that removing only one of them causes.
  const groups = [...groupBy(parts, ({ kind }) => kind).values()];
  for (const group of groups) await search.search(group, deterministicCases);

  const scriptVerdicts = new Map(search.verdicts);
  const undecidedParts = parts.filter(
    (part) =>
      scriptVerdicts.get(part)?.verdict !== "guarded" &&
      modelCases.some(({ canDetectRemoval }) => canDetectRemoval(part)),
  );
  for (const part of undecidedParts) search.verdicts.delete(part);
  for (const group of groupBy(undecidedParts, ({ kind }) => kind).values()) await search.search(group, modelCases);
  for (const part of undecidedParts) {
    const scriptVerdict = scriptVerdicts.get(part);
    if (scriptVerdict && search.verdicts.get(part)?.verdict === "unguarded") search.verdicts.set(part, scriptVerdict);
  }
}

function createAblationCases(
  runs: readonly RunRequest[],
  results: readonly TestResult[],
  files: readonly BundleFile[],
): AblationCase[] {
  return [...groupBy(runs, ({ identity }) => identity.case)].map(([name, [run]]) => {
    const caseResults = results.filter((result) => result.case === name);
    const passes = caseResults.some(({ status }) => status === "passed");
    const allCompleted = caseResults.every(({ reason }) => !reason);
    const { unused } = classifyFiles(run.identity.skill, files, caseResults, CONTAINER_SKILLS_DIRECTORY);
    // A passing case that needs no model is tried without every part. A case that needs a model is tried only without the parts that it may have used.
    const canDetectRemoval = ({ kind, part }: SkillPart) =>
      (passes && !run.needsModel) ||
      !allCompleted ||
      (!unused.includes(kind === "file" ? part : SKILL_FILE) && !isLicenseFile(part));
    return {
      name,
      run,
      passes,
      isDeterministic: run.case.kind === "script" && run.judge === "not-needed",
      canDetectRemoval,
    };
  });
}

function createAblationRunner(
  experiment: Experiment,
  fullContent: SkillContent,
  files: readonly BundleFile[],
  cases: AblationCase[],
): AblationRunner<SkillPart> {
  let currentContent = fullContent;
  return async (removedParts, guards, runCount) => {
    const content =
      removedParts.length === 0
        ? fullContent
        : experiment.getVariant(createBundleWithout(fullContent.name, files, removedParts));
    // Keep at most one variant on the target at a time.
    if (content !== fullContent && content !== currentContent) {
      if (currentContent !== fullContent) await experiment.discardVariant(currentContent);
      currentContent = content;
    }
    const plannedRuns = cases
      .filter((testCase) => guards.includes(testCase))
      .flatMap(({ run }) => Array.from({ length: runCount }, (_, index) => createVariantRun(run, content, index + 1)));
    const results = await experiment.run(plannedRuns);
    return guards.map(({ name }) =>
      results
        .filter((result) => result.case === name)
        .map(({ status }) => (status === "passed" || status === "failed" ? status : "lost")),
    );
  };
}
