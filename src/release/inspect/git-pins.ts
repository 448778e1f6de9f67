import type { Lockfile } from "../../lockfile/schema.js";
import { getVersionStore } from "../../lockfile/store.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { describeVersion } from "../resolve-version.js";
import { isShallowRepository } from "../version-commits.js";
import { findLocalVersionFiles } from "../version-files.js";

/**
 * Maps the id of each pinned git version to whether its files still exist. The value is null if they were not found in
 * a shallow clone, where they may be in a commit that was not fetched.
 */
export async function checkGitPinsExist(
  project: Project,
  { skills }: Lockfile,
  names: readonly string[],
  findDirectory: (name: string) => SkillDirectory | undefined,
): Promise<Map<string, boolean | null>> {
  const existsById = new Map<string, boolean | null>();
  for (const name of names) {
    const entry = skills.get(name);
    for (const { version: id } of Object.values(entry?.pins ?? {})) {
      if (!entry || getVersionStore(id) === "api" || existsById.has(id)) continue;
      const files = await findLocalVersionFiles(project, describeVersion(name, entry, id), findDirectory(name));
      existsById.set(id, files !== undefined || ((await isShallowRepository(project)) ? null : false));
    }
  }
  return existsById;
}
