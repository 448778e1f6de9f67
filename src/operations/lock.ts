import { SkillkitError } from "../base/error.js";
import { toDisplayPath } from "../base/paths.js";
import type { Renumbering } from "../lockfile/merge.js";
import type { MergeSide } from "../lockfile/merge-pins.js";
import { resolveConflict } from "../lockfile/resolve-conflict.js";
import { Session } from "../targets/session.js";
import { getLockfileTargetName, getTargetByName, listCommittedLockfiles } from "../targets/target.js";
import type { CallerContext, DryRunOption } from "./context.js";
import { type Delivery, type DeliveryScope, deliverPins } from "./deliver.js";
import { runOperation } from "./operation-context.js";
import type { Result } from "./result.js";

export interface LockOptions extends DryRunOption {
  action: "merge";
  /** The side that wins conflicts that cannot be merged. If omitted, such a conflict is an error. */
  prefer?: MergeSide;
}

interface MergedFile {
  file: string;
  renumbered: Renumbering[];
  /** The conflicts that `prefer` resolved. */
  decided: string[];
}

export type LockResult = Result<Delivery & { dryRun: boolean; merged: MergedFile[] }>;

export function mergeLockfiles(
  context: CallerContext,
  { action, prefer, dryRun = false }: LockOptions,
): Promise<LockResult> {
  return runOperation(context, async (operation) => {
    if (action !== "merge") throw new SkillkitError("usage", `unknown action "${action}"`, { help: "use merge" });
    const files = listCommittedLockfiles(operation.project);
    if (files.length === 0) {
      throw new SkillkitError("no-lockfile", "this project has no lockfile", { help: "run this inside the project" });
    }
    const mergedFiles: MergedFile[] = [];
    const scopes: DeliveryScope[] = [];
    Object.assign(operation.partialResult, { dryRun, merged: mergedFiles });
    for (const file of files) {
      const result = await resolveConflict(operation.project, file, { prefer, dryRun });
      if (result)
        mergedFiles.push({
          file: toDisplayPath(file, operation.cwd),
          renumbered: result.renumbered,
          decided: result.conflicts,
        });
      const target = getLockfileTargetName(file);
      if (target !== "anthropic" && !Object.hasOwn(operation.project.config.targets ?? {}, target)) continue;
      const { signal, fetch } = context;
      const session = new Session(operation.project, getTargetByName(operation.project, target), { signal, fetch });
      scopes.push({ session, lockfile: result?.lockfile });
    }
    try {
      // Git can merge the lockfile cleanly and still leave a conflict in a generated file.
      return { dryRun, merged: mergedFiles, ...(await deliverPins(operation, scopes, { dryRun })) };
    } finally {
      for (const { session } of scopes) await session.close();
    }
  });
}
