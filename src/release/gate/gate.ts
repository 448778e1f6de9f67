import type { LockfileEditor } from "../../lockfile/editor.js";
import { isPartName } from "../../lockfile/parts.js";
import type { Lockfile } from "../../lockfile/schema.js";
import type { RecordedOutcomes } from "../../lockfile/test-outcomes.js";
import { API_PYTHON, isApiPython } from "../../platform/sandbox-info.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { type PinRequest, planPin } from "../pins/change.js";
import { recordOutcomes, type SkillHashes } from "./outcome.js";
import { checkUndeclaredEnvironment, requiresTests } from "./policy.js";
import { findRejection } from "./rejection.js";
import type { PinCandidate, SkillVerification, VerifiedSkill, Verifier } from "./verification.js";

export interface GateOptions {
  /** Called only if a pin would move or a version is recorded. */
  loadVerifier(): Promise<Verifier>;
  /** If false, verification is skipped, except where `requireTests` applies. */
  verify: boolean;
  findDirectory(skill: string): SkillDirectory | undefined;
  /** Unlike `findDirectory`, does not throw if two directories have the name `skill`. */
  listDirectories(skill: string): SkillDirectory[];
  warn(message: string): void;
  /** Called with the skills that have passed the gate. Each skill is reported once. */
  onVerified(verifications: SkillVerification[]): void;
}

/** `unverified` is true if `--no-verify` skipped the skill's cases. */
type AdmittedRequest = PinRequest & { unverified: boolean };

/**
 * The requests that `Gate.admit` accepted. `applyPins` requires an instance, so that no caller can bypass the gate.
 * Other modules cannot create one: the class is exported only as a type, and its private field rejects object literals.
 */
class AdmittedPins {
  private readonly admittedRequests: readonly AdmittedRequest[];

  constructor(requests: readonly AdmittedRequest[]) {
    this.admittedRequests = requests;
  }

  get requests(): readonly AdmittedRequest[] {
    return this.admittedRequests;
  }
}

export type { AdmittedPins };

/** Decides whether pins may move forward, from the test results of the versions that the environment would then pin. */
export class Gate {
  private readonly project: Project;
  private readonly options: GateOptions;
  // A publish is checked twice, before its uploads and before its pins move, so reports are deduplicated.
  private readonly reportedWarnings = new Set<string>();
  private readonly reportedSkills = new Set<string>();

  constructor(project: Project, options: GateOptions) {
    this.project = project;
    this.options = options;
  }

  /** Throws unless all of `candidates` may be pinned in `env` together. */
  async check(env: string, lockfile: Lockfile, candidates: readonly PinCandidate[]): Promise<VerifiedSkill[]> {
    if (candidates.length === 0) return [];
    const { loadVerifier, verify, listDirectories, onVerified } = this.options;
    const getDirectories = () => candidates.flatMap(({ skill }) => listDirectories(skill));
    this.warn(checkUndeclaredEnvironment(this.project, env, getDirectories));
    const hasRequireTests = Boolean(this.project.config.environments?.[env]?.requireTests);
    if (!verify && !hasRequireTests) return [];
    for (const { skill } of hasRequireTests ? candidates : [])
      if (!this.isRequired(env, skill)) this.warn(`${skill} is exempt from the tests that ${env} requires`);

    const shouldVerify = (skill: string) => verify || this.isRequired(env, skill);
    const skills = await (await loadVerifier()).verify({ env, lockfile, candidates, shouldVerify });
    for (const verified of skills) {
      const isRequired = this.isRequired(env, verified.verification.skill);
      const rejection = findRejection(verified, env, isRequired);
      if (rejection) throw rejection;
      for (const warning of verified.warnings) this.warn(warning);
      if (isRequired) this.warn(describePythonMismatch(verified));
    }
    const unreported = skills
      .map(({ verification }) => verification)
      .filter(({ skill }) => !this.reportedSkills.has(skill));
    for (const { skill } of unreported) this.reportedSkills.add(skill);
    if (unreported.length > 0) onVerified(unreported);
    return skills;
  }

  /**
   * Throws unless every pin that `requests` would move in `env` passes the gate. Records the test results in the
   * lockfile.
   */
  async admit(editor: LockfileEditor, env: string, requests: readonly PinRequest[]): Promise<AdmittedPins> {
    // A part has no cases.
    const skillRequests = new Set(requests.filter(({ skill }) => !isPartName(skill)));
    const movingRequests = [...skillRequests].filter((request) => planPin(request).outcome === "moved");
    for (const { hashes } of await this.check(env, editor.lockfile, movingRequests))
      recordOutcomes(editor, hashes, await this.collectOutcomes(hashes));
    const isUnverified = (request: PinRequest) =>
      skillRequests.has(request) && !this.options.verify && !this.isRequired(env, request.skill);
    return new AdmittedPins(requests.map((request) => ({ ...request, unverified: isUnverified(request) })));
  }

  /** The outcomes to record with a new version in the lockfile, so that other checkouts can read them. */
  async collectOutcomes(hashes: SkillHashes): Promise<RecordedOutcomes> {
    return (await this.options.loadVerifier()).collectOutcomes(hashes);
  }

  private isRequired(env: string, skill: string): boolean {
    return requiresTests(this.project, env, skill, this.options.findDirectory);
  }

  private warn(message: string | undefined): void {
    if (message === undefined || this.reportedWarnings.has(message)) return;
    this.reportedWarnings.add(message);
    this.options.warn(message);
  }
}

function describePythonMismatch({ verification, pythonVersions }: VerifiedSkill): string | undefined {
  const pythonVersion = pythonVersions.find((version) => !isApiPython(version));
  return (
    pythonVersion &&
    `${verification.skill} passed on Python ${pythonVersion}, and the API's container has ${API_PYTHON}`
  );
}
