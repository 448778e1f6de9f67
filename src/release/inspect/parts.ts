import { toSkillkitError } from "../../base/system-error.js";
import { getPinnedVersion, toVersionRef, type VersionRef } from "../../lockfile/entry.js";
import type { Session } from "../../targets/session.js";
import { planPart } from "../parts/change.js";
import { createPartReader, listPartNames } from "../parts/configured.js";
import { type Decision, getOptionalHold, type PinChange } from "../pins/change.js";
import { createRollbackFinder } from "../pins/other-rollbacks.js";
import { readEffectiveLockfile } from "./effective-lockfile.js";

/**
 * The result of comparing a set, plugin or marketplace in the working tree with the version that an environment pins.
 */
export interface PartStatus {
  part: string;
  state: "current" | "new" | "modified" | "removed" | "held" | "rolled-back" | "incomplete" | "invalid";
  /** The pinned version. */
  version: VersionRef | null;
  /** The differences; for `incomplete`, the members with no pin; for `invalid`, the error message. */
  details: string[];
  hold?: Decision;
}

/** Previews the effect of `publish --pin` on each part of `env`. Sends no request. */
export async function getPartStatuses(session: Session, env: string): Promise<PartStatus[]> {
  const { project } = session;
  if (listPartNames(project, session.readLockfile(), env).length === 0) return [];
  const lockfile = await readEffectiveLockfile(session);
  const context = { env, before: lockfile, after: lockfile, findRollback: await createRollbackFinder(session) };
  const readPart = createPartReader(project, lockfile, env, { allowUncommitted: true });
  const statuses: PartStatus[] = [];
  for (const part of listPartNames(project, lockfile, env)) {
    const entry = lockfile.parts.get(part);
    const pinned = getPinnedVersion(entry, env);
    const base = { part, version: pinned ? toVersionRef(pinned) : null, ...getOptionalHold(entry, env) };
    try {
      const { change } = planPart(await readPart(part), context);
      statuses.push({ ...base, state: getState(change), details: change.missing ?? change.details ?? [] });
    } catch (error) {
      statuses.push({ ...base, state: "invalid", details: [toSkillkitError(error, project.cwd).message] });
    }
  }
  return statuses;
}

function getState({ outcome, from, hold, missing }: PinChange): PartStatus["state"] {
  if (missing) return "incomplete";
  if (outcome === "held") return hold ? "held" : "rolled-back";
  if (outcome === "moved") return from ? "modified" : "new";
  return outcome === "removed" ? "removed" : "current";
}
