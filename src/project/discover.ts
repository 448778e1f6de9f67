import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { SkillkitError } from "../base/error.js";
import { isDirectory, isInside, resolveUserPath, toDiskCase, toDisplayPath, toPosix } from "../base/paths.js";
import { suggestAlternatives } from "../base/suggest.js";
import { CONFIG_FILE, SKILL_FILE } from "./names.js";
import type { Project } from "./project.js";
import { findSkillFile, type SearchResult, type SkippedPath, searchSkills } from "./search.js";
import { readSkillDirectory, type SkillDirectory } from "./skill-directory.js";

export interface Discovery {
  skills: SkillDirectory[];
  /** Unreadable paths that may be or contain a skill. */
  skipped: SkippedPath[];
}

/**
 * Returns the skills that `selectors` match by name or path, or all project skills if it is empty. Throws if none is
 * found.
 */
export function discoverSkills(project: Project, selectors: readonly string[] = []): Discovery {
  if (selectors.length === 0) {
    const discovery = discoverProjectSkills(project);
    if (discovery.skills.length === 0) throw createNoSkillsError(project, getSkillRoots(project), discovery.skipped);
    return discovery;
  }

  let cachedSkills: SkillDirectory[] | undefined;
  const getProjectSkills = () => {
    cachedSkills ??= discoverProjectSkills(project).skills;
    return cachedSkills;
  };
  const discoveries = selectors.map((selector) => resolveSelector(project, selector, getProjectSkills));
  const skillsByFile = new Map(discoveries.flatMap(({ skills }) => skills).map((skill) => [skill.file, skill]));
  return { skills: [...skillsByFile.values()], skipped: discoveries.flatMap(({ skipped }) => skipped) };
}

/** Returns all of the project's skills. Does not throw if there are none. */
export function discoverProjectSkills(project: Project): Discovery {
  const results = getSkillRoots(project).map((root) => searchSkills(root, project.cwd));
  const isIncluded = createConfigFilter(project);
  return readSearchResult(project, {
    files: [...new Set(results.flatMap(({ files }) => files))].filter(isIncluded),
    skipped: results.flatMap(({ skipped }) => skipped).filter(({ path }) => isIncluded(path)),
  });
}

/** The project's skill directories by name. Does not throw for a duplicate name: the last such directory is used. */
export function indexProjectSkills(project: Project): Map<string, SkillDirectory> {
  return new Map(discoverProjectSkills(project).skills.map((directory) => [directory.name, directory]));
}

/** Returns the directories that are searched when no selector is passed. */
export function getSkillRoots({ root, config }: Project): string[] {
  if (!config.skills) return [isDirectory(join(root, "skills")) ? join(root, "skills") : root];
  const globs = config.skills.filter((glob) => !glob.startsWith("!"));
  const roots = globs.map((glob) => {
    const base = resolve(root, picomatch.scan(normalizeGlob(glob)).base);
    if (existsSync(base)) return isDirectory(base) ? base : dirname(base);
    throw new SkillkitError(
      "config-invalid",
      `${CONFIG_FILE}: "skills" contains "${glob}", but its directory does not exist`,
      {
        help: "globs are relative to the config file's directory",
        location: { file: join(root, CONFIG_FILE) },
      },
    );
  });
  return [...new Set(roots)];
}

