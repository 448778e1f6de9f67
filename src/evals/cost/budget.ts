import type { SkillkitError } from "../../base/error.js";
import { sum } from "../../base/sum.js";
import { getModelPrice, type PriceOverrides } from "../../platform/prices.js";
import type { Project } from "../../project/project.js";
import {
  type CostLimit,
  type CostOptions,
  createLimitReachedError,
  createUnknownCostError,
  resolveCostLimit,
} from "./limit.js";
import type { BilledUsage } from "./usage.js";
import { computeCost, sumCosts } from "./usage.js";

/** A run in progress may send more requests until the total exceeds the limit by this much. */
const MAX_OVERRUN_USD = 5;
/** The cost assumed for a run before any run has been measured. It is capped at a tenth of the limit. */
const INITIAL_ESTIMATE_USD = 1;

/** Counts the requests of one run toward a budget. */
export interface CostMeter {
  /** Throws `max-cost` if the run may not send another request. */
  assertCanSend(): void;
  addResponse(model: string, usage: BilledUsage): void;
  /**
   * Counts a request that may have been billed, but whose final usage never arrived. `partialUsage` is estimated from its
   * stream. Without `partialUsage`, the average cost of the responses so far is counted.
   */
  addLostRequest(model: string, partialUsage?: BilledUsage): void;
  /** Records that this run's cost is unknown. If the user set the limit explicitly, no further run starts. */
  markCostUnknown(): void;
  /** Call once, when the run has ended. */
  release(): void;
}

export interface MeteredRun {
  /** Names the case in errors. Runs with the same `subject` and `model` are expected to cost the same. */
  subject: string;
  model: string;
  trial: number;
}

interface Reservation extends MeteredRun {
  spentUsd: number;
}

export function createCostBudget(project: Project, options: CostOptions): CostBudget {
  return new CostBudget(resolveCostLimit(project, options), project.config.test?.prices);
}

/** The spending of one command, over all its runs. */
export class CostBudget {
  private limit: CostLimit;
  private prices: PriceOverrides;
  private spentUsd = 0;
  private responseCount = 0;
  private unknownCostSubject: string | undefined;
  private readonly reservations = new Set<Reservation>();
  private readonly maxCostByCase = new Map<string, number>();
  private maxRunCost: number | undefined;
  /** The runs that wait in `reserve`, oldest first. */
  private readonly queue: (() => void)[] = [];

  constructor(limit: CostLimit, prices: PriceOverrides) {
    this.limit = limit;
    this.prices = prices;
  }

  /** False if the user set the limit explicitly: a lost request has an unknown cost, so a retry could exceed the limit. */
  get allowsRetryOfLostRequest(): boolean {
    return this.limit.explicitSetting === undefined;
  }

  /** Applies a reloaded config. What was spent still counts. */
  updateSettings(project: Project, options: CostOptions): void {
    this.limit = resolveCostLimit(project, options);
    this.prices = project.config.test?.prices;
  }

  /** Why no new run may start; undefined if one may. */
  getStopReason(): SkillkitError | undefined {
    if (this.limit.explicitSetting && this.unknownCostSubject !== undefined)
      return createUnknownCostError(this.limit, this.unknownCostSubject);
    return this.spentUsd >= this.limit.usd ? createLimitReachedError(this.limit) : undefined;
  }

  /**
   * Resolves with a meter for `run`. Waits while the estimated cost of the runs in progress would reach the limit, so that
   * a high concurrency cannot multiply the overrun. Never rejects: call `getStopReason` afterwards to see if `run` may start.
   */
  reserve(run: MeteredRun): Promise<CostMeter> {
    return new Promise((resolve) => {
      this.queue.push(() => resolve(this.createMeter({ ...run, spentUsd: 0 })));
      this.drainQueue();
    });
  }

  private drainQueue(): void {
    while (this.queue.length > 0 && (this.getStopReason() || this.hasCapacity())) this.queue.shift()?.();
  }

  private hasCapacity(): boolean {
    if (this.limit.usd === Number.POSITIVE_INFINITY) return true;
    const outstanding = [...this.reservations].map((run) => Math.max(0, this.estimateCost(run) - run.spentUsd));
    return this.spentUsd + sum(outstanding) < this.limit.usd;
  }

  private estimateCost(run: MeteredRun): number {
    const measured = this.maxCostByCase.get(getCaseKey(run));
    if (measured !== undefined) return measured;
    // A later trial of an unmeasured case is assumed to cost at least the initial estimate, even if other cases were cheap.
    const needsInitialEstimate =
      (this.maxRunCost === undefined || run.trial > 1) && getModelPrice(run.model, this.prices);
    const initialEstimate = needsInitialEstimate ? Math.min(INITIAL_ESTIMATE_USD, this.limit.usd / 10) : 0;
    return Math.max(this.maxRunCost ?? 0, initialEstimate);
  }

  private createMeter(reservation: Reservation): CostMeter {
    this.reservations.add(reservation);
    let hasCost = false;
    const markCostUnknown = () => {
      this.unknownCostSubject ??= reservation.subject;
    };
    const addCost = (usd: number | null) => {
      if (usd === null) return markCostUnknown();
      hasCost = true;
      this.responseCount += 1;
      reservation.spentUsd += usd;
      this.spentUsd = sumCosts([this.spentUsd, usd]) ?? 0;
    };
    return {
      assertCanSend: () => {
        if (this.spentUsd >= this.limit.usd + MAX_OVERRUN_USD) throw createLimitReachedError(this.limit);
      },
      addResponse: (model, usage) => addCost(computeCost(model, usage, this.prices)),
      addLostRequest: (model, partialUsage) => {
        if (partialUsage) addCost(computeCost(model, partialUsage, this.prices));
        else if (this.responseCount > 0 && getModelPrice(model, this.prices))
          addCost(this.spentUsd / this.responseCount);
      },
      markCostUnknown,
      release: () => {
        this.reservations.delete(reservation);
        if (hasCost) {
          const key = getCaseKey(reservation);
          this.maxCostByCase.set(key, Math.max(this.maxCostByCase.get(key) ?? 0, reservation.spentUsd));
          this.maxRunCost = Math.max(this.maxRunCost ?? 0, reservation.spentUsd);
        }
        this.drainQueue();
      },
    };
  }
}

function getCaseKey({ subject, model }: MeteredRun): string {
  return `${model} ${subject}`;
}
