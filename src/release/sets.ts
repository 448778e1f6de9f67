// A set is the list of skills that one application mounts. The config defines it, and each release records it in the
// lockfile.

import { SkillkitError } from "../base/error.js";
import { compareText } from "../base/paths.js";
import { suggestAlternatives } from "../base/suggest.js";
import { listApiEnvironments } from "../lockfile/entry.js";
import { endsWithRollback } from "../lockfile/log.js";
import { parseBuiltIn } from "../lockfile/parts.js";
import type { Lockfile } from "../lockfile/schema.js";
import { MAX_SKILLS_PER_REQUEST } from "../platform/api-limits.js";
import { createSkillMatcher, indexProjectSkills, isGlob } from "../project/discover.js";
import { CONFIG_FILE } from "../project/names.js";
import type { Project } from "../project/project.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { selectStore } from "./stores.js";

/** The members of a set in one environment. */
export interface SetMembers {
  /**
   * Pinned skill names, and built-in skills such as `anthropic:xlsx@20251013`. The runtime skips skills stored in git.
   */
  members: string[];
  /** The listed skills that have no pin in the environment. The set is not released while there are any. */
  missing: string[];
}

function listSetNames({ config }: Project): string[] {
  return Object.keys(config.sets ?? {});
}

/** The config's definition of one set. */
export class SetDefinition {
  readonly name: string;
  readonly builtIn: string[];
  private readonly project: Project;
  private readonly patterns: string[];
  private readonly isIncluded: ReturnType<typeof createSkillMatcher>;
  private readonly isExcluded: ReturnType<typeof createSkillMatcher>;
  private readonly directories: ReadonlyMap<string, SkillDirectory>;

  static loadAll(project: Project): SetDefinition[] {
    const names = listSetNames(project);
    if (names.length === 0) return [];
    const directories = indexProjectSkills(project);
    return names.map((name) => new SetDefinition(project, name, directories));
  }

  static loadByName(project: Project, name: string): SetDefinition {
    const set = SetDefinition.loadAll(project).find((definition) => definition.name === name);
    if (set) return set;
    throw new SkillkitError("set-unknown", `there is no set called "${name}"`, {
      help: suggestAlternatives(name, listSetNames(project)) ?? `name its skills under "sets" in ${CONFIG_FILE}`,
    });
  }

  private constructor(project: Project, name: string, directories: ReadonlyMap<string, SkillDirectory>) {
    const entries = [...new Set(project.config.sets?.[name])];
    const exclusions = entries.filter((entry) => entry.startsWith("!"));
    this.project = project;
    this.name = name;
    this.directories = directories;
    this.builtIn = entries.filter(parseBuiltIn);
    this.patterns = entries.filter((entry) => !parseBuiltIn(entry) && !exclusions.includes(entry));
    this.isIncluded = createSkillMatcher(project, this.patterns);
    this.isExcluded = createSkillMatcher(
      project,
      exclusions.map((entry) => entry.slice(1)),
    );
  }

  includesSkill(skill: string): boolean {
    const directory = this.directories.get(skill);
    return this.isIncluded(skill, directory) && !this.isExcluded(skill, directory);
  }

  /** Whether the set lists `skill` by its exact name, as opposed to by a glob or a directory. */
  listsByName(skill: string): boolean {
    return this.patterns.includes(skill);
  }

  listSelectedDirectories(): SkillDirectory[] {
    return [...this.directories.values()].filter(({ name }) => this.includesSkill(name));
  }

  /** The set's non-glob patterns that match none of `skills`. */
  findMissingMembers(skills: readonly string[]): string[] {
    return this.patterns.filter((pattern) => {
      const matchesPattern = createSkillMatcher(this.project, [pattern]);
      return !isGlob(pattern) && !skills.some((skill) => matchesPattern(skill, this.directories.get(skill)));
    });
  }

  /**
   * A glob matches only pinned skills. A skill whose pin was removed by a rollback is not `missing`, so the set can
   * still be released.
   */
  resolveMembers({ skills }: Lockfile, env: string): SetMembers {
    const selected = [...skills].filter(([name]) => this.includesSkill(name));
    const pinned = selected.filter(([, { pins }]) => pins[env]).map(([name]) => name);
    const withdrawn = selected.filter(([, entry]) => endsWithRollback(entry, env));
    return {
      members: [...pinned, ...this.builtIn].sort(compareText),
      missing: this.findMissingMembers([...pinned, ...withdrawn.map(([name]) => name)]),
    };
  }

  /**
   * Throws if one request could not mount the set. The size counts the set's skill directories that ship to the API,
   * its members among `pinned`, and its built-in skills.
   */
  assertSizeLimit(pinned: readonly string[] = []): void {
    const apiDirectories = this.listSelectedDirectories().filter(
      (directory) => selectStore(this.project, directory) === "api",
    );
    const memberNames = new Set([
      ...apiDirectories.map(({ name }) => name),
      ...pinned.filter((name) => this.includesSkill(name)),
    ]);
    const size = memberNames.size + this.builtIn.length;
    const builtInNames = this.builtIn.map((member) => parseBuiltIn(member)?.name);
    const duplicateName = builtInNames.find((name, index) => builtInNames.indexOf(name) !== index);
    if (duplicateName)
      throw new SkillkitError("config-invalid", `the set ${this.name} has two versions of anthropic:${duplicateName}`);
    if (size <= MAX_SKILLS_PER_REQUEST) return;
    const message = `the set ${this.name} has ${size} skills, but a request can mount at most ${MAX_SKILLS_PER_REQUEST}`;
    throw new SkillkitError("too-many-skills", message, {
      help: `split it in ${CONFIG_FILE}, or exclude skills with "!name"`,
    });
  }
}

/** The skills that a request in `env` can mount. */
export function listApiPinnedNames({ skills }: Lockfile, env: string): string[] {
  return [...skills].filter(([, entry]) => listApiEnvironments(entry).includes(env)).map(([name]) => name);
}

export function assertSetSizeLimits(project: Project, lockfile: Lockfile, env: string): void {
  for (const set of SetDefinition.loadAll(project)) set.assertSizeLimit(listApiPinnedNames(lockfile, env));
}

/** Throws if a set lists `skill` by name. If `isPinned`, also throws if a set selects `skill` by a glob or a path. */
export function assertNotInSet(project: Project, skill: string, { isPinned }: { isPinned: boolean }): void {
  const dependentSets = SetDefinition.loadAll(project).filter(
    (set) => set.listsByName(skill) || (isPinned && set.includesSkill(skill)),
  );
  if (dependentSets.length === 0) return;
  const setList = dependentSets.map(({ name }) => name).join(" and ");
  throw new SkillkitError("in-set", `${skill} is in the ${dependentSets.length > 1 ? "sets" : "set"} ${setList}`, {
    help: `remove it from the set in ${CONFIG_FILE} first; if a glob selects it, add "!${skill}"`,
  });
}
