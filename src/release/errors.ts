import { SkillkitError } from "../base/error.js";
import { type Hint, hint, suggestCommand } from "../base/hint.js";
import { formatVersionLabel, type VersionRef } from "../lockfile/entry.js";
import { CONFIG_FILE } from "../project/names.js";

// Errors that several operations share.

export function createSkillGoneError(name: string, id: string): SkillkitError {
  return new SkillkitError(
    "skill-gone",
    `${name} (${id}) is not on the target: it was deleted, or this is another workspace`,
    {
      help: hint`check the credential; to recreate the skill, unpin it, run ${suggestCommand("delete", name)}, then publish`,
    },
  );
}

export function createVersionGoneError(name: string, version: Partial<VersionRef>, help?: Hint): SkillkitError {
  const reason = version.number ? "has been deleted from" : "is not on";
  return new SkillkitError("version-gone", `${name} ${formatVersionLabel(version)} ${reason} the target`, {
    help: help ?? hint`choose another version from ${suggestCommand("versions", name)}, or publish its content again`,
  });
}

export function createMissingCommitError(
  name: string,
  version: Partial<VersionRef>,
  isShallow: boolean,
  help?: Hint,
): SkillkitError {
  const fallbackHelp = help ?? hint`choose another version from ${suggestCommand("versions", name)}`;
  return new SkillkitError(
    "version-gone",
    `${name} ${formatVersionLabel(version)} was not found in any commit of this ${isShallow ? "shallow " : ""}clone`,
    {
      help: isShallow
        ? "run `git fetch --unshallow`, or check out with `fetch-depth: 0` in GitHub Actions"
        : hint`a squash or a rebase may have dropped it; fetch the branch that it was published from, or ${fallbackHelp}`,
    },
  );
}

export function createNotOnApiError(name: string, env?: string): SkillkitError {
  return new SkillkitError("not-on-api", `${name} does not ship to the API${env ? ` in ${env}` : ""}`, {
    help: `to upload it, add "api" to its surfaces under "ship" in ${CONFIG_FILE}, and release it`,
  });
}

export function createNotPinnedError(name: string, env: string): SkillkitError {
  return new SkillkitError("not-pinned", `${name} has no pin in ${env}`, {
    help: hint`${suggestCommand("publish", name, "--pin", "--env", env)} sets one`,
  });
}

export function createNoPinsError(env: string): SkillkitError {
  return new SkillkitError("not-pinned", `no skill is pinned in ${env}`, {
    help: hint`check the environment's name and the target; ${suggestCommand("publish", "--pin", "--env", env)} sets pins`,
  });
}

export function createAmbiguousNameError(name: string, ids: string[]): SkillkitError {
  return new SkillkitError("name-taken", `${ids.length} skills on the target are called ${name}: ${ids.join(", ")}`, {
    help: hint`adopt the right one with ${suggestCommand("import", "<id>")}`,
  });
}

export function createDanglingPinError(name: string, env: string): SkillkitError {
  return new SkillkitError("version-gone", `${env} pins ${name} to a version that the lockfile does not list`, {
    help: hint`another branch may have pruned it; move it with ${suggestCommand("pin", name, "<version>", "--env", env)}`,
  });
}

export function createStaleLockfileError(name: string): SkillkitError {
  return new SkillkitError(
    "drift",
    `the latest version of ${name} is not in the lockfile, so the lockfile may also be missing pins`,
    {
      help: hint`nothing was deleted; update this checkout, or run ${suggestCommand("import", name)}`,
    },
  );
}
