import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { addToGroup } from "../../base/groups.js";
import { isInside } from "../../base/paths.js";
import { joinPaths } from "../../skill/references/paths.js";

/** The subdirectories of a skill that are searched for a bare file name. */
const SEARCH_SUBDIRECTORIES = ["scripts", "references", "reference", ""];

/**
 * Cached file lookups in and around the skill directories.
 * They use directory listings, so they are case-sensitive on every file system.
 */
export class DirectoryCache {
  private readonly listings = new Map<string, Set<string>>();
  private readonly skillIndexCache = new Map<string, Map<string, string[]>>();
  private readonly linkTargetDirectories = new Map<string, string | undefined>();

  /** Resolves the POSIX `path`, which may start with `..`, against `directory`. Returns undefined if it does not exist. */
  find(directory: string, path: string): string | undefined {
    let currentPath = directory;
    for (const segment of path.split("/")) {
      if (segment !== ".." && !this.listDirectory(currentPath).has(segment)) return undefined;
      currentPath =
        segment === ".."
          ? dirname(currentPath)
          : currentPath.endsWith(sep)
            ? currentPath + segment
            : currentPath + sep + segment;
    }
    return currentPath;
  }

  /** Returns the directory of the link target, if `file` is a symbolic link to a file outside `skillDir`. */
  findLinkTargetDirectory(file: string, skillDir: string): string | undefined {
    if (!this.linkTargetDirectories.has(file)) {
      const realPath = realpathSync.native(file);
      this.linkTargetDirectories.set(
        file,
        isInside(realpathSync.native(skillDir), realPath) ? undefined : dirname(realPath),
      );
    }
    return this.linkTargetDirectories.get(file);
  }

  isSkill(directory: string): boolean {
    return this.listDirectory(directory).has("SKILL.md");
  }

  /** Finds the file `name` in the `SEARCH_SUBDIRECTORIES` of `directory`. */
  findByName(directory: string, name: string): string | undefined {
    return SEARCH_SUBDIRECTORIES.map((subdirectory) => this.find(directory, joinPaths(subdirectory, name))).find(
      Boolean,
    );
  }

  /** Finds `path` in the sibling skills of `skillDir`. */
  findInSiblings(skillDir: string, path: string): string[] {
    const siblings = this.indexSkillsByEntry(dirname(skillDir), "").get(path.split("/")[0] ?? "") ?? [];
    return siblings.flatMap((sibling) => (sibling === skillDir ? [] : (this.find(sibling, path) ?? [])));
  }

  /** Finds the bare file `name` in the sibling skills of `skillDir`. */
  findByNameInSiblings(skillDir: string, name: string): string[] {
    return SEARCH_SUBDIRECTORIES.flatMap((subdirectory) => {
      const siblings = this.indexSkillsByEntry(dirname(skillDir), subdirectory).get(name) ?? [];
      return siblings.filter((sibling) => sibling !== skillDir).map((sibling) => join(sibling, subdirectory, name));
    });
  }

  /** Maps each entry name to the skills in `parent` that have it in `subdirectory`. */
  private indexSkillsByEntry(parent: string, subdirectory: string): Map<string, string[]> {
    const key = parent + sep + subdirectory;
    const cached = this.skillIndexCache.get(key);
    if (cached) return cached;
    const skillsByEntry = new Map<string, string[]>();
    // In a `skills` directory, a subdirectory without SKILL.md contains shared files, so it is indexed too.
    const isSkillsDirectory = basename(parent) === "skills";
    for (const name of this.listDirectory(parent)) {
      const sibling = join(parent, name);
      const directory = subdirectory === "" ? sibling : this.find(sibling, subdirectory);
      if (directory && (isSkillsDirectory || this.isSkill(sibling)))
        for (const entry of this.listDirectory(directory)) addToGroup(skillsByEntry, entry, sibling);
    }
    this.skillIndexCache.set(key, skillsByEntry);
    return skillsByEntry;
  }

  private listDirectory(directory: string): Set<string> {
    const names =
      this.listings.get(directory) ?? new Set(readDirectoryNames(directory).map((name) => name.normalize("NFC")));
    this.listings.set(directory, names);
    return names;
  }
}

function readDirectoryNames(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    // `directory` is a file or is unreadable, so no reference can resolve inside it.
    return [];
  }
}
