import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { resolveRealPath, resolveUserPath, toDisplayPath } from "../../base/paths.js";
import { replaceFile } from "../../base/replace-file.js";
import { compareWithZip } from "../../delivery/pinned-zips.js";
import { toVersionRef, type VersionRef } from "../../lockfile/entry.js";
import { discoverProjectSkills } from "../../project/discover.js";
import { CONFIG_FILE } from "../../project/names.js";
import { getStatePath, makeStateDirectory } from "../../project/project.js";
import { createNoPinsError } from "../../release/errors.js";
import { loadPinnedSkills, type PinnedSkill } from "../../release/pinned-skills.js";
import { isEmptyEnvironment, listPinnedVersions } from "../../release/pins/pinned.js";
import { zipBundle } from "../../skill/bundle/zip.js";
import type { Session } from "../../targets/session.js";
import type { CallerContext, EnvOption, TargetOption } from "../context.js";
import { resolveEnvironment, runOnTarget } from "../on-target.js";
import type { PackOptions, WrittenZip } from "../pack.js";
import type { TargetResult } from "../result.js";
import { assertOutsideBundle } from "./output-directory.js";
import { assertNoUnusedOptions } from "./unused-options.js";

export interface PackPinsOptions extends PackOptions, EnvOption, TargetOption {
  /** Where to write the zips. Default: `.skillkit/packs/<env>/<surface>`. */
  out?: string;
  /** Write nothing, and fail if a zip in `out` is stale. */
  check?: boolean;
}

interface PinnedZip extends Omit<WrittenZip, "zipBytes"> {
  version: VersionRef;
  /** Whether the zip is new or differs from the existing one. */
  changed: boolean;
  /** Absent with `check`. */
  zipBytes?: number;
}

export type PackPinsResult = TargetResult<{
  env: string;
  skills: PinnedZip[];
  /** Existing zips of skills that the environment no longer ships to this surface. They are not deleted. */
  retired: { name: string; zip: string }[];
}>;

/** Writes the zip of each pin, and reports which zips differ from the existing ones. */
export async function packPins(context: CallerContext, options: PackPinsOptions): Promise<PackPinsResult> {
  assertNoUnusedOptions("pins", options);
  return runOnTarget(context, options, async (operation, session) => {
    const { project, cwd } = operation;
    const { check, surface = "api" } = options;
    const env = resolveEnvironment(session, options.env);
    const selectedPins = await selectPins(session, env, options);
    const defaultPathSegments = ["packs", env, surface];
    const out =
      options.out === undefined
        ? getStatePath(project, ...defaultPathSegments)
        : resolveRealPath(resolveUserPath(options.out, cwd));
    const getZipPath = (name: string) => join(out, `${name}.zip`);
    for (const directory of discoverProjectSkills(project).skills)
      assertOutsideBundle(project, directory, getZipPath(directory.name));

    const comparisons = [];
    for (const skill of selectedPins)
      comparisons.push({ skill, ...(await compareWithZip(getZipPath(skill.name), skill, cwd)) });
    if (!check && options.out === undefined) makeStateDirectory(project, ...defaultPathSegments);
    else if (!check) mkdirSync(out, { recursive: true });
    const skills: PinnedZip[] = [];
    for (const { skill, changed, isExact } of comparisons) {
      const { name, digest, files, version } = skill;
      if (!check && !isExact) replaceFile(getZipPath(name), await zipBundle(skill));
      skills.push({
        name,
        version: toVersionRef(version),
        digest,
        changed,
        zip: toDisplayPath(getZipPath(name), cwd),
        zipBytes: check ? undefined : statSync(getZipPath(name)).size,
        fileCount: files.length,
      });
    }

    const lockfileNames = options.skills?.length ? [] : [...session.readLockfile().skills.keys()];
    const retired = lockfileNames
      .filter((name) => !selectedPins.some((skill) => skill.name === name) && existsSync(getZipPath(name)))
      .map((name) => ({ name, zip: toDisplayPath(getZipPath(name), cwd) }));
    const staleCount = skills.filter(({ changed }) => changed).length + retired.length;
    return {
      env,
      skills,
      retired,
      error: check && staleCount > 0 ? createStaleError(staleCount, env, options) : undefined,
    };
  });
}

async function selectPins(session: Session, env: string, options: PackOptions): Promise<PinnedSkill[]> {
  const { skills: selectors = [] } = options;
  if (selectors.length === 0 && isEmptyEnvironment(session, session.readLockfile(), env)) return [];
  const names = listPinnedVersions(session, selectors, env).map(({ name }) => name);
  if (names.length === 0) throw createNoPinsError(env);
  // If the config has no `ship`, every skill has the default surface `api`. Those pins are selected for any `--surface`.
  const surface = (session.project.config.ship && options.surface) ?? "api";
  const skills = await loadPinnedSkills(session, { env, surface, only: ({ name }) => names.includes(name) });
  const missingName = names.find((name) => selectors.includes(name) && !skills.some((skill) => skill.name === name));
  if (missingName === undefined && skills.length > 0) return skills;
  const subject = missingName === undefined ? `no skill that ${env} pins ships` : `${missingName} does not ship`;
  throw new SkillkitError("usage", `${subject} to ${surface}`, {
    help: `choose another --surface, or add "${surface}" under "ship" in ${CONFIG_FILE}`,
  });
}

function createStaleError(
  staleCount: number,
  env: string,
  { skills = [], surface = "api", out }: PackPinsOptions,
): SkillkitError {
  const flags = ["--env", env, "--surface", surface, ...(out === undefined ? [] : ["--out", out])];
  return new SkillkitError(
    "stale",
    `${formatCount(staleCount, "zip is", "zips are")} not up to date with ${env}'s pins`,
    {
      help: hint`run ${suggestCommand("pack", ...skills, ...flags)}`,
    },
  );
}
