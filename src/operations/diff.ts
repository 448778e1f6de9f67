import { findMergeBase } from "../base/git.js";
import { isPartName } from "../lockfile/parts.js";
import { DEFAULT_ENVIRONMENT } from "../project/names.js";
import { diffSkill, type SkillDiff } from "../release/inspect/diff.js";
import { diffPart } from "../release/inspect/diff-part.js";
import type { LogEntry } from "../release/inspect/log.js";
import { readLog } from "../release/inspect/log.js";
import { getPartStatuses, type PartStatus } from "../release/inspect/parts.js";
import type { SkillReview } from "../release/inspect/review.js";
import { reviewChangesSince } from "../release/inspect/review.js";
import { selectSkillNames } from "../release/select.js";
import type { CallerContext, EnvOption, SkillsOption, TargetOption } from "./context.js";
import { listTargetSessions, resolveEnvironment, runOnTarget } from "./on-target.js";
import type { TargetResult } from "./result.js";

export interface DiffOptions extends TargetOption, EnvOption {
  /** A name or a path, or a part such as `set:finance`. */
  skill: string;
  /** The old version: `folder`, a version or an environment. Default: `env`, or `latest` if `env` has no pin. */
  from?: string;
  /** The new version. Default: the skill's directory. */
  to?: string;
}

export type DiffResult = TargetResult<SkillDiff>;

export interface DiffBaseOptions extends SkillsOption, TargetOption, EnvOption {
  /** A git commit or branch. The comparison starts at its merge base with HEAD. */
  base: string;
}

export type DiffBaseResult = TargetResult<{
  base: string;
  commit: string;
  /** The environment that each skill's `release` refers to. */
  env: string;
  skills: SkillReview[];
  /** The sets, plugins and marketplace that differ from what `env` has released. */
  parts: PartStatus[];
  /** The moves that were added to the lockfiles since `base`. They take effect when the branch is merged. */
  moves: LogEntry[];
}>;

export function diffVersions(context: CallerContext, options: DiffOptions): Promise<DiffResult> {
  const { skill, from, to } = options;
  return runOnTarget(context, { ...options, version: from }, (_, session) => {
    const env = from === undefined ? resolveEnvironment(session, options.env) : DEFAULT_ENVIRONMENT;
    return (isPartName(skill) ? diffPart : diffSkill)(session, skill, { env, from, to });
  });
}

export function diffBase(context: CallerContext, options: DiffBaseOptions): Promise<DiffBaseResult> {
  return runOnTarget(context, options, async ({ project }, session) => {
    const { base, skills: selectors = [] } = options;
    const env = resolveEnvironment(session, options.env);
    const commit = await findMergeBase(project.root, base);
    const names = selectors.length > 0 ? selectSkillNames(project, session.readLockfile(), selectors) : undefined;
    const skills = (await reviewChangesSince(session, commit, env)).filter(
      ({ skill }) => names?.includes(skill) ?? true,
    );
    const moves = session.target.isLocal
      ? []
      : await readLog(listTargetSessions(session, options), { skills: names, since: commit });
    const parts = names ? [] : (await getPartStatuses(session, env)).filter(({ state }) => state !== "current");
    return { base, commit, env, skills, parts, moves };
  });
}
