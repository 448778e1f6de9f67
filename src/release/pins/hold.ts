import type { VersionRef } from "../../lockfile/entry.js";
import { getVersionRef, withHold } from "../../lockfile/entry.js";
import type { Session } from "../../targets/session.js";
import type { Decision } from "./change.js";
import { getOptionalHold } from "./change.js";
import type { ReleaseOptions } from "./release.js";
import { runRelease } from "./release.js";
import { selectEntryNames } from "./select.js";

export interface HoldChange {
  skill: string;
  env: string;
  outcome: "held" | "lifted" | "unchanged";
  /** The pinned version. */
  version: VersionRef | null;
  /** The hold after the change. */
  hold?: Decision;
}

export interface HoldRequest extends ReleaseOptions {
  env: string;
  /** Lift the holds. */
  off?: boolean;
}

/** Sets or lifts holds. Sends no request. */
export function holdSkills(
  session: Session,
  selectors: readonly string[],
  options: HoldRequest,
): Promise<HoldChange[]> {
  const { env, off = false } = options;
  return runRelease(session, options, async (release) => {
    const names = selectEntryNames(session.project, release.lockfile, selectors);
    // Resolve every name before changing any entry, since an unknown name throws.
    const entries = names.map((skill) => ({ skill, entry: release.getEntry(skill) }));
    return entries.map(({ skill, entry }): HoldChange => {
      const isUnchanged = (entry.holds?.[env] === undefined) === off;
      if (!isUnchanged)
        release.move(skill, withHold(entry, env, undefined), { env, action: off ? "unhold" : "hold", hold: !off });
      const id = entry.pins[env]?.version;
      return {
        skill,
        env,
        outcome: isUnchanged ? "unchanged" : off ? "lifted" : "held",
        version: id === undefined ? null : getVersionRef(entry, id),
        ...getOptionalHold(release.getEntry(skill), env),
      };
    });
  });
}
