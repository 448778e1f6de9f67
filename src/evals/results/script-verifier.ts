import { setMaxListeners } from "node:events";
import { SkillkitError } from "../../base/error.js";
import { truncateText } from "../../base/format.js";
import { getConfigurationKey } from "../../lockfile/test-outcomes.js";
import type { TestOutcomeStore } from "../../release/gate/outcome-store.js";
import type { Session } from "../../targets/session.js";
import type { RunRequest } from "../planning/plan.js";
import { findCrashLine, findStartFailure } from "../trace/crash-line.js";
import { createCaseResult } from "./case-result.js";
import { findInexactContent, getConfiguration, getContentKey, getTestedHashes } from "./configuration.js";
import type { TestResult } from "./result.js";
import { PassRateTracker } from "./statistics/pass-rates.js";

const MAX_REASON_LENGTH = 400;

/** Runs script cases for the gate, each at most once, and stores their results. */
export class ScriptVerifier {
  private readonly session: Session;
  private readonly store: TestOutcomeStore;
  /** Maps the key of each executed run to the reason that it did not pass, or to undefined if it passed. */
  private readonly reasons = new Map<string, string | undefined>();

  constructor(session: Session, store: TestOutcomeStore) {
    this.session = session;
    this.store = store;
  }

  async run(plannedRuns: readonly RunRequest[]): Promise<void> {
    const runs = plannedRuns.filter((run) => !this.reasons.has(getRunKey(run)));
    if (runs.length === 0) return;
    const { session } = this;
    const { executeRuns } = await import("../execute.js");
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, ...(session.options.signal ? [session.options.signal] : [])]);
    setMaxListeners(0, signal);
    const context = { project: session.project, options: { signal }, passRates: new PassRateTracker(runs) };
    const results = await executeRuns(runs, context, () => controller.abort());
    const changedInputResult = results.find(
      ({ reason }) => reason?.code === "skill-changed" || reason?.code === "file-changed",
    );
    for (const [index, result] of results.entries()) if (runs[index]) this.addResult(runs[index], result);
    if (changedInputResult?.reason)
      throw new SkillkitError(
        changedInputResult.reason.code,
        changedInputResult.reason.message,
        changedInputResult.reason,
      );
  }

  /** Returns why `run` did not pass, if this process executed it. */
  getReason(run: RunRequest): string | undefined {
    return this.reasons.get(getRunKey(run));
  }

  private addResult(run: RunRequest, result: TestResult): void {
    const { status } = result;
    const inexactContent = findInexactContent(run);
    const reason = inexactContent
      ? `the case ran on a copy of ${inexactContent.name} ${inexactContent.label} whose line endings or file modes may differ, so its result does not count`
      : describeResult(result);
    this.reasons.set(getRunKey(run), reason);
    if (inexactContent || !run.content || (status !== "passed" && status !== "failed")) return;
    const hashes = getTestedHashes(run.identity.skill, run.content);
    this.store.add(hashes, createCaseResult(run, [result], status, this.session.target));
  }
}

function getRunKey(run: RunRequest): string {
  const content = run.content && getContentKey(run.content);
  return JSON.stringify([run.identity.skill, content, getConfigurationKey(getConfiguration(run))]);
}

/** Formats one line: the first unsuccessful check and the relevant output line, or the run's error message. */
function describeResult({ status, checks, reason, answer }: TestResult): string | undefined {
  if (status === "passed") return undefined;
  const check = checks.find((candidate) => candidate.status === status);
  if (!check || (status !== "failed" && reason)) return reason?.message;
  const outputLine =
    check.kind === "exitCode" &&
    (findCrashLine(answer) ?? findStartFailure(answer) ?? answer.trim().split("\n").at(-1));
  return truncateText(
    `expected: ${check.expected}; got: ${check.actual}${outputLine ? ` (${outputLine})` : ""}`,
    MAX_REASON_LENGTH,
  );
}
