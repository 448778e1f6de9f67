import { findRollbackEnvironment } from "../../lockfile/entry.js";
import { findEntry } from "../../lockfile/parts.js";
import { readLockfile } from "../../lockfile/read.js";
import { findRevertedEntries } from "../../lockfile/reverts.js";
import type { Lockfile, SkillEntry } from "../../lockfile/schema.js";
import type { Session } from "../../targets/session.js";
import { listOtherLockfiles } from "../workspace.js";

/** Returns an environment on another target that rolled back `content` of the skill or part `name`. */
export type RollbackFinder = (name: string, content: { digest: string | null }) => string | undefined;

export async function createRollbackFinder(session: Session): Promise<RollbackFinder> {
  const { cwd } = session.project;
  const otherTargets: { lockfile: Lockfile; reverted: Map<string, SkillEntry> }[] = [];
  for (const file of listOtherLockfiles(session)) {
    const lockfile = readLockfile(file, cwd);
    otherTargets.push({ lockfile, reverted: await findRevertedEntries(file, lockfile, cwd) });
  }
  return (name, { digest }) =>
    otherTargets
      .map(({ lockfile, reverted }) => reverted.get(name) ?? findEntry(lockfile, name))
      .map((entry) => findRollbackEnvironment(entry, { digest }))
      .find((env) => env !== undefined);
}
