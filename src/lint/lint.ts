import type { Surface } from "../platform/surfaces.js";
import type { Project } from "../project/project.js";
import { getShipSurfaces } from "../project/ship.js";
import type { SkillDirectory } from "../project/skill-directory.js";
import { readSkill } from "../skill/read.js";
import type { DirectorySkill } from "../skill/skill.js";
import { type Baseline, BaselineMatcher } from "./baseline/baseline.js";
import { readBaseline } from "./baseline/file.js";
import { applyRules } from "./engine.js";
import type { Finding } from "./finding.js";
import { LintedSkill, type LintRun } from "./linted-skill.js";
import { Peers } from "./peers.js";
import { DirectoryCache } from "./references/directory-cache.js";
import { GitIgnoreFiles } from "./references/git-ignore-files.js";
import { checkConfiguredRules, resolveLintSettings } from "./settings.js";

export interface LinterOptions extends Partial<Pick<LintRun, "forUpload" | "isRelease" | "checkCases">> {
  /** Default: every surface that the skill ships to. */
  surface?: Surface;
  /** Skills that are compared against, but not linted. May include the linted skills. */
  peers?: readonly SkillDirectory[];
  /** Default: the project's baseline. With `false`, recorded findings are reported too. */
  baseline?: Baseline | false;
}

/** Returns the findings of `skill`, sorted by file and position. */
export type Linter = (skill: DirectorySkill) => Finding[];

/**
 * Creates a linter for the skills in `directories`.
 * The caller reads each skill, so that it can upload or pack the same bytes that were linted.
 */
export function createLinter(
  project: Project,
  directories: readonly SkillDirectory[],
  options: LinterOptions = {},
): Linter {
  const { surface, isRelease = false, checkCases } = options;
  // If the config has `ship`, lint with the upload rules, so that `lint` and `publish` agree.
  const forUpload = options.forUpload || (project.config.ship !== undefined && surface === undefined);
  checkConfiguredRules(project);
  const baseline = (options.baseline ?? loadProjectBaseline(project)) || undefined;
  const run: LintRun = {
    project,
    peers: new Peers(directories, options.peers ?? []),
    disk: new DirectoryCache(),
    gitIgnoreFiles: new GitIgnoreFiles(project.root),
    forUpload,
    isRelease,
    listSurfaces(directory) {
      if (surface !== undefined) return [surface];
      const configuredSurface = resolveLintSettings(project, directory).surface;
      if (!forUpload) return [configuredSurface];
      return [
        ...getShipSurfaces(project, directory),
        ...(configuredSurface === "spec" && !options.forUpload ? [configuredSurface] : []),
      ];
    },
    checkCases,
  };
  return (skill) => {
    const { levels } = resolveLintSettings(project, skill.directory);
    const views = run.listSurfaces(skill.directory).map((viewSurface) => new LintedSkill(run, skill, viewSurface));
    return applyRules(views, { levels, baseline });
  };
}

export function loadProjectBaseline(project: Project): BaselineMatcher | undefined {
  const entries = readBaseline(project);
  return entries && new BaselineMatcher(entries);
}

/** Returns all findings, in the order of `directories`, then by file and position. */
export function lintDirectories(
  project: Project,
  directories: readonly SkillDirectory[],
  options: LinterOptions = {},
): Finding[] {
  const lint = createLinter(project, directories, options);
  return directories.flatMap((directory) => lint(readSkill(project, directory)));
}
