import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { type ImportedSkill, importSkills } from "../release/adopt/import.js";
import type { CallerContext, DryRunOption, EnvOption, MessageOption, TargetOption, VerifyOption } from "./context.js";
import { type Delivery, deliverPins } from "./deliver.js";
import { resolveEnvironment, runOnTarget } from "./on-target.js";
import { openGate, type VerificationField } from "./open-gate.js";
import { findFirstError } from "./operation-context.js";
import type { Reported, TargetResult } from "./result.js";

export interface ImportOptions extends TargetOption, EnvOption, MessageOption, DryRunOption, VerifyOption {
  /** Names, paths or ids. Default: the skills in `claude-lock.json`, or else the project's skills. */
  skills?: readonly string[];
  /** Every skill on the target. */
  all?: boolean;
  /** Also pin the live version: the latest, unless `claude-lock.json` names one. An existing pin is kept. */
  pin?: boolean;
}

export type ImportResult = TargetResult<
  VerificationField & Partial<Delivery> & { dryRun: boolean; results: Reported<ImportedSkill>[] }
>;

export function importRemoteSkills(context: CallerContext, options: ImportOptions): Promise<ImportResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { skills = [], all, pin, message, dryRun = false } = options;
    if (all && skills.length > 0) {
      throw new SkillkitError("usage", "--all cannot be combined with skill arguments", {
        help: "pass only one of them",
      });
    }
    const gate = openGate(operation, session, options);
    const env = resolveEnvironment(session, options.env);
    const results = await importSkills(session, skills, {
      env,
      all,
      pin,
      message,
      dryRun,
      gate,
    });
    for (const { skill, unverified } of results.filter((result) => result.unverified > 0)) {
      operation.warn(
        `${skill} has ${formatCount(unverified, "version")} with no digest: this credential is not allowed to download skills`,
      );
    }
    const delivery = pin ? await deliverPins(operation, [{ session, env }], { dryRun }) : undefined;
    const error = findFirstError(results) ?? delivery?.error;
    return { dryRun, results: results.map((result) => operation.reportItem(result)), ...delivery, error };
  });
}
