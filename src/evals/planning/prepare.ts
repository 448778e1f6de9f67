import type { SkillDirectory } from "../../project/skill-directory.js";
import type { Drafts } from "../../release/drafts.js";
import { TestOutcomeStore } from "../../release/gate/outcome-store.js";
import { createModelClient } from "../../targets/model-client.js";
import type { Session } from "../../targets/session.js";
import type { RunOptions } from "../options.js";
import type { TestResult } from "../results/result.js";
import { addRequiredTrials, MIN_RUNS_AFTER_FAILURE } from "../results/retries.js";
import { Regrade } from "../runners/replay/regrade.js";
import { type Plan, planRuns, type RunRequest } from "./plan.js";
import { assertNoLintErrors, checkCostLimit } from "./preflight.js";
import { selectCases } from "./select.js";
import { ContentResolver } from "./skill-content.js";
import { loadStoredBaseline } from "./stored-baseline.js";

export interface PreparedTestRun {
  plan: Plan;
  contents: ContentResolver;
  /** The runs that will send a request. Empty if the local target has no model. */
  modelRuns: RunRequest[];
  /** The caller's options, with the stored run's as defaults under `regrade`. */
  options: RunOptions;
  regrade?: Regrade;
  /** The baseline's results, for `--against run:…`. */
  storedBaseline: TestResult[];
}

/** Selects the cases and plans their runs. Throws for an invalid suite, a lint error or a cost limit that cannot be enforced. */
export async function prepareTestRun(
  session: Session,
  skills: readonly SkillDirectory[],
  drafts: Drafts,
  callerOptions: RunOptions,
): Promise<PreparedTestRun> {
  const { project, target } = session;
  const selected = selectCases(project, skills, callerOptions);
  const regrade = callerOptions.regrade ? Regrade.open(project, selected, callerOptions.regrade) : undefined;
  if (regrade) callerOptions.onEvent?.({ type: "note", message: `Regrading the stored run ${regrade.stored.id}.` });
  const selections =
    regrade?.filterSelections(selected, (message) => callerOptions.onEvent?.({ type: "warning", message })) ?? selected;
  const options = regrade?.inheritOptions(callerOptions) ?? callerOptions;

  const contents = new ContentResolver(session, drafts, [...(options.together ?? []), ...skills]);
  const planned = await planRuns(project, selections, contents, options);
  const hasFixedTrials = options.repeat !== undefined || options.recordings === "replay" || options.ablate;
  const runs =
    regrade?.toReplayRequests(planned.runs) ??
    (hasFixedTrials ? planned.runs : addRequiredTrials(new TestOutcomeStore(session, { lenient: true }), planned));
  const plan = { ...planned, runs };
  if (runs.length > planned.runs.length) {
    const message = `A prompt case that has failed on this exact skill content needs ${MIN_RUNS_AFTER_FAILURE} runs to pass again.`;
    callerOptions.onEvent?.({ type: "note", message });
  }
  const storedBaseline = loadStoredBaseline(project, plan.runs, options);
  const plannedModelRuns = plan.runs.filter(({ needsModel }) => needsModel);
  const modelRuns =
    plannedModelRuns.length > 0 &&
    target.runsLocally &&
    !createModelClient(project.processEnv, session.options.modelUrl)
      ? []
      : plannedModelRuns;
  checkCostLimit(session, modelRuns, options);
  await assertNoLintErrors(project, plan.runs, modelRuns);
  return { plan, contents, modelRuns, options, regrade, storedBaseline };
}
