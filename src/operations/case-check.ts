import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { SkillkitError } from "../base/error.js";
import { parseJson } from "../base/json.js";
import { toSkillkitError } from "../base/system-error.js";
import { readTextFile } from "../base/text.js";
import type { LinterOptions } from "../lint/lint.js";
import { assertSafeLinks } from "../project/links.js";
import { EVALS_DIRECTORY } from "../project/names.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { MAX_CASE_FILE_BYTES } from "../project/test-config.js";

/** Matches the case files that only skillkit reads, and the misspellings of their names that `test` rejects. */
const SKILLKIT_CASE_FILE_PATTERN = /^(?:cases?\.ya?ml|triggers\.json)$/i;
/** Other tools use this file name for their own formats. If a skill has no other case file, this file is only checked for valid JSON. */
const SHARED_CASE_FILE = "evals.json";

/**
 * Creates the `checkCases` callback for the linter, because `lint/` must not import `evals/`. The case parser is loaded only
 * if one of `directories` may have a case file.
 */
export async function createCaseChecker(
  project: Project,
  directories: readonly SkillDirectory[],
): Promise<LinterOptions["checkCases"]> {
  const fileNamesByDir = new Map(directories.map(({ dir }) => [dir, listFileNames(join(dir, EVALS_DIRECTORY))]));
  const hasSkillkitCases = ({ dir }: SkillDirectory) =>
    fileNamesByDir.get(dir)?.some((name) => SKILLKIT_CASE_FILE_PATTERN.test(name));
  const mayHaveExtraFile = ({ dir }: SkillDirectory) =>
    fileNamesByDir.get(dir)?.some((name) => /\.ya?ml$|^cases$/i.test(name));
  const suiteModule = directories.some((directory) => hasSkillkitCases(directory) || mayHaveExtraFile(directory))
    ? await import("../evals/cases/suite.js")
    : undefined;
  return (directory): SkillkitError | undefined => {
    try {
      if (
        hasSkillkitCases(directory) ||
        (mayHaveExtraFile(directory) && suiteModule?.hasExtraCaseFile(project, directory))
      )
        suiteModule?.loadSuite(project, directory);
      else if (fileNamesByDir.get(directory.dir)?.includes(SHARED_CASE_FILE)) parseSharedFile(project, directory);
      return undefined;
    } catch (error) {
      const skillkitError = toSkillkitError(error, project.cwd);
      // Invalid test settings in the config are not a finding of this skill.
      return skillkitError.code === "config-invalid" ? undefined : skillkitError;
    }
  };
}

function parseSharedFile({ root, cwd }: Project, { dir }: SkillDirectory): void {
  const source = { file: join(dir, EVALS_DIRECTORY, SHARED_CASE_FILE), code: "cases-invalid", cwd } as const;
  assertSafeLinks(source, [root, dir]);
  parseJson(readTextFile(source, MAX_CASE_FILE_BYTES), source);
}

function listFileNames(directory: string): string[] {
  try {
    return existsSync(directory) ? readdirSync(directory) : [];
  } catch {
    // `directory` is a file or is not readable, so it has no loadable cases.
    return [];
  }
}
