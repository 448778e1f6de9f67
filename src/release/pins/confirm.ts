import type { Hint } from "../../base/hint.js";
import { getVersionRef } from "../../lockfile/entry.js";
import type { Lockfile, SkillEntry } from "../../lockfile/schema.js";
import { getVersionStore } from "../../lockfile/store.js";
import { indexProjectSkills } from "../../project/discover.js";
import type { Project } from "../../project/project.js";
import type { Session } from "../../targets/session.js";
import {
  createMissingCommitError,
  createNotOnApiError,
  createSkillGoneError,
  createVersionGoneError,
} from "../errors.js";
import { RemoteState } from "../remote-state.js";
import { describeVersion } from "../resolve-version.js";
import { isShallowRepository } from "../version-commits.js";
import { findLocalVersionFiles } from "../version-files.js";

interface ExpectedVersion {
  skill: string;
  entry: SkillEntry;
  id: string;
  help?: Hint;
}

/** Throws unless all of `expectedVersions` still exist. Sends requests only for uploaded versions. */
export async function assertVersionsExist(
  session: Session,
  lockfile: Lockfile,
  expectedVersions: ExpectedVersion[],
): Promise<void> {
  await assertGitVersionsExist(
    session.project,
    expectedVersions.filter(({ id }) => getVersionStore(id) === "git"),
  );
  const uploads = expectedVersions.filter(({ id }) => getVersionStore(id) === "api");
  if (uploads.length === 0) return;
  const state = await RemoteState.read(session, lockfile);
  await Promise.all(
    uploads.map(async ({ skill, entry, id, help }) => {
      if (entry.id === undefined) throw createNotOnApiError(skill);
      const remote = await state.findSkill(entry.id);
      if (!remote) throw createSkillGoneError(skill, entry.id);
      if (!(await state.hasVersion(remote, id))) throw createVersionGoneError(skill, getVersionRef(entry, id), help);
    }),
  );
}

async function assertGitVersionsExist(project: Project, expectedVersions: ExpectedVersion[]): Promise<void> {
  if (expectedVersions.length === 0) return;
  // The files are verified by digest, so any directory with the skill's name is acceptable.
  const directories = indexProjectSkills(project);
  for (const { skill, entry, id, help } of expectedVersions) {
    const directory = directories.get(skill);
    if (await findLocalVersionFiles(project, describeVersion(skill, entry, id), directory)) continue;
    throw createMissingCommitError(skill, getVersionRef(entry, id), await isShallowRepository(project), help);
  }
}
