import { SkillkitError } from "../base/error.js";
import { validateEnvironmentName } from "../project/names.js";
import { previewPromotion, promotePins } from "../release/pins/promote.js";
import type { PublishResult } from "../release/publish/publish.js";
import type {
  CallerContext,
  DryRunOption,
  MessageOption,
  SkillsOption,
  TargetOption,
  VerifyOption,
} from "./context.js";
import { finishRelease, type ReleaseFields, splitChanges } from "./finish-release.js";
import { resolveEnvironmentToMove, runOnTarget } from "./on-target.js";
import { openGate } from "./open-gate.js";
import { findFirstError } from "./operation-context.js";
import type { Reported, TargetResult } from "./result.js";

export interface PromoteOptions extends SkillsOption, TargetOption, MessageOption, DryRunOption, VerifyOption {
  /** The source environment. */
  from: string;
  /** The destination environment. */
  to: string;
  /** A git commit. Promotes the pins that `from` had in that commit, instead of its current pins. */
  at?: string;
  /** With `dryRun`: use only the lockfiles, with no API key and no verification. */
  offline?: boolean;
  /** Between targets: called when each skill is uploaded, or found to exist already. */
  onResult?(result: Reported<PublishResult>): void;
}

export type PromoteResult = TargetResult<
  ReleaseFields & {
    /** The uploads. Empty if both environments are on the same target. */
    results: Reported<PublishResult>[];
  }
>;

export function promoteSkills(context: CallerContext, options: PromoteOptions): Promise<PromoteResult> {
  return runOnTarget(context, { target: options.target, env: options.to }, async (operation, session) => {
    const { skills = [], at, message, dryRun = false } = options;
    // `from` and `to` have no defaults, so that omitting one of them cannot move production's pins.
    if (!options.from || !options.to) throw new SkillkitError("usage", "promote requires both `from` and `to`");
    const [from, env] = [
      validateEnvironmentName(options.from),
      resolveEnvironmentToMove(operation, session, options.to),
    ];
    const onResult = (result: PublishResult) => options.onResult?.(operation.reportItem(result));
    const request = { from, env, at, message, dryRun, onResult, gate: openGate(operation, session, options) };
    if (options.offline && !dryRun)
      throw new SkillkitError("usage", "--offline requires --dry-run", { help: "add --dry-run" });
    if (options.offline)
      return { dryRun, results: [], ...splitChanges(await previewPromotion(session, skills, request)) };
    const promotion = await promotePins(session, skills, request);
    const results = promotion.results.map((result) => operation.reportItem(result));
    const error = findFirstError(promotion.results) ?? promotion.error;
    if (error) return { dryRun, ...splitChanges(promotion.pins), results, error };
    return { ...(await finishRelease(operation, session, { changes: promotion.pins, env, dryRun })), results };
  });
}
