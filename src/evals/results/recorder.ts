import { groupBy } from "../../base/groups.js";
import type { CaseResult } from "../../lockfile/schema.js";
import { getConfigurationKey } from "../../lockfile/test-outcomes.js";
import { TestOutcomeStore } from "../../release/gate/outcome-store.js";
import { hasGate } from "../../release/gate/policy.js";
import type { Session } from "../../targets/session.js";
import type { Suite } from "../cases/suite.js";
import type { RunOptions } from "../options.js";
import type { Plan, RunRequest } from "../planning/plan.js";
import { createCaseResult } from "./case-result.js";
import {
  affectsGate,
  findInexactContent,
  getConfiguration,
  getTestedHashes,
  isDefaultConfiguration,
} from "./configuration.js";
import { type NewResult, recordInLockfile } from "./lockfile-record.js";
import { findLatestResult, summarizePasses } from "./lookup.js";
import { getVariantKey, type RunIdentity, type TestResult } from "./result.js";
import { getRequiredRunCount } from "./retries.js";

export interface GateOutcome {
  /** Whether any environment requires tests. */
  required: boolean;
  /** Skills for which this run added a pass, and whose tested bundle now has a pass for every case. */
  passed: string[];
  /** Skills whose tested bundle now has a recorded failure. */
  failed: string[];
  lockfileChanged: boolean;
}

/** One case, on one side of a comparison, in one cell of the matrix. */
interface Variant {
  suite: Suite;
  run: RunRequest;
  trials: TestResult[];
}

type RecorderOptions = Pick<RunOptions, "prompt" | "changed" | "set" | "together" | "onEvent">;

/** Stores the outcomes of a test run. It stores no errors, and no passes that were replayed or regraded. */
export class OutcomeRecorder {
  private readonly session: Session;
  private readonly options: RecorderOptions;
  private readonly variants = new Map<string, Variant>();
  private readonly newResults = new Map<Variant, NewResult>();
  private readonly warnings = new Set<string>();
  private store: TestOutcomeStore;

  constructor(session: Session, { runs, tested }: Plan, options: RecorderOptions) {
    this.session = session;
    this.options = options;
    this.store = new TestOutcomeStore(session, { lenient: true });
    // An ad hoc `--prompt` belongs to no suite.
    const suites = new Map(options.prompt ? [] : tested.map(({ suite }) => [suite.skill.name, suite]));
    for (const run of runs) {
      const suite = suites.get(run.identity.skill);
      if (suite && run.content) this.variants.set(getVariantKey(run.identity), { suite, run, trials: [] });
    }
  }

  /** Changes a model refusal from `error` to `failed` if this bundle previously passed the case, since it is then a regression. */
  reviseRefusal(result: TestResult): TestResult {
    const variant = this.getVariant(result);
    if (!variant || result.status !== "error" || result.reason?.code !== "refusal" || isReused(result)) return result;
    const hasPassed = findLatestResult(this.store, variant.suite, variant.run)?.status === "passed";
    return hasPassed ? { ...result, status: "failed" } : result;
  }

  /** Stores a failure immediately, so that an earlier pass cannot remain the latest result if the process is killed. */
  addTrial(result: TestResult, isCaseFailed: boolean): void {
    const variant = this.getVariant(result);
    variant?.trials.push(result);
    if (variant && isCaseFailed && !findInexactContent(variant.run)) this.addResult(variant, "failed");
  }

  /** Stores the passes and updates the lockfile. `results` must already have `tolerated` set. */
  async finish(results: readonly TestResult[]): Promise<GateOutcome> {
    const { session, options } = this;
    const required = hasGate(session.project);
    // Reload, because another process may have stored a failure during the run.
    this.store = new TestOutcomeStore(session, { lenient: true });
    const failedKeys = new Set([...this.newResults.keys()].map(getOutcomeKey));
    for (const [key, trials] of groupBy(results, getVariantKey)) {
      const variant = this.variants.get(key);
      const hasPassed = trials.every((trial) => (trial.status === "passed" || trial.tolerated) && !isReused(trial));
      // Both sides of a comparison may be the same bundle, so `failedKeys` stops a pass on one side from replacing a failure on the other.
      if (!variant || !hasPassed || failedKeys.has(getOutcomeKey(variant)) || !this.isPassValid(variant)) continue;
      this.addResult(variant, "passed", required ? await variant.run.content?.findIdenticalVersion?.() : undefined);
    }
    const gateResults = [...this.newResults].filter(([{ run }, { result }]) => affectsGate(result, run.case));
    const candidateResults = gateResults.flatMap(([{ run }, newResult]) => (run.identity.baseline ? [] : newResult));
    const listResultPerSkill = (status: CaseResult["status"]) =>
      [...groupBy(candidateResults, ({ hashes }) => hashes.skill).values()].flatMap(
        (skillResults) => skillResults.find(({ result }) => result.status === status) ?? [],
      );
    const fullyPassed = listResultPerSkill("passed").filter(({ hashes, suite }) =>
      summarizePasses(this.store.find(hashes), suite),
    );
    const resultsToRecord = gateResults.map(([, newResult]) => newResult);
    return {
      required,
      passed: fullyPassed.map(({ hashes }) => hashes.skill),
      failed: listResultPerSkill("failed").map(({ hashes }) => hashes.skill),
      lockfileChanged: await recordInLockfile(
        session,
        this.store,
        resultsToRecord,
        required || Boolean(options.changed),
      ),
    };
  }

  private getVariant(identity: RunIdentity): Variant | undefined {
    return this.variants.get(getVariantKey(identity));
  }

  /** `versionId` is set if an existing version has the same content as the tested bundle, but no recorded checksum to match it by. */
  private addResult(variant: Variant, status: CaseResult["status"], versionId?: string): void {
    const { suite, run, trials } = variant;
    if (!run.content) return;
    const { set, together } = this.options;
    const hashes = { ...getTestedHashes(suite.skill.name, run.content), ...(versionId && { versionId }) };
    const caseResult = createCaseResult(run, trials, status, this.session.target);
    const isSetRun =
      set !== undefined && together && run.case.kind === "prompt" && !isDefaultConfiguration(caseResult, run.case);
    const replacesFailure = findLatestResult(this.store, suite, run)?.status === "failed";
    const result = this.store.add(hashes, { ...caseResult, ...(isSetRun && { set }) });
    this.newResults.set(variant, { suite, hashes, result, replacesFailure });
  }

  /** Returns false, with a warning, if the variant has too few trials or ran on inexact content. */
  private isPassValid({ suite, run, trials }: Variant): boolean {
    const inexactContent = findInexactContent(run);
    const requiredRuns = getRequiredRunCount(this.store, suite, run);
    if (!inexactContent && trials.length >= requiredRuns) return true;
    const reason = inexactContent
      ? `the exact bytes of ${inexactContent.label} were not found`
      : `"${run.case.name}" needs ${requiredRuns} runs, and had ${trials.length}`;
    const message = `this run of ${suite.skill.name} does not count as a pass: ${reason}`;
    if (!run.identity.baseline && !this.warnings.has(message)) this.options.onEvent?.({ type: "warning", message });
    this.warnings.add(message);
    return false;
  }
}

function isReused({ replayed, reused }: TestResult): boolean {
  return replayed || reused !== null;
}

function getOutcomeKey({ run }: Variant): string {
  const { checksum, versionId } = run.content ?? {};
  return JSON.stringify([run.identity.skill, checksum ?? versionId, getConfigurationKey(getConfiguration(run))]);
}
