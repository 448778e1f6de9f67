import { isPartName } from "../../lockfile/parts.js";
import { findRevertedEntries } from "../../lockfile/reverts.js";
import type { Lockfile } from "../../lockfile/schema.js";
import type { Session } from "../../targets/session.js";
import { readBaseline } from "../parts/baseline.js";

/** The lockfile plus the reverts and the plugin baseline that the next release would record. Writes nothing. */
export async function readEffectiveLockfile(session: Session): Promise<Lockfile> {
  const { project, target } = session;
  const lockfile = session.readLockfile();
  const reverted = target.isLocal ? [] : await findRevertedEntries(target.lockfile, lockfile, project.cwd);
  const skills = new Map(lockfile.skills);
  const parts = new Map([...lockfile.parts, ...(await readBaseline(session, lockfile))]);
  for (const [name, entry] of reverted) {
    if (isPartName(name)) parts.set(name, entry);
    else if (skills.has(name)) skills.set(name, entry);
  }
  return { ...lockfile, skills, parts };
}