function resolveSelector(project: Project, selector: string, getProjectSkills: () => SkillDirectory[]): Discovery {
  const path = toDiskCase(resolveUserPath(selector, project.cwd));
  const couldBeName = !/[/\\.]/.test(selector);
  if (couldBeName && !isSkill(path)) {
    const skills = getProjectSkills().filter(({ name }) => name === selector);
    if (skills.length > 0) return { skills, skipped: [] };
  }
  if (isGlob(selector) && !existsSync(path)) {
    const isSelected = createSkillMatcher(project, [selector, toPosix(relative(project.root, path))]);
    const skills = getProjectSkills().filter((skill) => isSelected(skill.name, skill));
    if (skills.length > 0) return { skills, skipped: [] };
  }
  if (selector === "" || !existsSync(path)) {
    const names = couldBeName ? getProjectSkills().map(({ name }) => name) : [];
    throw new SkillkitError("skill-not-found", `no skill or path is called "${selector}"`, {
      help: suggestAlternatives(selector, names) ?? "pass a skill name, a skill directory, or a directory to search",
    });
  }
  if (!isDirectory(path) && basename(path).toLowerCase() !== "skill.md") {
    throw new SkillkitError(
      "skill-not-found",
      `${toDisplayPath(path, project.cwd)} is neither a directory nor a ${SKILL_FILE}`,
      {
        help: "pass the skill's directory",
      },
    );
  }
  const discovery = readSearchResult(project, searchSkills(isDirectory(path) ? path : dirname(path), project.cwd));
  if (discovery.skills.length === 0) throw createNoSkillsError(project, [path], discovery.skipped);
  return discovery;
}

function isSkill(path: string): boolean {
  return isDirectory(path) && findSkillFile(readdirSync(path, { withFileTypes: true })) !== undefined;
}

function readSearchResult(project: Project, { files, skipped }: SearchResult): Discovery {
  return { skills: files.map((file) => readSkillDirectory(file, project)), skipped };
}

/** A glob in `config.skills` matches a skill by its SKILL.md, its directory or an ancestor directory. */
function createConfigFilter({ root, config }: Project): (file: string) => boolean {
  if (!config.skills) return () => true;

  const isIncluded = createGlobMatcher(config.skills.filter((glob) => !glob.startsWith("!")));
  const isExcluded = createGlobMatcher(
    config.skills.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)),
  );
  return (file) => {
    const path = toPosix(relative(root, file));
    return isIncluded(path) && !isExcluded(path);
  };
}

/** Whether discovery would consider a SKILL.md at the path `file`. */
export function isInSearchScope(project: Project, file: string): boolean {
  return getSkillRoots(project).some((root) => isInside(root, file)) && createConfigFilter(project)(file);
}

export function isGlob(pattern: string): boolean {
  return picomatch.scan(pattern).isGlob;
}

/** Whether any of `patterns` matches the skill. A pattern is a name, or a glob for names or directories. */
export function isSelectedBy(
  project: Project,
  patterns: readonly string[],
  name: string,
  directory?: SkillDirectory,
): boolean {
  return createSkillMatcher(project, patterns)(name, directory);
}

/** Compiles `patterns` into a predicate that is equivalent to `isSelectedBy`. */
export function createSkillMatcher(
  { root }: Project,
  patterns: readonly string[],
): (name: string, directory?: Partial<Pick<SkillDirectory, "file">>) => boolean {
  const matches = createGlobMatcher(patterns.filter((pattern) => pattern !== "" && !pattern.startsWith("!")));
  return (name, directory) =>
    matches(name) || (directory?.file !== undefined && matches(toPosix(relative(root, directory.file))));
}

function createGlobMatcher(globs: readonly string[]): (path: string) => boolean {
  return picomatch(
    globs.map(normalizeGlob).flatMap((glob) => (glob === "." ? ["**"] : [glob, `${glob}/**`])),
    { dot: true },
  );
}

function normalizeGlob(glob: string): string {
  return glob.replaceAll("\\", "/").replace(/^\.\/|\/+$/g, "") || ".";
}

function createNoSkillsError({ cwd }: Project, directories: string[], skipped: SkippedPath[]): SkillkitError {
  const searchedPaths =
    directories.map((directory) => `${toDisplayPath(directory, cwd)}/`).join(", ") || `the globs of ${CONFIG_FILE}`;
  const [firstSkipped] = skipped;
  return new SkillkitError("no-skills", `found no ${SKILL_FILE} in ${searchedPaths}`, {
    help: firstSkipped
      ? `${toDisplayPath(firstSkipped.path, cwd)} was skipped: ${firstSkipped.reason}`
      : `a skill is a directory with a ${SKILL_FILE}; \`skillkit new <name>\` creates one`,
  });
}
