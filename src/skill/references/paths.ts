import { addToGroup } from "../../base/groups.js";
import { findClosestMatch } from "../../base/suggest.js";

/** Characters that are valid in a path, but at which `findMentions` can split it. */
const WORD_DELIMITER = /[\s(),&'\u3000-\ud7af]/;

/** An index of a bundle's file and directory paths, with exact and approximate lookups. No path ends in `/`. */
export class BundlePaths {
  readonly files: ReadonlySet<string>;
  /** Maps each directory to all files under it, at any depth. */
  readonly directories = new Map<string, string[]>();
  private readonly pathsByLowerCaseName = new Map<string, string[]>();
  private readonly pathsWithDelimiters: string[];

  constructor(files: readonly string[]) {
    this.files = new Set(files);
    for (const file of files) {
      for (let end = file.indexOf("/"); end !== -1; end = file.indexOf("/", end + 1)) {
        addToGroup(this.directories, file.slice(0, end), file);
      }
    }
    for (const path of [...files, ...this.directories.keys()])
      addToGroup(this.pathsByLowerCaseName, getBaseName(path).toLowerCase(), path);
    this.pathsWithDelimiters = files.filter((file) => WORD_DELIMITER.test(file));
  }

  has(path: string): boolean {
    return this.files.has(path) || this.directories.has(path);
  }

  /** Whether any file or directory has the base name `name`, ignoring case. */
  hasName(name: string): boolean {
    return this.pathsByLowerCaseName.has(name.toLowerCase());
  }

  /** Returns the paths whose trailing segments equal `suffix`, ignoring case. */
  findBySuffix(suffix: string): string[] {
    const lowerCaseSuffix = `/${suffix.toLowerCase()}`;
    return (
      this.pathsByLowerCaseName
        .get(getBaseName(lowerCaseSuffix))
        ?.filter((path) => `/${path.toLowerCase()}`.endsWith(lowerCaseSuffix)) ?? []
    );
  }

  /** Returns the file that `text` ends with, among those whose path contains a `WORD_DELIMITER`. */
  findDelimitedPathAtEnd(text: string): string | undefined {
    return this.pathsWithDelimiters.find((file) =>
      text.endsWith(WORD_DELIMITER.test(getBaseName(file)) ? getBaseName(file) : file),
    );
  }

  /** Suggests a correction for the missing `path`: a file that was moved, has another extension or has a similar name. */
  findClosestPath(path: string): string | undefined {
    const name = getBaseName(path);
    const sameNamePaths = this.findBySuffix(name);
    if (sameNamePaths.length > 0 && name !== "SKILL.md")
      return findClosestMatch(path, sameNamePaths) ?? sameNamePaths[0];
    const getStem = (file: string) => getBaseName(file).replace(/\.[^.]*$/, "");
    const files = [...this.files].filter((file) => file !== "SKILL.md");
    const closestStem = findClosestMatch(getStem(path), files.map(getStem));
    const sameStemPaths = files.filter((file) => getStem(file) === closestStem);
    return (
      findClosestMatch(path, sameStemPaths) ??
      (closestStem === getStem(path) || path === name ? sameStemPaths[0] : undefined)
    );
  }
}

export function getBaseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Returns `""` for a path at the skill root. */
export function getDirectoryName(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** Joins and normalizes skill-relative paths. The result starts with `..` outside the skill, and is `""` for its root. */
export function joinPaths(directory: string, path: string): string {
  if (!/(?:^|\/)\.{0,2}(?:\/|$)/.test(path)) return directory === "" ? path : `${directory}/${path}`;
  const segments: string[] = [];
  for (const segment of `${directory}/${path}`.split("/")) {
    if (segment === ".." && segments.length > 0 && segments.at(-1) !== "..") segments.pop();
    else if (segment !== "" && segment !== ".") segments.push(segment);
  }
  return segments.join("/");
}

export function isOutsideSkill(path: string): boolean {
  return path === ".." || path.startsWith("../");
}
