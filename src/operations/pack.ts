import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { resolveRealPath, resolveUserPath, toDisplayPath } from "../base/paths.js";
import { replaceFile } from "../base/replace-file.js";
import { isError } from "../lint/finding.js";
import { makeStateDirectory } from "../project/project.js";
import { getConfiguredSurfaces } from "../project/ship.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { stripClaudeCodeKeys } from "../skill/claude-code-keys.js";
import { formatInlineSkill, type InlineSkill } from "../skill/inline.js";
import { type BundleListing, listBundle } from "../skill/listing.js";
import { readSkill } from "../skill/read.js";
import type { DirectorySkill } from "../skill/skill.js";
import type { CallerContext, SkillsOption } from "./context.js";
import { createUploadLinter, type FindingReport, readValidSkills } from "./findings.js";
import { type OperationContext, runOperation } from "./operation-context.js";
import { assertOutsideBundle } from "./pack/output-directory.js";
import { assertNoUnusedOptions } from "./pack/unused-options.js";
import type { Result } from "./result.js";

export interface PackOptions extends SkillsOption {
  /** The surface that the skills are packed for. Default: `api`. */
  surface?: "api" | "claude-ai";
}

export interface PackSkillsOptions extends PackOptions {
  /** Where to write the zips. Default: `.skillkit/packs`. */
  out?: string;
}

export interface WrittenZip {
  name: string;
  digest: string;
  /** The path of the zip file, relative to the working directory. */
  zip: string;
  zipBytes: number;
  fileCount: number;
}

/** `skills` omits each skill that has a lint error. */
export type PackResult<Item = WrittenZip> = Result<{ findings: FindingReport[]; skills: Item[] }>;
export type InlineResult = PackResult<InlineSkill & { name: string; digest: string }>;
export type ListResult = Result<{ skills: BundleListing[] }>;

export function packSkills(context: CallerContext, options: PackSkillsOptions): Promise<PackResult> {
  return runOperation(context, async (operation) => {
    assertNoUnusedOptions("directories", options);
    const { project, cwd } = operation;
    const directories = operation.selectSkills(options.skills);
    const outputDirectory = options.out === undefined ? undefined : resolveUserPath(options.out, cwd);
    if (outputDirectory !== undefined) {
      for (const directory of directories)
        assertOutsideBundle(project, directory, join(resolveRealPath(outputDirectory), `${directory.name}.zip`));
    }
    return packValidSkills(operation, directories, options, async (skill) => {
      const { zipBundle } = await import("../skill/bundle/zip.js");
      const bundle = stripClaudeCodeKeys(skill.bundle());
      const { name, digest } = bundle;
      const zip = await zipBundle(bundle);
      // The default directory is under `.skillkit/`, which is never bundled, even if the project root is itself the skill.
      const out = outputDirectory ?? makeStateDirectory(project, "packs");
      const file = join(out, `${name}.zip`);
      mkdirSync(out, { recursive: true });
      replaceFile(file, zip);
      return {
        name,
        digest,
        zip: toDisplayPath(file, cwd),
        zipBytes: zip.length,
        fileCount: skill.selection.files.length,
      };
    });
  });
}

/** Returns each skill as one prompt block. If any skill fails lint, returns none, because a partial prompt would mislead. */
export function packInline(context: CallerContext, options: PackOptions): Promise<InlineResult> {
  return runOperation(context, async (operation) => {
    const output = await packValidSkills(operation, operation.selectSkills(options.skills), options, async (skill) => ({
      name: skill.name,
      digest: skill.bundle().digest,
      ...formatInlineSkill(skill),
    }));
    if (output.error) return { ...output, skills: [] };
    for (const { name, scripts, leftOut: binaryFiles } of output.skills) {
      if (scripts.length > 0) operation.warn(`${name}: a prompt cannot run ${scripts.join(", ")}`);
      if (binaryFiles.length > 0) operation.warn(`${name}: omitted files that are not text: ${binaryFiles.join(", ")}`);
    }
    return output;
  });
}

/** Lists each skill's included and excluded files, regardless of lint findings. */
export function listPackContents(context: CallerContext, options: SkillsOption): Promise<ListResult> {
  return runOperation(context, async (operation) => {
    const skills = operation
      .selectSkills(options.skills)
      .map((directory) => listBundle(operation.project, readSkill(operation.project, directory)));
    const invalidCount = skills.filter(({ problems }) => problems.length > 0).length;
    return {
      skills,
      error:
        invalidCount > 0
          ? new SkillkitError("bundle-invalid", `${formatCount(invalidCount, "skill")} cannot ship`)
          : undefined,
    };
  });
}

/** Omits the skills whose `ship` setting excludes `surface`, unless `skills` were selected explicitly. */
function filterBySurface(
  operation: OperationContext,
  allDirectories: SkillDirectory[],
  { skills = [], surface = "api" }: PackOptions,
): SkillDirectory[] {
  if (skills.length > 0) return allDirectories;
  const directories = allDirectories.filter(
    (directory) => getConfiguredSurfaces(operation.project, directory)?.includes(surface) ?? true,
  );
  if (directories.length === 0)
    throw new SkillkitError("no-skills", `no skill ships to ${surface}`, {
      help: "choose another --surface, or name the skills",
    });
  if (directories.length < allDirectories.length)
    operation.note(
      `Skipped ${formatCount(allDirectories.length - directories.length, "skill")} not shipped to ${surface}.`,
    );
  return directories;
}

/** Packs each skill that has no lint error, from the same bytes that were linted. */
async function packValidSkills<Item>(
  operation: OperationContext,
  selectedSkills: SkillDirectory[],
  options: PackOptions,
  packSkill: (skill: DirectorySkill) => Promise<Item>,
) {
  const lint = createUploadLinter(operation.project, { ...options, surface: options.surface ?? "api" }, selectedSkills);
  const directories = filterBySurface(operation, selectedSkills, options);
  const findings: FindingReport[] = [];
  const skills: Item[] = [];
  Object.assign(operation.partialResult, { findings, skills });
  for (const skill of readValidSkills(operation.project, directories, lint, findings))
    skills.push(await packSkill(skill));
  const errorCount = findings.filter(isError).length;
  const message = `${formatCount(directories.length - skills.length, "skill")} not packed, because of ${formatCount(errorCount, "lint error")}`;
  const error =
    errorCount > 0 ? new SkillkitError("lint-failed", message, { help: "fix the errors, then pack again" }) : undefined;
  return { findings, skills, error };
}
