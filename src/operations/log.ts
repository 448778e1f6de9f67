import { findMergeBase } from "../base/git.js";
import { validateEnvironmentName } from "../project/names.js";
import type { LogEntry } from "../release/inspect/log.js";
import { readLog } from "../release/inspect/log.js";
import { selectEntryNames } from "../release/pins/select.js";
import { combineLockfiles } from "../release/select.js";
import type { CallerContext, SkillsOption, TargetOption } from "./context.js";
import { listTargetSessions, runOnTarget } from "./on-target.js";
import type { TargetResult } from "./result.js";

export interface LogOptions extends SkillsOption, TargetOption {
  /** Only this environment. Default: all, on every target. */
  env?: string;
  /** Only releases made since the merge base of HEAD and this git commit or branch. */
  base?: string;
  /** At most this many releases. */
  limit?: number;
}

export type LogResult = TargetResult<{ entries: LogEntry[] }>;

export function getReleaseLog(context: CallerContext, options: LogOptions): Promise<LogResult> {
  return runOnTarget(context, { target: options.target }, async ({ project }, session) => {
    const { skills: selectors = [], base, limit } = options;
    const sessions = listTargetSessions(session, options);
    const readLockfiles = () => combineLockfiles(sessions.map((targetSession) => targetSession.readLockfile()));
    const skills = selectors.length > 0 ? selectEntryNames(project, readLockfiles(), selectors) : undefined;
    const env = options.env === undefined ? undefined : validateEnvironmentName(options.env);
    const since = base === undefined ? undefined : await findMergeBase(project.root, base);
    const entries = await readLog(sessions, { skills, env, since });
    const releaseIds = new Set([...new Set(entries.map(({ release }) => release))].slice(0, limit));
    return { entries: entries.filter(({ release }) => releaseIds.has(release)) };
  });
}
