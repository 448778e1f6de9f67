import { DEFAULT_ENVIRONMENT } from "../project/names.js";
import { getVersionHistory, type VersionHistory } from "../release/inspect/versions.js";
import type { CallerContext, EnvOption, TargetOption } from "./context.js";
import { runOnTarget } from "./on-target.js";
import { createFailedCaseFinder } from "./open-gate.js";
import type { TargetResult } from "./result.js";

export interface VersionsOptions extends TargetOption, EnvOption {
  /** A name or a path. */
  skill: string;
}

export type VersionsResult = TargetResult<VersionHistory>;

export function listVersions(context: CallerContext, options: VersionsOptions): Promise<VersionsResult> {
  return runOnTarget(context, options, (_, session) => {
    const findFailedCase = createFailedCaseFinder(session, session.readLockfile(), options.env ?? DEFAULT_ENVIRONMENT);
    return getVersionHistory(session, options.skill, findFailedCase);
  });
}
