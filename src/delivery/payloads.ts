import * as v from "valibot";
import { SkillkitError } from "../base/error.js";
import { hint, suggestCommand } from "../base/hint.js";
import { memoizeByKey } from "../base/memoize.js";
import { toDisplayPath } from "../base/paths.js";
import { formatVersionLabel } from "../lockfile/entry.js";
import { indexProjectSkills } from "../project/discover.js";
import { SkillName } from "../project/names.js";
import type { Project } from "../project/project.js";
import { getConfiguredSurfaces } from "../project/ship.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { getRecordedLocation } from "../release/pinned-skills.js";
import type { ResolvedVersion } from "../release/resolve-version.js";
import { assertNoCaseCollisions, isInToolDirectory } from "../skill/bundle/portable.js";
import type { Session } from "../targets/session.js";
import type { Payload } from "./installed-state.js";
import { loadPinnedFiles } from "./pinned-files.js";

const getSkillDirectories = memoizeByKey(indexProjectSkills);

/** Returns false if the skill's `ship` entry omits `claude-code`. A skill with no entry is installable. */
export function isInstallable(project: Project, skill: Pick<ResolvedVersion, "name" | "path">): boolean {
  if (!project.config.ship) return true;
  const location = getSkillDirectories(project).get(skill.name) ?? getRecordedLocation(project, skill);
  return getConfiguredSurfaces(project, location)?.includes("claude-code") ?? true;
}

/** Returns the files of a pinned version, verified against its digest. */
export async function loadPinnedPayload(session: Session, version: ResolvedVersion): Promise<Payload> {
  const { name, digest } = version;
  if (digest === null) {
    throw new SkillkitError(
      "unverified",
      `${name} ${formatVersionLabel(version)} has no digest to verify its files against`,
      {
        help: hint`${suggestCommand("import", name)} records the digest; it requires a credential with download permission`,
      },
    );
  }
  const { files, isExact } = await loadPinnedFiles(session, version, getSkillDirectories(session.project).get(name));
  assertNoCaseCollisions(name, files);
  return { name, files: files.filter(({ path }) => !isInToolDirectory(path)), isExact };
}

export function createLinkPayloads({ cwd }: Project, skills: SkillDirectory[]): Payload[] {
  const linkedNames = new Set<string>();
  return skills.map(({ name, dir }) => {
    const isValidName = v.is(SkillName, name);
    if (isValidName && !linkedNames.has(name) && linkedNames.add(name)) return { name, linkTarget: dir };
    const cause = isValidName ? "another skill has the same name" : "that is not a valid skill name";
    throw new SkillkitError("install-blocked", `${toDisplayPath(dir, cwd)} cannot be linked as "${name}": ${cause}`, {
      help: "run `skillkit lint` for details",
    });
  });
}
