import { SkillkitError } from "../../base/error.js";
import { formatCount, formatList } from "../../base/format.js";
import { type Hint, hint, suggestCommand } from "../../base/hint.js";
import type { CaseVerdict, VerifiedSkill } from "./verification.js";

/** Returns the error that blocks all pin moves in `env`, or undefined if the skill `verified` passes the gate. */
export function findRejection(verified: VerifiedSkill, env: string, isRequired: boolean): SkillkitError | undefined {
  const { cases } = verified.verification;
  const failed = cases.filter(({ status }) => status === "failed");
  const unverified = cases.filter(({ status }) => status === "unverified");
  if (!isRequired) return failed.length > 0 ? createFailureError(verified, failed, env) : undefined;
  const createRequiredError = (reason: string, help: Hint) =>
    new SkillkitError("tests-required", `${env} requires tests, and ${reason}`, { help });
  if (failed.length > 0)
    return createRequiredError(
      describeFailures(verified, failed),
      getHelp(verified, env, "fix the skill or the case; to see the failure, run"),
    );
  if (unverified.length > 0)
    return createRequiredError(describeUnverified(verified, unverified), getHelp(verified, env, "run"));
  if (cases.length > 0) return undefined;
  const { skill, loadError } = verified.verification;
  const exemption = `exempt it with "requireTests": { "except": ["${skill}"] }`;
  return loadError === undefined
    ? createRequiredError(`${skill} has no cases`, `add evals/cases.yaml to the skill's directory, or ${exemption}`)
    : createRequiredError(`the cases of ${skill} cannot be loaded: ${loadError}`, `correct that file, or ${exemption}`);
}

function createFailureError(verified: VerifiedSkill, failed: CaseVerdict[], env: string): SkillkitError {
  return new SkillkitError("verification-failed", describeFailures(verified, failed), {
    help: hint`no pin was moved; ${getHelp(verified, env, "fix the skill or the case; to see the failure, run")}`,
  });
}

function describeFailures(verified: VerifiedSkill, [firstFailure, ...remainingFailures]: CaseVerdict[]): string {
  const otherFailures = remainingFailures.length > 0 ? ` and ${formatCount(remainingFailures.length, "other")}` : "";
  const date = firstFailure?.failedAt === undefined ? "" : ` on ${firstFailure.failedAt.slice(0, 10)}`;
  const reason = firstFailure?.reason === undefined ? "" : `: ${firstFailure.reason}`;
  return `${describeSubject(verified)} failed the case "${firstFailure?.name}"${otherFailures}${date}${reason}`;
}

function describeUnverified(verified: VerifiedSkill, unverified: CaseVerdict[]): string {
  const names = formatList(unverified.map(({ name }) => `"${name}"`));
  const reason = unverified.find((verdict) => verdict.reason !== undefined)?.reason;
  return `${describeSubject(verified)} has no passing result for ${names}${reason === undefined ? "" : `: ${reason}`}`;
}

function describeSubject({ verification: { skill, affectedBy } }: VerifiedSkill): string {
  return affectedBy
    ? `with this version of ${formatList(affectedBy)}, the pinned ${skill}`
    : `this version of ${skill}`;
}

function getHelp(verified: VerifiedSkill, env: string, instruction: string): Hint {
  const { verification, testCommand, unpinnedCompanions, hasPassingVariant } = verified;
  if (unpinnedCompanions.length > 0) {
    return `its cases mount ${formatList(unpinnedCompanions)}, which ${env} would not pin: release them together`;
  }
  if (!hasPassingVariant || verification.affectedBy) return hint`${instruction} ${testCommand}`;
  const reupload = suggestCommand("publish", verification.skill, "--reupload", "--pin", "--env", env);
  return hint`it passed with different line endings or file modes: ${reupload} ships the directory's exact bytes; or ${instruction} ${testCommand}`;
}
