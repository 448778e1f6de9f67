import { basename, join } from "node:path";
import { compareText, listIfReadable } from "../base/paths.js";
import { getSkillRoots } from "./discover.js";
import { INSTALL_RECORD, PACK_RECORD, SKILL_FILE, TOOL_DIRECTORIES } from "./names.js";
import type { Project } from "./project.js";
import type { SkillDirectory } from "./skill-directory.js";

/** The search is only advisory, so it stops after this many directories, in breadth-first order. */
const MAX_DIRECTORIES = 1000;

/**
 * Returns the SKILL.md files that the default search misses because they are outside `skills/`. Returns [] if the config
 * sets `skills`. A directory with the same name as one of `discoveredSkills` is treated as a copy and omitted.
 */
export function findUndiscoveredSkills(project: Project, discoveredSkills: readonly SkillDirectory[]): string[] {
  const [skillRoot] = getSkillRoots(project);
  if (project.config.skills || skillRoot === project.root) return [];
  const knownNames = new Set(discoveredSkills.flatMap(({ name, dir }) => [name, basename(dir)]));
  const files: string[] = [];
  const directories = [project.root];
  for (const directory of directories) {
    // `directory` is outside the project's skills, so a read error is ignored.
    const entries = listIfReadable(directory);
    const hasEntry = (entryName: string) => entries.some(({ name }) => name === entryName);
    if (hasEntry(SKILL_FILE) && !knownNames.has(basename(directory))) files.push(join(directory, SKILL_FILE));
    if (directory !== project.root && [SKILL_FILE, INSTALL_RECORD, PACK_RECORD, "pyvenv.cfg"].some(hasEntry)) continue;
    for (const entry of entries) {
      const path = join(directory, entry.name);
      const shouldVisit = entry.isDirectory() && !TOOL_DIRECTORIES.has(entry.name) && path !== skillRoot;
      if (shouldVisit && directories.length < MAX_DIRECTORIES) directories.push(path);
    }
  }
  return files.sort(compareText);
}
