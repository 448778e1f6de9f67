import { containerSkills, type PinnedLockfile } from "../../src/runtime/index.js";

/** Returns the version of `skill` that an application mounts in `env`, if any. */
export function getMountedVersion(lockfile: PinnedLockfile, skill: string, env: string): string | undefined {
  try {
    return containerSkills(lockfile, { env, skills: [skill] })[0].version;
  } catch (error) {
    if (error.message.includes("has no pin")) return undefined;
    throw error;
  }
}
