import pLimit from "p-limit";
import { toSkillkitError } from "../../base/system-error.js";
import { type CostBudget, createCostBudget } from "../../evals/cost/budget.js";
import type { TestEvent } from "../../evals/options.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import type { Drafts } from "../../release/drafts.js";
import type { Session } from "../../targets/session.js";
import { toSkillRef, type WatchListener } from "./events.js";

export type CaseKinds = "scripts" | "all";

export interface WatchTesterOptions extends WatchListener {
  /** In US dollars, for all runs until `close`. */
  maxCost?: number;
  /** Called once for each distinct warning. */
  onWarning?(message: string): void;
}

const CONCURRENCY = 2;

/** Runs a skill's cases. A newer run of the same skill, or a newer save, cancels the run in progress. */
export class WatchTester {
  private readonly drafts: Drafts;
  private readonly listener: WatchTesterOptions;
  private readonly reportedWarnings = new Set<string>();
  private budget: CostBudget | undefined;
  private readonly limit = pLimit(CONCURRENCY);
  private readonly runsByDir = new Map<string, { controller: AbortController; done: Promise<void> }>();

  constructor(drafts: Drafts, listener: WatchTesterOptions) {
    this.drafts = drafts;
    this.listener = listener;
  }

  start(session: Session, directory: SkillDirectory, kinds: CaseKinds): Promise<void> {
    const previousRun = this.runsByDir.get(directory.dir);
    previousRun?.controller.abort();
    const controller = new AbortController();
    const done = Promise.resolve(previousRun?.done)
      .then(() => this.limit(() => this.runCases(session, directory, kinds, controller.signal)))
      .finally(() => {
        if (this.runsByDir.get(directory.dir)?.controller === controller) this.runsByDir.delete(directory.dir);
      });
    this.runsByDir.set(directory.dir, { controller, done });
    return done;
  }

  cancel(dir: string): void {
    this.runsByDir.get(dir)?.controller.abort();
  }

  /** Resolves when cancelled runs have cleaned up. */
  async close(): Promise<void> {
    for (const dir of this.runsByDir.keys()) this.cancel(dir);
    await Promise.all(Array.from(this.runsByDir.values(), ({ done }) => done));
  }

  private readonly onTestEvent = (event: TestEvent) => {
    if (event.type !== "warning" || this.reportedWarnings.has(event.message)) return;
    this.reportedWarnings.add(event.message);
    this.listener.onWarning?.(event.message);
  };

  private async runCases(
    session: Session,
    directory: SkillDirectory,
    kinds: CaseKinds,
    signal: AbortSignal,
  ): Promise<void> {
    if (signal.aborted) return;
    const skillRef = toSkillRef(directory);
    this.listener.onActivity?.({ ...skillRef, phase: kinds === "all" ? "prompting" : "testing" });
    try {
      const { runTests } = await import("../../evals/run-tests.js");
      const { maxCost } = this.listener;
      this.budget ??= createCostBudget(session.project, { maxCost });
      this.budget.updateSettings(session.project, { maxCost });
      const { drafts, budget, onTestEvent: onEvent } = this;
      const options = { scriptsOnly: kinds === "scripts", drafts, signal, maxCost, budget, onEvent };
      const report = await runTests(session, [directory], options);
      if (signal.aborted) return;
      this.listener.onReport?.(directory.dir, report);
      this.listener.onEvent({ event: "tested", ...skillRef, results: report.results });
      const stopReason = report.results.some(({ reason }) => reason?.code === "max-cost") && budget.getStopReason();
      if (stopReason) throw stopReason;
    } catch (cause) {
      const error = toSkillkitError(cause, session.project.cwd);
      if (!signal.aborted) this.listener.onEvent({ event: "error", ...skillRef, step: "test", error, retrying: false });
    }
  }
}
