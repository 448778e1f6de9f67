import { setMaxListeners } from "node:events";
import { createInterruptedError, SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import type { Drafts } from "../../release/drafts.js";
import type { Bundle } from "../../skill/bundle/bundle.js";
import type { Session } from "../../targets/session.js";
import { computeSpending } from "../cost/usage.js";
import { executeRuns } from "../execute.js";
import type { ExecutionOptions, ProviderOptions, TestEvent } from "../options.js";
import type { RunRequest } from "../planning/plan.js";
import type { ContentResolver, SkillContent } from "../planning/skill-content.js";
import type { TestResult } from "../results/result.js";
import { PassRateTracker } from "../results/statistics/pass-rates.js";
import { type CostSummary, describeCost, getResultCost, sumCostSummaries } from "../results/statistics/summary.js";
import { FATAL_CODES } from "../results/stop-reasons.js";
import type { ModelQuery } from "../runners/model-client.js";
import { createNoModelError, openModelProvider } from "../runners/open-provider.js";
import type { ModelProvider } from "../runners/runner.js";

export interface ExperimentContext {
  session: Session;
  contents: ContentResolver;
  drafts: Drafts;
  /** The planned runs that send a request to the model. */
  modelRuns: RunRequest[];
  options: ProviderOptions & ExecutionOptions;
}

/**
 * Runs cases on in-memory variants of a skill, under one budget. These runs are not stored and do not affect the gate.
 */
export class Experiment {
  totalCost: CostSummary = sumCostSummaries([]);
  runCount = 0;
  /** The stage name shown in the progress line. */
  stage = "";
  private readonly context: ExperimentContext;
  private readonly provider: ModelProvider | undefined;
  private readonly signal: AbortSignal;
  private readonly variants = new Map<string, SkillContent>();

  static async open(context: ExperimentContext): Promise<Experiment> {
    const { session, modelRuns, options } = context;
    const signal = AbortSignal.any(options.signal ? [options.signal] : []);
    setMaxListeners(0, signal);
    const onEvent = (event: TestEvent) => event.type === "warning" && options.onEvent?.(event);
    return new Experiment(
      context,
      await openModelProvider(session, modelRuns, { ...options, signal, onEvent }),
      signal,
    );
  }

  private constructor(context: ExperimentContext, provider: ModelProvider | undefined, signal: AbortSignal) {
    this.context = context;
    this.provider = provider;
    this.signal = signal;
  }

  /** Returns the content for `bundle`. It is uploaded lazily, as a draft named after its digest, when a prompt case needs it. */
  getVariant(bundle: Bundle): SkillContent {
    const label = bundle.digest.slice(-8);
    const content = this.variants.get(label) ?? this.context.contents.fromBundle(bundle, label, label);
    this.variants.set(label, content);
    return content;
  }

  /** Throws on an error that would also stop all later runs, after calling `onResult` for every finished run. */
  async run(runs: RunRequest[], onResult: (result: TestResult) => void = () => {}): Promise<TestResult[]> {
    const { session, options } = this.context;
    const onEvent = (event: TestEvent) => {
      if (event.type !== "result" || event.result.status === "skipped") return;
      this.runCount += 1;
      this.addCost(getResultCost(event.result));
      onResult(event.result);
    };
    const context = {
      project: session.project,
      options: { concurrency: options.concurrency, signal: this.signal, onEvent },
      passRates: new PassRateTracker(runs),
      provider: this.provider,
    };
    const results = await executeRuns(runs, context, () => {});
    if (this.signal.aborted) throw createInterruptedError();
    const { reason } = results.find(({ reason }) => [...FATAL_CODES, "max-cost"].includes(reason?.code ?? "")) ?? {};
    if (reason) throw new SkillkitError(reason.code, reason.message, { help: reason.help });
    return results;
  }

  /** Sends `query` outside any test case, and returns its JSON answer. Its cost counts toward the budget. */
  async ask(query: ModelQuery): Promise<unknown> {
    if (!this.provider) throw createNoModelError();
    const { json, error, responses } = await this.provider.client.ask(query, this.signal);
    const billed = responses.map(({ usage }) => ({ model: query.model, usage }));
    const spending = computeSpending(billed, this.context.session.project.config.test?.prices);
    this.addCost({ ...spending, costEstimated: false, usageIncomplete: false });
    // `responses` were billed even if a later retry failed with `error`.
    if (error) throw error;
    return json;
  }

  /** Deletes a variant's draft. If that fails, it warns; `prune --drafts` deletes the draft later. */
  async discardVariant({ name, label }: SkillContent): Promise<void> {
    const { drafts, options } = this.context;
    this.variants.delete(label);
    await drafts.discard(name, label).catch((error) => {
      if (!(error instanceof SkillkitError)) throw error;
      options.onEvent?.({
        type: "warning",
        message: `could not delete a draft of ${name} from the target: ${error.message}`,
      });
    });
  }

  async close(): Promise<void> {
    await this.provider?.close();
    await Promise.all([...this.variants.values()].map((content) => this.discardVariant(content)));
    await this.context.drafts.closeOrWarn((message) => this.context.options.onEvent?.({ type: "warning", message }));
  }

  private addCost(cost: CostSummary): void {
    this.totalCost = sumCostSummaries([this.totalCost, cost]);
    const message = `${this.stage}: ${formatCount(this.runCount, "run")} so far, ${describeCost(this.totalCost)}`;
    this.context.options.onEvent?.({ type: "progress", message });
  }
}

/** Returns a copy of `run` that mounts `content` instead of the skill under test. */
export function createVariantRun(run: RunRequest, content: SkillContent, trial: number): RunRequest {
  return {
    ...run,
    identity: { ...run.identity, version: content.label, digest: content.digest, trial },
    mounted: run.mounted.map((mountedContent) =>
      mountedContent.name === run.identity.skill ? content : mountedContent,
    ),
  };
}
