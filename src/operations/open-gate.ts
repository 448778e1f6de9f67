import { formatList } from "../base/format.js";
import { groupBy } from "../base/groups.js";
import { memoize } from "../base/memoize.js";
import type { CaseVerifier } from "../evals/results/verifier.js";
import { findVersion } from "../lockfile/entry.js";
import type { Lockfile } from "../lockfile/schema.js";
import { discoverProjectSkills } from "../project/discover.js";
import { createSkillDirectoryFinder } from "../project/duplicate-names.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { Gate } from "../release/gate/gate.js";
import { getVersionHashes } from "../release/gate/outcome.js";
import { TestOutcomeStore } from "../release/gate/outcome-store.js";
import type { FailedCaseFinder, SkillVerification } from "../release/gate/verification.js";
import type { Session } from "../targets/session.js";
import { createCaseChecker } from "./case-check.js";
import type { DryRunOption, VerifyOption } from "./context.js";
import type { OperationContext } from "./operation-context.js";

/** The field that `openGate` adds to an operation's result. */
export interface VerificationField {
  /** Each skill that the release affects. Absent if no pin would move, and under `verify: false`. */
  verification?: SkillVerification[];
}

/** Creates the gate, which reads the cases in the skill directories. `selectedSkills` may include skills that discovery would not find. */
export function openGate(
  operation: OperationContext,
  session: Session,
  { verify = true, dryRun }: VerifyOption & DryRunOption,
  selectedSkills: readonly SkillDirectory[] = [],
): Gate {
  const { project } = operation;
  const getDirectories = memoize(() =>
    groupBy(selectedSkills.length > 0 ? selectedSkills : discoverProjectSkills(project).skills, ({ name }) => name),
  );
  const allVerifications: SkillVerification[] = [];
  return new Gate(project, {
    loadVerifier: memoize(() => createVerifier(session, new TestOutcomeStore(session, { dryRun }), selectedSkills)),
    verify,
    findDirectory: createSkillDirectoryFinder(project, selectedSkills),
    listDirectories: (skill) => getDirectories().get(skill) ?? [],
    warn: (message) => operation.warn(message),
    onVerified(verifications) {
      allVerifications.push(...verifications);
      operation.partialResult.verification = allVerifications;
      operation.context.onVerified?.(verifications);
    },
  });
}

/**
 * Returns a function that finds the case that a version in `lockfile` last failed. The result is only displayed, so unreadable
 * outcomes are skipped instead of throwing. A case's companions are resolved to their pins in `env`.
 */
export function createFailedCaseFinder(session: Session, lockfile: Lockfile, env: string): FailedCaseFinder {
  const store = new TestOutcomeStore(session, { lenient: true, lockfile });
  const loadVerifier = memoize(() => createVerifier(session, store, []));
  return async (skill, versionId) => {
    const entry = lockfile.skills.get(skill);
    const version = findVersion(entry, versionId);
    if (!entry || !version || !store.hasFailure(getVersionHashes(skill, entry.versions, version))) return undefined;
    return (await loadVerifier()).findFailedCase(skill, { env, lockfile, candidates: [{ skill, entry, version }] });
  };
}

/** Warns if `env` pins skills whose cases mount `skill`. This is not an error, because `unpin` is never rejected. */
export async function warnAboutDependents(
  operation: OperationContext,
  session: Session,
  env: string,
  skill: string,
): Promise<void> {
  const verifier = await createVerifier(session, new TestOutcomeStore(session, { lenient: true }), []);
  const dependents = verifier.listDependents(skill, { env, lockfile: session.readLockfile(), candidates: [] });
  if (dependents.length > 0) operation.warn(`${env} still pins ${formatList(dependents)}, whose cases mount ${skill}`);
}

/** Imports the verifier lazily, because a command that moves no pin does not need its case parser. */
async function createVerifier(
  session: Session,
  store: TestOutcomeStore,
  selectedSkills: readonly SkillDirectory[],
): Promise<CaseVerifier> {
  const { CaseVerifier } = await import("../evals/results/verifier.js");
  const hasInvalidCases = async (directory: SkillDirectory) =>
    (await createCaseChecker(session.project, [directory]))?.(directory) !== undefined;
  return new CaseVerifier(session, { selected: selectedSkills, store, hasInvalidCases });
}
