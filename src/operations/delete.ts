import { formatCount } from "../base/format.js";
import { type DeletedSkill, deleteSkill } from "../release/cleanup/delete.js";
import type { FetchOption } from "../release/cleanup/references.js";
import type { CallerContext, DryRunOption, EnvOption, TargetOption, YesOption } from "./context.js";
import { type Delivery, deliverPins } from "./deliver.js";
import { runOnTarget } from "./on-target.js";
import type { TargetResult } from "./result.js";

export interface DeleteOptions extends TargetOption, EnvOption, DryRunOption, YesOption, FetchOption {
  /** A name or a path. */
  skill: string;
  /** Only remove the skill from the lockfile. */
  forget?: boolean;
}

export type DeleteResult = TargetResult<DeletedSkill & Delivery & { dryRun: boolean }>;

export function deleteTrackedSkill(context: CallerContext, options: DeleteOptions): Promise<DeleteResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { skill, forget, fetch, dryRun = false } = options;
    const confirm = (plan: DeletedSkill) =>
      operation.confirm(`Delete ${describeDeletion(plan, session.target.name)}?`, options.yes);
    const deletedSkill = await deleteSkill(session, skill, { forget, fetch, dryRun, confirm });
    return { dryRun, ...deletedSkill, ...(await deliverPins(operation, [{ session }], { dryRun })) };
  });
}

export function describeDeletion({ skill, skillId, versions }: DeletedSkill, target: string): string {
  return `${skill} ${skillId ? `(${skillId}) ` : ""}${versions > 0 ? `and its ${formatCount(versions, "version")} from ${target}` : "from the lockfile"}`;
}
