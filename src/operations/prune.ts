import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import type { Deletion } from "../release/cleanup/deletion.js";
import { pruneVersions, type StaleVersion } from "../release/cleanup/prune.js";
import { pruneDrafts, type StaleDraft } from "../release/cleanup/prune-drafts.js";
import type { FetchOption } from "../release/cleanup/references.js";
import type { CallerContext, DryRunOption, EnvOption, SkillsOption, TargetOption, YesOption } from "./context.js";
import { runOnTarget } from "./on-target.js";
import { findFirstError } from "./operation-context.js";
import type { Reported, TargetResult } from "./result.js";

export type Prunable = StaleVersion | StaleDraft;

export interface PruneOptions extends SkillsOption, TargetOption, EnvOption, DryRunOption, YesOption, FetchOption {
  /** The minimum age to delete, such as `12h`, `30d` or `8w`. Default: `30d`. */
  olderThan?: string;
  /** Delete drafts instead of versions. */
  drafts?: boolean;
  /** Called with the items to delete, before confirmation. */
  onPlan?(items: Prunable[]): void;
}

export type PruneResult = TargetResult<{
  dryRun: boolean;
  results: (Reported<Deletion<StaleVersion>> | Reported<Deletion<StaleDraft>>)[];
}>;

export const DEFAULT_AGE = "30d";

const UNIT_MS: Record<string, number> = { h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function pruneTarget(context: CallerContext, options: PruneOptions): Promise<PruneResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { skills = [], olderThan = DEFAULT_AGE, drafts, dryRun = false } = options;
    const confirm = (items: Prunable[]) => {
      options.onPlan?.(items);
      return operation.confirm(
        `Delete ${formatCount(items.length, drafts ? "draft" : "version")} from ${session.target.name}?`,
        options.yes,
      );
    };
    const request = { dryRun, confirm, fetch: options.fetch, olderThanMs: parseAge(olderThan) };
    const results = await (drafts ? pruneDrafts : pruneVersions)(session, skills, request);
    const reportedResults = results.map((item) => ({
      ...item,
      error: item.error && operation.reportError(item.error),
    }));
    return { dryRun, results: reportedResults, error: findFirstError(results) };
  });
}

function parseAge(age: string): number {
  const unitMs = /^\d+[a-z]$/.test(age) ? UNIT_MS[age.slice(-1)] : undefined;
  if (unitMs !== undefined) return Number.parseInt(age, 10) * unitMs;
  throw new SkillkitError(
    "usage",
    `--older-than must be in hours, days or weeks, such as 12h, 30d or 8w, received "${age}"`,
    {
      help: "see `skillkit prune --help`",
    },
  );
}
