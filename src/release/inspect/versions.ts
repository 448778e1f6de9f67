import { listPinningEnvironments, wasRolledBack } from "../../lockfile/entry.js";
import type { Version } from "../../lockfile/schema.js";
import type { Session } from "../../targets/session.js";
import type { FailedCaseFinder } from "../gate/verification.js";
import { requireEntry, selectSingleSkill } from "../select.js";

export interface VersionHistory {
  skill: string;
  /** Null for a skill that has never been on the API. */
  skillId: string | null;
  /** Newest first. `pins` and `rolledBack` list environments, and `failedCase` names a case that the version fails. */
  versions: (Version & { pins: string[]; rolledBack: string[]; failedCase: string | null })[];
}

export async function getVersionHistory(
  session: Session,
  selector: string,
  findFailedCase: FailedCaseFinder,
): Promise<VersionHistory> {
  const lockfile = session.readLockfile();
  const { name } = selectSingleSkill(session.project, lockfile, selector);
  const entry = requireEntry(session, lockfile, name);
  const versions = entry.versions
    .toSorted((a, b) => b.number - a.number)
    .map(async (version) => ({
      ...version,
      pins: listPinningEnvironments(entry, version.id),
      rolledBack: Object.keys(entry.pins).filter((env) => wasRolledBack(entry, env, version)),
      failedCase: (await findFailedCase(name, version.id)) ?? null,
    }));
  return { skill: name, skillId: entry.id ?? null, versions: await Promise.all(versions) };
}
