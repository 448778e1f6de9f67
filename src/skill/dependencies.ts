import { isBuiltin } from "node:module";
import { isUnusedSample } from "./active-scripts.js";
import { getSkillTexts } from "./analysis.js";
import type { Skill } from "./skill.js";
import type { SourceFile } from "./source-file.js";

/** A module, package or program outside the bundle that a script uses. */
export interface Dependency {
  kind: "modules" | "nodePackages" | "programs";
  name: string;
  /** The script handles its absence. */
  optional: boolean;
}

/** Lists what the scripts of `skill` import, their interpreters, and the programs that its shell scripts run. */
export function listSkillDependencies(skill: Skill): Dependency[] {
  const bundledNames = listBundledModules(skill.selection.files.map(({ path }) => path));
  return [...getSkillTexts(skill).files.values()]
    .filter((file) => !isUnusedSample(skill, file))
    .flatMap(listFileDependencies)
    .filter(({ kind, name }) => name !== "" && !(kind === "modules" && bundledNames.has(name.toLowerCase())));
}

/**
 * Returns the lower-cased names of all Python files and their ancestor directories.
 * Any of them may be importable, because scripts can extend `sys.path`.
 */
export function listBundledModules(files: Iterable<string>): Set<string> {
  const sources = [...files].filter((path) => path.endsWith(".py"));
  return new Set(sources.flatMap((path) => path.slice(0, -".py".length).toLowerCase().split("/")));
}

function listFileDependencies({ kind, script }: SourceFile): Dependency[] {
  if (script === undefined) return [];
  if (kind === "shell") return script.commands.map(({ words }) => createProgramDependency(words[0]?.value ?? ""));
  const imports = script.findImports(() => true);
  if (kind === "python") {
    return imports.map(({ specifier, optional }) => ({
      kind: "modules",
      name: specifier.split(".")[0] ?? "",
      optional,
    }));
  }
  const packages = imports.flatMap(({ specifier, optional }): Dependency[] => {
    const name = parseNodePackageName(specifier);
    return name === undefined ? [] : [{ kind: "nodePackages", name, optional }];
  });
  return [createProgramDependency("node"), ...packages];
}

/** Returns undefined if `specifier` is a file path, a URL or a Node built-in. */
export function parseNodePackageName(specifier: string): string | undefined {
  return isBuiltin(specifier) ? undefined : /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0];
}

function createProgramDependency(name: string): Dependency {
  return { kind: "programs", name, optional: false };
}
