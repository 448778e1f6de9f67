import { createInterruptedError, SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { hint, suggestCommand } from "../base/hint.js";
import { toDisplayPath } from "../base/paths.js";
import { toVersionRef, type VersionRef } from "../lockfile/entry.js";
import { applyPull } from "../release/adopt/apply-pull.js";
import { planPull } from "../release/adopt/pull.js";
import { getChangeKind } from "../skill/bundle/compare.js";
import type { CallerContext, DryRunOption, EnvOption, TargetOption } from "./context.js";
import { runOnTarget } from "./on-target.js";
import type { TargetResult } from "./result.js";

export interface PullOptions extends TargetOption, EnvOption, DryRunOption {
  /** A name or a path. */
  skill: string;
  /** A version such as `v3`, a version id, an environment, or `latest`. Default: `latest`. */
  version?: string;
  /** The destination directory. Default: the skill's directory. */
  to?: string;
  /** Overwrite unpublished changes. */
  force?: boolean;
}

export type PullResult = TargetResult<{
  dryRun: boolean;
  skill: string;
  version: VersionRef;
  path: string;
  files: { path: string; change: "added" | "removed" | "modified" }[];
  /** The local files whose current content is not stored on the target. */
  atRisk: string[];
  /** The version's files that are in a directory such as `.git` or `node_modules`. They are never written. */
  skipped: string[];
}>;

const MAX_LISTED_FILES = 10;

export function pullSkill(context: CallerContext, options: PullOptions): Promise<PullResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { version: ref = "latest", dryRun = false } = options;
    const plan = await planPull(session, options.skill, ref, options.to);
    const { version, atRisk, skipped } = plan;
    const fields = {
      dryRun,
      skill: version.name,
      version: toVersionRef(version),
      path: toDisplayPath(plan.dir, operation.cwd),
      files: plan.changes.map((change) => ({ path: change.path, change: getChangeKind(change) })),
      atRisk,
      skipped,
    };
    Object.assign(operation.partialResult, fields);

    if (atRisk.length > 0 && !options.force) {
      const fileList = `${atRisk.slice(0, MAX_LISTED_FILES).join(", ")}${atRisk.length > MAX_LISTED_FILES ? ", …" : ""}`;
      const message = `${fields.path} has unpublished content in ${fileList}`;
      const help = hint`${suggestCommand("diff", version.name, ref)} shows it; --force overwrites it, and --to writes elsewhere`;
      if (dryRun || !context.confirm) throw new SkillkitError("local-changes", message, { help });
      await operation.confirm(`${message}. Overwrite it?`);
    }
    if (context.signal?.aborted) throw createInterruptedError();
    if (!dryRun) applyPull(session.project, plan);
    if (skipped.length > 0)
      operation.warn(`left out ${formatCount(skipped.length, "file")} in tool directories, such as ${skipped[0]}`);
    return fields;
  });
}
