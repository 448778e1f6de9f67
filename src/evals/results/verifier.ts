import { createInterruptedError, ignoreSkillkitError, SkillkitError } from "../../base/error.js";
import { suggestCommand } from "../../base/hint.js";
import { toSkillkitError } from "../../base/system-error.js";
import type { RecordedOutcomes } from "../../lockfile/test-outcomes.js";
import { createSkillDirectoryFinder } from "../../project/duplicate-names.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { Drafts } from "../../release/drafts.js";
import type { SkillHashes } from "../../release/gate/outcome.js";
import type { TestOutcomeStore } from "../../release/gate/outcome-store.js";
import type { CaseVerdict, VerificationRequest, VerifiedSkill, Verifier } from "../../release/gate/verification.js";
import type { Session } from "../../targets/session.js";
import type { Case } from "../cases/case.js";
import { loadSuite, type Suite } from "../cases/suite.js";
import type { RunRequest } from "../planning/plan.js";
import { ContentResolver, loadMissingChecksums, type SkillContent } from "../planning/skill-content.js";
import { getTestedHashes } from "./configuration.js";
import { findLatestResult, selectRecordedOutcomes } from "./lookup.js";
import { PlannedEnvironment } from "./planned-environment.js";
import { findCurrentFailure, findSetFailures, listOtherFailures } from "./related-failures.js";
import { ScriptVerifier } from "./script-verifier.js";

export interface VerifierOptions {
  /** Explicitly selected skills, which project discovery might not find. */
  selected: readonly SkillDirectory[];
  store: TestOutcomeStore;
  /** Whether the case files in `directory` that failed to load were certainly written for skillkit. Other tools also use the name `evals.json`. */
  hasInvalidCases(directory: SkillDirectory): Promise<boolean>;
}

/** A skill, with one run of each case that the release affects. */
interface SkillToVerify {
  skill: string;
  content: SkillContent;
  suite?: Suite;
  loadError?: SkillkitError;
  runs: RunRequest[];
}

/** Finds the result of each case that a release affects, and runs the script cases that have none. */
export class CaseVerifier implements Verifier {
  private readonly session: Session;
  private readonly options: VerifierOptions;
  private readonly store: TestOutcomeStore;
  private readonly contents: ContentResolver;
  private readonly scripts: ScriptVerifier;
  private readonly findDirectory: (skill: string) => SkillDirectory | undefined;
  private readonly suites = new Map<string, Suite | SkillkitError | undefined>();

  constructor(session: Session, options: VerifierOptions) {
    this.session = session;
    this.options = options;
    this.store = options.store;
    this.contents = new ContentResolver(session, new Drafts(session), options.selected);
    this.scripts = new ScriptVerifier(session, this.store);
    this.findDirectory = createSkillDirectoryFinder(session.project, options.selected);
  }

  async verify(request: VerificationRequest): Promise<VerifiedSkill[]> {
    const environment = new PlannedEnvironment(this.contents, request);
    const movingSkills = request.candidates.map(({ skill }) => skill);
    const skillsToVerify: SkillToVerify[] = [];
    for (const skill of new Set([...movingSkills, ...request.lockfile.skills.keys()])) {
      const content = environment.getContent(skill);
      const skillToVerify =
        content && request.shouldVerify(skill) && (await this.planVerification(skill, content, environment));
      if (skillToVerify) skillsToVerify.push(skillToVerify);
    }
    await loadMissingChecksums(skillsToVerify.flatMap(({ runs }) => runs.flatMap(({ mounted }) => mounted)));
    await this.scripts.run(
      skillsToVerify.flatMap(({ suite, runs }) =>
        runs.filter((run) => run.case.kind === "script" && suite && !findLatestResult(this.store, suite, run)),
      ),
    );
    if (this.session.options.signal?.aborted) throw createInterruptedError();

    const setFailures = await findSetFailures(this.session.project, this.store, environment, (skill) =>
      this.findSuite(skill),
    );
    const verifiedSkills: VerifiedSkill[] = [];
    for (const skillToVerify of skillsToVerify)
      verifiedSkills.push(
        await this.buildVerifiedSkill(skillToVerify, request, environment, setFailures.get(skillToVerify.skill)),
      );
    return verifiedSkills;
  }

  collectOutcomes(hashes: SkillHashes): RecordedOutcomes {
    const outcomes = this.store.find(hashes);
    const isEmpty = outcomes.results.size + outcomes.passes.length + outcomes.failures.length === 0;
    const suite = isEmpty ? undefined : this.findSuite(hashes.skill);
    return suite ? selectRecordedOutcomes(outcomes, suite) : {};
  }

  /** Returns the name of the first case that has a recorded failure, for its current definition, on the version of `skill` that `request` would pin. Runs no cases. */
  async findFailedCase(skill: string, request: Omit<VerificationRequest, "shouldVerify">): Promise<string | undefined> {
    const environment = new PlannedEnvironment(this.contents, request);
    const content = environment.getContent(skill);
    const suite = this.findSuite(skill);
    if (!content || !suite) return undefined;
    for (const testCase of suite.cases) {
      // If a companion cannot be resolved, the case has no result.
      const run = await environment.planRun(testCase, content).catch(ignoreSkillkitError);
      if (run && findLatestResult(this.store, suite, run)?.status === "failed") return testCase.name;
    }
    return undefined;
  }

