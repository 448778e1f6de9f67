import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDirectory, isInside } from "../../base/paths.js";
import { EVALS_DIRECTORY, IGNORE_FILE } from "../../project/names.js";
import type { Project } from "../../project/project.js";
import { readSkillDirectory, type SkillDirectory } from "../../project/skill-directory.js";
import { GIT_IGNORE_FILE } from "../../skill/bundle/git-ignore.js";

export interface WatchedSkill {
  directory: SkillDirectory;
  /** The real paths that the skill reaches through symlinks. */
  linkedPaths: string[];
  /** The digest and findings at the last lint. A save that changes neither emits no event. */
  signature?: string;
  /** Set only if the last lint found no error. */
  digest?: string;
}

export interface SkillChanges {
  /** The skills to lint again. The value is true if the skill's cases changed. */
  affectedSkills: Map<WatchedSkill, boolean>;
  /** The names of added and removed skills, and the old and new names of renamed skills. */
  changedNames: Set<string>;
  /** True if a skill may have been added, removed or moved. */
  needsDiscovery: boolean;
}

/** The skills being watched, by directory. */
export class SkillSet extends Map<string, WatchedSkill> {
  listDirectories(): SkillDirectory[] {
    return Array.from(this.values(), ({ directory }) => directory);
  }

  /** Returns the skills affected by changes to `paths`. With `hasNewConfig`, every skill is affected. */
  computeChanges(paths: string[], hasNewConfig: boolean): SkillChanges {
    const changes: SkillChanges = { affectedSkills: new Map(), changedNames: new Set(), needsDiscovery: hasNewConfig };
    const allSkills = [...this.values()];
    const skillsWithLinks = allSkills.filter(({ linkedPaths }) => linkedPaths.length > 0);
    for (const skill of hasNewConfig ? allSkills : []) changes.affectedSkills.set(skill, false);
    for (const path of paths) {
      const owner = this.findOwner(path);
      const linkingSkills = skillsWithLinks.filter(({ linkedPaths }) =>
        linkedPaths.some((linkedPath) => isInside(linkedPath, path)),
      );
      const isIgnoreFile = [IGNORE_FILE, GIT_IGNORE_FILE].includes(basename(path));
      const skillsUnderIgnoreFile = isIgnoreFile
        ? allSkills.filter(({ directory }) => isInside(dirname(path), directory.dir))
        : [];
      for (const skill of [...(owner ? [owner] : []), ...linkingSkills, ...skillsUnderIgnoreFile]) {
        const isCaseFile = isInside(join(skill.directory.dir, EVALS_DIRECTORY), path);
        changes.affectedSkills.set(skill, isCaseFile || (changes.affectedSkills.get(skill) ?? false));
        changes.needsDiscovery ||= !existsSync(skill.directory.file);
      }
      changes.needsDiscovery ||= !owner && (basename(path).toLowerCase() === "skill.md" || isDirectory(path));
    }
    return changes;
  }

  /** Adds and removes entries to match `discovered`. Returns the directories of the removed skills. */
  syncWithDiscovered(discovered: SkillDirectory[], { affectedSkills, changedNames }: SkillChanges): string[] {
    const files = new Set(discovered.map(({ file }) => file));
    const removed = [...this.values()].filter(({ directory }) => !files.has(directory.file));
    for (const skill of removed) {
      this.delete(skill.directory.dir);
      affectedSkills.delete(skill);
      changedNames.add(skill.directory.name);
    }
    for (const directory of discovered.filter(({ dir }) => !this.has(dir))) {
      const skill: WatchedSkill = { directory, linkedPaths: [] };
      this.set(directory.dir, skill);
      affectedSkills.set(skill, false);
      changedNames.add(directory.name);
    }
    return removed.map(({ directory }) => directory.dir);
  }

  /** Reloads `affectedSkills`, then adds the skills that share one of `changedNames`, because their findings can change. */
  reloadAffected({ affectedSkills, changedNames }: SkillChanges, project: Project): void {
    for (const skill of affectedSkills.keys()) {
      const previousName = skill.directory.name;
      skill.directory = readSkillDirectory(skill.directory.file, project);
      if (skill.directory.name !== previousName) changedNames.add(previousName).add(skill.directory.name);
    }
    for (const skill of changedNames.size > 0 ? this.values() : []) {
      if (changedNames.has(skill.directory.name) && !affectedSkills.has(skill)) affectedSkills.set(skill, false);
    }
  }

  private findOwner(path: string): WatchedSkill | undefined {
    return this.get(path) ?? (dirname(path) === path ? undefined : this.findOwner(dirname(path)));
  }
}
