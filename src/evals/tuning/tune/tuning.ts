import { formatCount } from "../../../base/format.js";
import { isError } from "../../../lint/finding.js";
import type { SkillDirectory } from "../../../project/skill-directory.js";
import { Drafts } from "../../../release/drafts.js";
import { createModelClient } from "../../../targets/model-client.js";
import type { Session } from "../../../targets/session.js";
import type { ExecutionOptions, PlanOptions, ProviderOptions } from "../../options.js";
import { assertNoLintErrors, checkCostLimit } from "../../planning/preflight.js";
import { computeRunKey } from "../../planning/run-key.js";
import { ContentResolver } from "../../planning/skill-content.js";
import { createNoModelError } from "../../runners/open-provider.js";
import { Experiment, type ExperimentContext } from "../experiment.js";
import type { ModelRequestContext } from "../request-lists.js";
import { CandidateScores, type Score } from "./candidate-scores.js";
import { chooseDescription, computeMaxRuns, type SelectionResult } from "./choose.js";
import { type Estimate, estimateCost } from "./estimate.js";
import { TuningJournal } from "./journal.js";
import { PROPOSED_CANDIDATE_COUNT, proposeDescriptions, proposeQueries } from "./propose.js";
import { type Query, type QuerySplit, splitQueries } from "./queries.js";
import { planQueries, type QueryRuns } from "./query-runs.js";
import { createTrialRunner } from "./trials.js";
import { TunedSkill } from "./tuned-skill.js";

/** The number of rounds that the current description runs to find the queries that it gets wrong. `runRace` reuses these runs. */
const INITIAL_ROUNDS = 2;

interface RejectedCandidate {
  description: string;
  /** The messages of its lint errors. */
  errors: string[];
}

export interface TuningResult extends SelectionResult {
  /** The score of the current description on the training queries. */
  training: Score;
  rejected: RejectedCandidate[];
}

/** One `tune` session for one skill's description. */
export class TuningSession {
  readonly skill: TunedSkill;
  readonly queries: readonly Query[];
  readonly split: QuerySplit;
  readonly journal: TuningJournal;
  private readonly queryRuns: QueryRuns;
  private readonly context: ExperimentContext;
  /** Descriptions from `--description`. Undefined if the model should propose them. */
  private readonly userCandidates: readonly string[] | undefined;

  /** Plans the session without sending any request. */
  static async plan(
    session: Session,
    directory: SkillDirectory,
    userCandidates: readonly string[] | undefined,
    options: PlanOptions & ProviderOptions & ExecutionOptions,
  ): Promise<TuningSession> {
    const drafts = new Drafts(session);
    const contents = new ContentResolver(session, drafts, [...(options.together ?? []), directory]);
    const queryRuns = await planQueries(session.project, directory, contents, options);
    const modelRuns = [queryRuns.defaultRun, ...queryRuns.runs.values()];
    checkCostLimit(session, modelRuns, options);
    await assertNoLintErrors(session.project, modelRuns, modelRuns);
    return new TuningSession(new TunedSkill(session.project, directory), queryRuns, userCandidates, {
      session,
      contents,
      drafts,
      modelRuns,
      options,
    });
  }

  private constructor(
    skill: TunedSkill,
    queryRuns: QueryRuns,
    userCandidates: readonly string[] | undefined,
    context: ExperimentContext,
  ) {
    this.skill = skill;
    this.queryRuns = queryRuns;
    this.userCandidates = userCandidates;
    this.context = context;
    this.queries = queryRuns.skillQueries;
    this.split = splitQueries(queryRuns.skillQueries);
    const runKeys = [...queryRuns.runs.values()].map((run) => [computeRunKey(run), run.expect]);
    this.journal = new TuningJournal(context.session.project, [context.session.target.name, runKeys]);
  }

  get estimate(): Estimate {
    const { defaultRun, otherSkillQueries } = this.queryRuns;
    const maxRuns = computeMaxRuns(
      { ...this.split, otherSkillQueries },
      this.userCandidates?.length ?? PROPOSED_CANDIDATE_COUNT,
    );
    const run = { model: defaultRun.setup.model, skills: defaultRun.mounted.length, skillText: this.skill.text };
    return estimateCost(
      Math.max(0, maxRuns - this.journal.size),
      run,
      this.context.session.project.config.test?.prices,
    );
  }

  /** Opens an experiment, runs `callback`, and then deletes the experiment's drafts. */
  async withExperiment<Result>(callback: (experiment: Experiment) => Promise<Result>): Promise<Result> {
    const { session } = this.context;
    if (session.target.runsLocally && !createModelClient(session.project.processEnv, session.options.modelUrl))
      throw createNoModelError();
    const experiment = await Experiment.open(this.context);
    try {
      return await callback(experiment);
    } finally {
      await experiment.close();
    }
  }

  draftQueries(experiment: Experiment): Promise<Query[]> {
    return proposeQueries(this.createRequestContext(experiment), this.skill.outline, this.queries);
  }

  async run(experiment: Experiment): Promise<TuningResult> {
    const { skill, journal, split, queryRuns } = this;
    const current = skill.outline.description;
    const emitEvent = (type: "note" | "warning", message: string) => this.context.options.onEvent?.({ type, message });
    const startStage = (stage: string) => {
      experiment.stage = stage;
      emitEvent("note", `${stage}.`);
    };
    const warn = (message: string) => emitEvent("warning", message);
    const scores = new CandidateScores(createTrialRunner({ experiment, journal, skill, runs: queryRuns.runs, warn }));
    const findMisses = async () => {
      startStage("Trying the current description on the training queries");
      await scores.runRounds([current], split.training, INITIAL_ROUNDS);
      return split.training.filter((query) => scores.getOutcomes(current, query).includes(!query.shouldTrigger));
    };

    const descriptions = this.userCandidates ?? (await this.proposeCandidates(experiment, await findMisses()));
    const lintResults = [...new Set(descriptions)]
      .filter((description) => description !== current)
      .map((description) => ({ description, findings: skill.lintDescription(description) }));
    const rejected = lintResults
      .map(({ description, findings }) => ({
        description,
        errors: findings.filter(isError).map(({ message }) => message),
      }))
      .filter(({ errors }) => errors.length > 0);
    const candidates = lintResults
      .filter(({ findings }) => !findings.some(isError))
      .map(({ description }) => description);
    if (candidates.length > 0) emitEvent("note", `${formatCount(candidates.length, "candidate")} passed lint.`);

    const selection = await chooseDescription(
      scores,
      { ...split, current, candidates, otherSkillQueries: queryRuns.otherSkillQueries },
      startStage,
    );
    const { findings = [] } =
      lintResults.find(({ description }) => selection.improved && description === selection.winner) ?? {};
    for (const { rule, message } of findings) warn(`with the new description, lint reports ${rule}: ${message}`);
    return { ...selection, training: scores.score(current, split.training), rejected };
  }

  private async proposeCandidates(experiment: Experiment, misses: Query[]): Promise<string[]> {
    if (misses.length === 0) return [];
    const candidates =
      this.journal.candidates ??
      (await proposeDescriptions(this.createRequestContext(experiment), this.skill.outline, misses));
    this.journal.addCandidates(candidates);
    return candidates;
  }

  private createRequestContext(experiment: Experiment): ModelRequestContext {
    const { setup, case: defaultCase } = this.queryRuns.defaultRun;
    return { experiment, project: this.context.session.project, model: setup.model, settings: defaultCase.settings };
  }
}
