import { getReleasedMarketplace, hasUnrecordedPlugins } from "../lockfile/parts.js";
import type { Lockfile } from "../lockfile/schema.js";
import { indexProjectSkills } from "../project/discover.js";
import type { Project } from "../project/project.js";
import { getShipSurfaces } from "../project/ship.js";

/** The outputs that `pack --env` must write for an environment, so that a workflow does not have to read the config. */
export interface PackOutputs {
  marketplace: boolean;
  /** The zips for claude.ai. */
  zips: boolean;
}

export function getPackOutputs(project: Project, lockfile: Lockfile, env: string): PackOutputs {
  const { marketplace, plugins, ship } = project.config;
  const pinnedNames = [...lockfile.skills].flatMap(([name, { pins }]) => (pins[env] ? name : []));
  const directories = ship ? indexProjectSkills(project) : undefined;
  return {
    marketplace: hasUnrecordedPlugins(lockfile, env)
      ? marketplace !== undefined && plugins !== undefined
      : getReleasedMarketplace(lockfile, env) !== undefined,
    zips: pinnedNames.some((name) =>
      getShipSurfaces(project, directories?.get(name) ?? { name }).includes("claude-ai"),
    ),
  };
}
