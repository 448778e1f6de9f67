import { readFileSync } from "node:fs";
import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { toDisplayPath } from "../base/paths.js";
import { formatCost } from "../evals/cost/usage.js";
import type { TestEvent } from "../evals/options.js";
import { LintFailure } from "../evals/planning/preflight.js";
import type { CostSummary } from "../evals/results/statistics/summary.js";
import type { Experiment } from "../evals/tuning/experiment.js";
import type { Estimate } from "../evals/tuning/tune/estimate.js";
import { hasEnoughQueries } from "../evals/tuning/tune/queries.js";
import { type TuningResult, TuningSession } from "../evals/tuning/tune/tuning.js";
import { formatFixDiff, writeFileFix } from "../lint/fix.js";
import { assertUniqueSkillNames } from "../project/duplicate-names.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import type { CallerContext, DryRunOption, TargetOption, YesOption } from "./context.js";
import { type FindingReport, reportFinding } from "./findings.js";
import { runOnTarget } from "./on-target.js";
import type { OperationContext, OperationOutput } from "./operation-context.js";
import type { TargetResult } from "./result.js";
import { type TestOptions, toRunOptions } from "./test/options.js";
import { confirmDraftQueries, resolveDraftQueriesFile, writeDraftedQueries } from "./tune/draft-queries.js";

type SharedTestOptions = Pick<TestOptions, "together" | "modelUrl" | "maxCost" | "concurrency" | "timeout">;

export interface TuneOptions extends TargetOption, DryRunOption, YesOption, SharedTestOptions {
  skill: string;
  /** Compare these with the current description, instead of generating candidates. */
  descriptions?: readonly string[];
  /** Write the best description to SKILL.md, if it is an improvement. */
  write?: boolean;
  /** Draft queries for review, instead of tuning. */
  draftQueries?: boolean;
  /** The model that answers queries and proposes descriptions. */
  model?: string;
  onProgress?(message: string): void;
}

interface TuneFields extends Partial<Omit<TuningResult, "improved">> {
  skill: string;
  improved: boolean;
  /** The winner if it is an improvement, and otherwise the current description. */
  description: string;
  current: string;
  queries: { training: number; heldOut: number };
  estimate: Estimate;
  /** The change to SKILL.md, if there is one to make. */
  diff?: string;
  written: boolean;
  /** The cost and run count of this call, excluding the runs of an earlier, interrupted call. */
  spent?: CostSummary & { runs: number };
  /** The file of drafted queries. */
  drafted?: { file: string; queries: number };
  dryRun?: true;
}

/** Contains only `findings` after a lint error. */
export type TuneResult = TargetResult<Partial<TuneFields> & { findings?: FindingReport[] }>;

export function tuneDescription(context: CallerContext, options: TuneOptions): Promise<TuneResult> {
  // The session gets no abort signal, because it must still delete uploaded files and drafts after Ctrl-C.
  const sessionOptions = { modelUrl: options.modelUrl, signal: undefined };
  return runOnTarget(
    context,
    { ...options, session: sessionOptions },
    async (operation, session): Promise<OperationOutput<Omit<TuneResult, "ok" | "target" | "error">>> => {
      const [directory, extraDirectory] = operation.selectSkills([options.skill]);
      if (!directory || extraDirectory)
        throw new SkillkitError("usage", `"${options.skill}" matches several skills`, {
          help: "name exactly one skill",
        });
      assertUniqueSkillNames(operation.project, [directory]);
      const onEvent = (event: TestEvent) => {
        if (event.type === "note") operation.note(event.message);
        if (event.type === "warning") operation.warn(event.message);
        if (event.type === "progress") options.onProgress?.(event.message);
      };
      const runOptions = { ...toRunOptions(session, [directory], options), signal: context.signal, onEvent };
      const descriptions = options.descriptions?.length ? options.descriptions : undefined;
      try {
        return await tuneOrDraft(
          operation,
          directory,
          await TuningSession.plan(session, directory, descriptions, runOptions),
          options,
        );
      } catch (error) {
        if (!(error instanceof LintFailure)) throw error;
        return { findings: error.findings.map((finding) => reportFinding(finding, operation.cwd)), error };
      }
    },
  );
}

async function tuneOrDraft(
  operation: OperationContext,
  directory: SkillDirectory,
  tuning: TuningSession,
  options: TuneOptions,
): Promise<TuneFields> {
  const { skill, split, estimate, journal } = tuning;
  const current = skill.outline.description;
  const queries = { training: split.training.length, heldOut: split.heldOut.length };
  const baseFields: TuneFields = {
    skill: directory.name,
    improved: false,
    description: current,
    current,
    queries,
    estimate,
    written: false,
  };
  Object.assign(operation.partialResult, baseFields);
  const runWithCostTracking = <Result>(body: (experiment: Experiment) => Promise<Result>) =>
    tuning.withExperiment((experiment) =>
      body(experiment).finally(() => {
        operation.partialResult.spent = { ...experiment.totalCost, runs: experiment.runCount };
      }),
    );

  if (options.draftQueries || !hasEnoughQueries(tuning.queries)) {
    if (!options.draftQueries) await confirmDraftQueries(operation, directory, tuning.queries, options);
    const file = resolveDraftQueriesFile(operation, directory);
    if (options.dryRun) return { ...baseFields, dryRun: true };
    const drafts = await runWithCostTracking((experiment) => tuning.draftQueries(experiment));
    writeDraftedQueries(file, drafts);
    return { ...baseFields, drafted: { file: toDisplayPath(file, operation.cwd), queries: drafts.length } };
  }

  if (journal.size > 0)
    operation.note(
      `Resuming: ${formatCount(journal.size, "run")} that an earlier tune paid for will not be run again.`,
    );
  const priceText =
    estimate.costUsd === null ? "at an unknown price" : `for an estimated ${formatCost(estimate.costUsd)}`;
  operation.note(
    `Tuning on ${formatCount(tuning.queries.length, "query", "queries")} takes up to ${formatCount(estimate.mostRuns, "run")}, ${priceText}.`,
  );
  if (options.dryRun) return { ...baseFields, dryRun: true };
  if (operation.context.confirm) await operation.confirm("Continue?", options.yes);

  const tuningResult = await runWithCostTracking((experiment) => tuning.run(experiment));
  if (!tuningResult.improved || tuningResult.winner === null) {
    journal.remove();
    return { ...baseFields, ...tuningResult };
  }
  // `skill.text` was read without its byte-order mark, so the mark is restored here.
  const byteOrderMark = readFileSync(directory.file, "utf8").startsWith("\uFEFF") ? "\uFEFF" : "";
  const change = {
    file: directory.file,
    before: byteOrderMark + skill.text,
    after: byteOrderMark + skill.renderSkillFile(tuningResult.winner),
    rules: [],
  };
  const improvedFields = {
    ...baseFields,
    ...tuningResult,
    description: tuningResult.winner,
    diff: formatFixDiff(change, operation.cwd),
  };
  // The journal is kept until the winner is written, so that repeating the command with `--write` costs nothing.
  if (!options.write) return improvedFields;
  Object.assign(operation.partialResult, improvedFields);
  writeFileFix(change, operation.cwd);
  journal.remove();
  return { ...improvedFields, written: true };
}
