import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { compareText, isDirectory } from "../../base/paths.js";
import { assertSafeLinks } from "../../project/links.js";
import { EVALS_DIRECTORY, RECORDINGS_DIRECTORY, SKILL_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";
import { MAX_CASE_FILE_BYTES } from "../../project/test-config.js";
import { getExclusionReasonByName } from "../../skill/bundle/exclusions.js";
import { type CaseFileFormat, detectFormat } from "./case-file-format.js";

export interface CaseFile {
  /** POSIX path relative to evals/. */
  path: string;
  format: CaseFileFormat;
}

export const CASES_DIRECTORY = "cases";

const DATA_FILE_NAME = /\.(?:ya?ml|jsonc?)(?:\.txt)?$/i;
/** Matches the files that `tune --draft-queries` writes for review. */
export const DRAFT_FILE_NAME = /\.draft\./;
/** Directories of inputs and outputs, which may contain sample case files. skill-creator stores its inputs in `files`. */
const DATA_DIRECTORIES = ["fixtures", "files", RECORDINGS_DIRECTORY];

/** Finds case files under evals/ recursively, by content. Skips `knownPaths`. */
export function findExtraCaseFiles(project: Project, skill: SkillDirectory, knownPaths: readonly string[]): CaseFile[] {
  const evalsDirectory = join(skill.dir, EVALS_DIRECTORY);
  return listDataFiles(project, skill)
    .filter((path) => !knownPaths.includes(path))
    .flatMap((path) => {
      const format = detectFileFormat(join(evalsDirectory, path));
      // Other tools copy evals.json into their result directories, so that format is ignored in every subdirectory except cases/.
      const isCopy = format !== "cases" && path.includes("/") && !isInCasesDirectory(path);
      return format && !isCopy ? [{ path, format }] : [];
    });
}

/** Detects the format even if `file` is too large or is not UTF-8, so that the loader reports those errors instead of skipping the file. */
export function detectFileFormat(file: string): CaseFileFormat | undefined {
  const stats = statSync(file);
  if (!stats.isFile()) return undefined;
  const head = Buffer.alloc(Math.min(stats.size, MAX_CASE_FILE_BYTES));
  const descriptor = openSync(file, "r");
  try {
    readSync(descriptor, head);
  } finally {
    closeSync(descriptor);
  }
  return detectFormat(head.toString().replace(/[\0\ufeff\ufffd]/g, ""));
}

function listDataFiles(project: Project, skill: SkillDirectory): string[] {
  const evalsDirectory = join(skill.dir, EVALS_DIRECTORY);
  const paths: string[] = [];
  const directories = isDirectory(evalsDirectory) ? [""] : [];
  const visited = new Set<string>();
  for (const directory of directories) {
    const absolutePath = join(evalsDirectory, directory);
    const realPath = realpathSync.native(absolutePath);
    if (visited.has(realPath) || (directory && existsSync(join(absolutePath, SKILL_FILE)))) continue;
    visited.add(realPath);
    for (const entry of readdirSync(absolutePath, { withFileTypes: true })) {
      const { name } = entry;
      if (name.startsWith(".") || getExclusionReasonByName(name) || DATA_DIRECTORIES.includes(name)) continue;
      const path = posix.join(directory, name);
      const isLink = entry.isSymbolicLink();
      const linkError = isLink ? getLinkError(project, skill, join(absolutePath, name)) : undefined;
      // An unsafe symlink is never opened. Under cases/ it is assumed to be a case file and is an error; elsewhere it is skipped.
      if (linkError && isInCasesDirectory(path)) throw linkError;
      if (linkError) continue;
      if (isLink ? isDirectory(join(absolutePath, name)) : entry.isDirectory()) directories.push(path);
      else if (DATA_FILE_NAME.test(name) && !DRAFT_FILE_NAME.test(name)) paths.push(path);
    }
  }
  return paths.sort(compareText);
}

function isInCasesDirectory(path: string): boolean {
  return path.split("/")[0] === CASES_DIRECTORY;
}

function getLinkError({ root, cwd }: Project, skill: SkillDirectory, file: string): SkillkitError | undefined {
  try {
    assertSafeLinks({ file, code: "cases-invalid", cwd }, [root, skill.dir]);
    return undefined;
  } catch (error) {
    if (error instanceof SkillkitError) return error;
    throw error;
  }
}
