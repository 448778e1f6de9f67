import { discoverProjectSkills } from "../../project/discover.js";
import type { Session } from "../../targets/session.js";
import { isOwnDraft, parseDraftName } from "../draft-name.js";
import { RemoteState } from "../remote-state.js";
import { type Deletion, deleteAll } from "./deletion.js";
import { findDuplicateIds, isDuplicate } from "./duplicates.js";
import type { PruneRequest } from "./prune.js";
import { readAllReferences } from "./references.js";

export interface StaleDraft {
  skill: string;
  skillId: string;
  owner: string;
  updatedAt: string;
}

/**
 * Deletes drafts of the skills in `selectedNames` (default: the project's skills). This covers all of the current
 * user's drafts, and other users' drafts that have not changed for `options.olderThanMs`.
 */
export async function pruneDrafts(
  session: Session,
  selectedNames: readonly string[],
  options: PruneRequest<StaleDraft>,
): Promise<Deletion<StaleDraft>[]> {
  const { project } = session;
  const lockfile = session.readLockfile();
  const state = await RemoteState.read(session, lockfile);
  const { otherEntries } = await readAllReferences(session, options);
  const recordedIds = new Set([...Array.from(lockfile.skills.values(), ({ id }) => id), ...otherEntries.keys()]);
  const getProjectNames = () => [
    ...lockfile.skills.keys(),
    ...discoverProjectSkills(project).skills.map(({ name }) => name),
  ];
  const names = new Set(selectedNames.length > 0 ? selectedNames : getProjectNames());

  /**
   * A draft's name does not identify its project. If the target has an unrelated skill called `name`, the draft belongs
   * to this project only if the lockfile records the digest of each of its versions.
   */
  const belongsToProject = async (name: string, draftId: string) => {
    const entry = lockfile.skills.get(name);
    const unrecordedSkills = (await state.listUnrecordedWithName(name)).filter(({ id }) => !recordedIds.has(id));
    if ((await findDuplicateIds(state, entry, unrecordedSkills)).length === unrecordedSkills.length) return true;
    return entry !== undefined && isDuplicate(state, entry, draftId);
  };

  const drafts: StaleDraft[] = [];
  for (const { id, displayName, updatedAt } of state.listSkills()) {
    const draft = parseDraftName(displayName);
    if (!draft || recordedIds.has(id) || !names.has(draft.name)) continue;
    const isIdle = Date.now() - Date.parse(updatedAt) >= options.olderThanMs;
    if (isOwnDraft(displayName, project.processEnv) || (isIdle && (await belongsToProject(draft.name, id))))
      drafts.push({ skill: draft.name, skillId: id, owner: draft.owner, updatedAt });
  }
  return deleteAll(session, drafts, options, { remove: ({ skillId }) => state.api.deleteSkill(skillId) });
}
