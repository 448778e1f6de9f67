import { memoize } from "../base/memoize.js";
import type { Lockfile } from "../lockfile/schema.js";
import { getVersionStore, type Store } from "../lockfile/store.js";
import { indexProjectSkills } from "../project/discover.js";
import type { Project } from "../project/project.js";
import { getShipSurfaces, type SkillLocation } from "../project/ship.js";

/** The store of the skill's next version. */
export function selectStore(project: Project, skill: SkillLocation): Store {
  return getShipSurfaces(project, skill).includes("api") ? "api" : "git";
}

/**
 * Returns a `selectStore` that takes a skill name. A skill with no directory stays in the store of its newest version.
 */
export function createStoreFinder(project: Project, { skills }: Lockfile): (name: string) => Store {
  const getDirectories = memoize(() => indexProjectSkills(project));
  return (name) => {
    const newestVersion = skills.get(name)?.versions.at(-1);
    const recordedStore = newestVersion && getVersionStore(newestVersion.id);
    if (!project.config.ship && recordedStore !== "git") return "api";
    const directory = getDirectories().get(name);
    return directory ? selectStore(project, directory) : (recordedStore ?? selectStore(project, { name }));
  };
}