  /** Returns the skills pinned in `request.env` that have a case which mounts `companion` at that environment's pin. */
  listDependents(companion: string, request: Omit<VerificationRequest, "shouldVerify">): string[] {
    const environment = new PlannedEnvironment(this.contents, request);
    const mountsSkill = (testCase: Case) => environment.listPinnedCompanions(testCase).includes(companion);
    return [...request.lockfile.skills.keys()].filter(
      (skill) => skill !== companion && environment.getContent(skill) && this.findSuite(skill)?.cases.some(mountsSkill),
    );
  }

  /** Returns undefined if neither the pin of `skill` nor the pin of any of its companions moves. */
  private async planVerification(
    skill: string,
    content: SkillContent,
    environment: PlannedEnvironment,
  ): Promise<SkillToVerify | undefined> {
    const isMoving = environment.isMoving(skill);
    const suite = this.loadSuite(skill);
    if (suite instanceof SkillkitError) {
      const directory = suite.code === "cases-invalid" ? this.findDirectory(skill) : undefined;
      const isInvalid = !directory || (await this.options.hasInvalidCases(directory));
      if (isMoving && isInvalid) throw suite;
      return isMoving || isInvalid ? { skill, content, loadError: suite, runs: [] } : undefined;
    }
    const cases = (suite?.cases ?? []).filter(
      (testCase) => isMoving || environment.listPinnedCompanions(testCase).some((name) => environment.isMoving(name)),
    );
    if (!isMoving && cases.length === 0) return undefined;
    const runs = await Promise.all(cases.map((testCase) => environment.planRun(testCase, content)));
    return { skill, content, suite, runs };
  }

  private async buildVerifiedSkill(
    { skill, content, suite, loadError, runs }: SkillToVerify,
    { env, candidates }: VerificationRequest,
    environment: PlannedEnvironment,
    setFailure: CaseVerdict | undefined,
  ): Promise<VerifiedSkill> {
    const cases: CaseVerdict[] = [];
    const pythonVersions = new Set<string>();
    for (const run of runs) {
      const { name, kind } = run.case;
      const latest = suite && findLatestResult(this.store, suite, run);
      const result = latest ?? (kind === "prompt" ? await findCurrentFailure(this.store, environment, run) : undefined);
      const reason = this.scripts.getReason(run);
      const failedAt = result?.status === "failed" && reason === undefined ? result.at : undefined;
      cases.push({ name, kind, status: result?.status ?? "unverified", failedAt, reason });
      if (result?.sandbox?.python) pythonVersions.add(result.sandbox.python);
    }
    const companions = [...new Set(runs.flatMap((run) => environment.listPinnedCompanions(run.case)))];
    const isMoving = environment.isMoving(skill);
    const candidate = isMoving ? candidates.find((other) => other.skill === skill) : undefined;
    const hashes = getTestedHashes(skill, content);
    const otherFailures = isMoving ? listOtherFailures(this.store.find(hashes), cases) : [];
    // Without a skill directory, nothing shows that a failed case has since been edited or removed. `otherFailures` therefore become failed cases instead of warnings.
    if (!suite && !loadError) cases.push(...otherFailures.splice(0));
    const isFullyVerified = cases.length > 0 && cases.every(({ status }) => status === "passed");
    const failureWarnings = (isFullyVerified ? [] : otherFailures.slice(0, 1)).map(
      ({ name }) => `this version of ${skill} failed "${name}" before that case changed, or in another configuration`,
    );
    return {
      verification: {
        skill,
        ...(!isMoving && !loadError && { affectedBy: companions.filter((name) => environment.isMoving(name)) }),
        cases: setFailure ? [...cases, setFailure] : cases,
        ...(loadError && { loadError: loadError.message }),
      },
      hashes,
      testCommand:
        candidate && "testCommand" in candidate
          ? candidate.testCommand
          : suggestCommand("test", skill, "--version", isMoving ? content.label : env),
      unpinnedCompanions: companions.filter((name) => !environment.getContent(name)),
      warnings: [...(suite?.warnings ?? []), ...failureWarnings],
      pythonVersions: [...pythonVersions],
      hasPassingVariant: hashes.versionId !== undefined && this.store.hasPassingVariant(hashes),
    };
  }

  private findSuite(skill: string): Suite | undefined {
    const suite = this.loadSuite(skill);
    return suite instanceof SkillkitError ? undefined : suite;
  }

  /** Returns undefined if `skill` has no directory. */
  private loadSuite(skill: string): Suite | SkillkitError | undefined {
    if (this.suites.has(skill)) return this.suites.get(skill);
    const { project } = this.session;
    try {
      const directory = this.findDirectory(skill);
      this.suites.set(skill, directory && loadSuite(project, directory));
    } catch (error) {
      this.suites.set(skill, toSkillkitError(error, project.cwd));
    }
    return this.suites.get(skill);
  }
}
