import { type Dirent, existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { compareText, isDirectory } from "../base/paths.js";
import { toSkillkitError } from "../base/system-error.js";
import { readInstallEntries } from "./install-record.js";
import { INSTALL_RECORD, PACK_RECORD, SKILL_FILE, TOOL_DIRECTORIES } from "./names.js";

export interface SkippedPath {
  path: string;
  reason: string;
}

export interface SearchResult {
  /** The SKILL.md of each skill. */
  files: string[];
  skipped: SkippedPath[];
}

/** Finds the skills under `startDirectory`. Does not descend into a skill, and skips links to a skill already found. */
export function searchSkills(startDirectory: string, cwd: string): SearchResult {
  const result: SearchResult = { files: [], skipped: [] };
  const visitedPaths = new Set<string>();
  // Links are visited last, so that a skill is reported under its real path.
  const links: string[] = [];

  /** Returns false if `realPath` was already visited. */
  const markVisited = (realPath: string) => !visitedPaths.has(realPath) && Boolean(visitedPaths.add(realPath));

  const visit = (directory: string, realPath: string) => {
    if (!markVisited(realPath)) return;
    const entries = listDirectory(directory, result, cwd);
    if (entries.some(({ name }) => name === PACK_RECORD)) return;
    const isSkillsDirectory = basename(directory) === "skills";
    const skillFile = findSkillFile(entries);
    if (skillFile?.isSymbolicLink()) links.push(join(directory, skillFile.name));
    else if (skillFile && markVisited(join(realPath, skillFile.name)))
      result.files.push(join(directory, skillFile.name));
    // `pyvenv.cfg` marks a Python virtual environment.
    if (skillFile || entries.some(({ name }) => name === "pyvenv.cfg")) return;

    const installedSkills = entries.some(({ name }) => name === INSTALL_RECORD)
      ? readInstallEntries(directory, cwd)
      : undefined;
    for (const entry of entries) {
      if (TOOL_DIRECTORIES.has(entry.name) || installedSkills?.has(entry.name)) continue;
      if (entry.isDirectory()) visit(join(directory, entry.name), join(realPath, entry.name));
      else if (entry.isSymbolicLink() && isPossibleSkill(join(directory, entry.name), isSkillsDirectory))
        links.push(join(directory, entry.name));
    }
  };

  visit(startDirectory, realpathSync(startDirectory));
  for (const link of links) {
    if (!existsSync(link)) result.skipped.push({ path: link, reason: "it is a broken symbolic link" });
    else if (isDirectory(link)) visit(link, realpathSync(link));
    else if (markVisited(realpathSync(link))) result.files.push(link);
  }
  result.files.sort(compareText);
  return result;
}

/** Also matches a wrong-case `skill.md`, so that lint can report it. */
export function findSkillFile(entries: Dirent[]): Dirent | undefined {
  const candidates = entries.filter((entry) => entry.name.toLowerCase() === "skill.md" && !entry.isDirectory());
  return candidates.find(({ name }) => name === SKILL_FILE) ?? candidates[0];
}

/** A broken link in a `skills` directory probably pointed to a skill, so it is included to produce a warning. */
function isPossibleSkill(link: string, isInSkillsDirectory: boolean): boolean {
  return isDirectory(link) || (isInSkillsDirectory && !existsSync(link));
}

function listDirectory(directory: string, { files, skipped }: SearchResult, cwd: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name));
  } catch (error) {
    // An unreadable directory inside `skills/` is treated as a skill, so that lint fails instead of a release silently omitting it.
    if (basename(dirname(directory)) === "skills") files.push(join(directory, SKILL_FILE));
    else skipped.push({ path: directory, reason: toSkillkitError(error, cwd).message });
    return [];
  }
}
