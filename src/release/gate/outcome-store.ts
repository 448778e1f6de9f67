import { SkillkitError } from "../../base/error.js";
import { groupBy } from "../../base/groups.js";
import { memoize } from "../../base/memoize.js";
import { readLockfile } from "../../lockfile/read.js";
import type { CaseResult, Lockfile, TestFailure, TestPass } from "../../lockfile/schema.js";
import { getTimestamp, selectLatestResults } from "../../lockfile/test-outcomes.js";
import { shipsToApi } from "../../project/ship.js";
import type { Session } from "../../targets/session.js";
import { listCommittedLockfiles } from "../../targets/target.js";
import { appliesToBundle, listOutcomes, type SkillHashes, type TestOutcome } from "./outcome.js";
import { readOutcomeFiles, writeResultFile } from "./outcome-files.js";

/** All recorded outcomes of one bundle. */
export interface BundleOutcomes {
  /** The latest result for each key, newest first, by case digest. */
  results: ReadonlyMap<string, CaseResult[]>;
  passes: TestPass[];
  failures: TestFailure[];
}

interface StoreOptions {
  /** Skip unreadable lockfiles and outcome files. Test runs and reports may set this; the gate must not. */
  lenient?: boolean;
  /** The session's lockfile, if the caller has read it. */
  lockfile?: Lockfile;
  /** Keep new results in memory only. */
  dryRun?: boolean;
}

/**
 * The test outcomes that apply to the session's target, from `.skillkit/` and the lockfiles. Each file is read once.
 */
export class TestOutcomeStore {
  private readonly session: Session;
  private readonly options: StoreOptions;
  private readonly getLockfiles: () => Lockfile[];
  private readonly outcomesByDigest = new Map<string, TestOutcome[]>();
  private readonly outcomesByBundle = new Map<string, BundleOutcomes>();
  private acceptsLocalModel: boolean | undefined;

  constructor(session: Session, options: StoreOptions = {}) {
    const { project, target } = session;
    this.session = session;
    this.options = options;
    this.getLockfiles = memoize(() =>
      (target.isLocal ? [target.lockfile] : listCommittedLockfiles(project)).flatMap((file) =>
        this.tryRead(() => [(file === target.lockfile && options.lockfile) || readLockfile(file, project.cwd)]),
      ),
    );
  }

  find(hashes: SkillHashes): BundleOutcomes {
    const key = JSON.stringify(hashes);
    const cached = this.outcomesByBundle.get(key);
    if (cached) return cached;
    const outcomes = this.listByDigest(hashes).filter((outcome) => appliesToBundle(outcome, hashes));
    const results = selectLatestResults(outcomes.flatMap(({ result }) => result ?? []));
    const bundleOutcomes = {
      results: groupBy(results, ({ digest }) => digest),
      passes: outcomes.flatMap(({ pass }) => pass ?? []),
      failures: outcomes.flatMap(({ failure }) => failure ?? []),
    };
    this.outcomesByBundle.set(key, bundleOutcomes);
    return bundleOutcomes;
  }

  /** Whether any outcome of `hashes` is a failure, in any case or configuration. */
  hasFailure(hashes: SkillHashes): boolean {
    const { results, failures } = this.find(hashes);
    return failures.length > 0 || [...results.values()].flat().some(({ status }) => status === "failed");
  }

  /** Whether a bundle with the same digest, but different line endings or file modes, has passed a case. */
  hasPassingVariant(hashes: SkillHashes): boolean {
    return this.listByDigest(hashes).some(
      (outcome) => (outcome.pass || outcome.result?.status === "passed") && !appliesToBundle(outcome, hashes),
    );
  }

  /** Advances `newResult.at` past every recorded outcome of `hashes`, since another machine's clock may be ahead. */
  add(hashes: SkillHashes, newResult: CaseResult): CaseResult {
    const outcomes = this.listByDigest(hashes);
    const timestamp = outcomes.reduce(
      (latest, { result, pass, failure }) =>
        Math.max(latest, getTimestamp(result ?? pass ?? failure ?? { at: "" }) + 1),
      getTimestamp(newResult),
    );
    const result = { ...newResult, at: new Date(timestamp).toISOString() };
    const { digest, checksum, versionId } = hashes;
    outcomes.push({ digest, checksum, versionId, result });
    this.outcomesByBundle.clear();
    if (!this.options.dryRun) writeResultFile(this.session.project, hashes, result);
    return result;
  }

  private listByDigest(hashes: SkillHashes): TestOutcome[] {
    const { skill, digest } = hashes;
    const key = `${skill} ${digest}`;
    const cached = this.outcomesByDigest.get(key);
    if (cached) return cached;
    const { project, target } = this.session;
    const versions = this.getLockfiles().flatMap(({ skills }) => skills.get(skill)?.versions ?? []);
    const outcomes = [
      ...this.tryRead(() => readOutcomeFiles(project, target.isLocal ? "local" : "real", hashes)),
      ...versions.filter((version) => version.digest === digest).flatMap(listOutcomes),
    ].filter(({ result, pass }) => !(result ?? pass)?.localModel || this.isLocalModelAccepted());
    this.outcomesByDigest.set(key, outcomes);
    return outcomes;
  }

  /** A local model's result does not count for the API's models. */
  private isLocalModelAccepted(): boolean {
    this.acceptsLocalModel ??= this.session.target.isLocal || !shipsToApi(this.session.project);
    return this.acceptsLocalModel;
  }

  private tryRead<Item>(read: () => Item[]): Item[] {
    try {
      return read();
    } catch (error) {
      if (this.options.lenient && error instanceof SkillkitError) return [];
      throw error;
    }
  }
}
