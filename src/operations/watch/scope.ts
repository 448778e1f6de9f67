import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { isDirectory, resolveUserPath } from "../../base/paths.js";
import { discoverProjectSkills, discoverSkills, getSkillRoots } from "../../project/discover.js";
import type { Project } from "../../project/project.js";
import type { SkillDirectory } from "../../project/skill-directory.js";

/** Selects the skills to watch as skills are added and removed. A skill that was selected by name stays selected if its directory or its name changes. */
export class WatchScope {
  private readonly paths: string[];
  private readonly names: string[];

  /** Throws if one of `selectors` matches no skill. */
  constructor(project: Project, selectors: readonly string[]) {
    const selected = selectors.length > 0 ? discoverSkills(project, selectors).skills : [];
    const projectSkillNames = selectors.length > 0 ? discoverProjectSkills(project).skills.map(({ name }) => name) : [];
    this.names = selectors.filter(
      (selector) => projectSkillNames.includes(selector) && selected.some(({ name }) => name === selector),
    );
    this.paths = selectors
      .filter((selector) => !this.names.includes(selector))
      .map((selector) => resolveUserPath(selector, project.cwd))
      .map((path) => (isDirectory(path) ? path : dirname(path)));
  }

  /** Returns the directories in which selected skills can appear. */
  listRoots(project: Project): string[] {
    const searchesProject = this.names.length > 0 || this.paths.length === 0;
    return [...(searchesProject ? getSkillRoots(project) : []), ...this.paths.filter(existsSync)];
  }

  /** Returns the skills that are currently selected. `watched` holds the directories that are already being watched. */
  findSkills(project: Project, watched: { has(dir: string): boolean }): SkillDirectory[] {
    if (this.names.length + this.paths.length === 0) return discoverProjectSkills(project).skills;
    const allSkills = this.names.length > 0 ? discoverProjectSkills(project).skills : [];
    return [
      ...allSkills.filter(({ name, dir }) => this.names.includes(name) || watched.has(dir)),
      ...this.paths.flatMap((path) => discoverSkillsUnder(project, path)),
    ];
  }
}

function discoverSkillsUnder(project: Project, path: string): SkillDirectory[] {
  try {
    return discoverSkills(project, [path]).skills;
  } catch (error) {
    if (error instanceof SkillkitError && ["no-skills", "skill-not-found"].includes(error.code)) return [];
    throw error;
  }
}
