import type { ContainerDisk } from "../disk.js";
import type { Shell } from "../shell/state.js";
import { resolvePath } from "../unknown.js";

/** Returns Python's `sys.path`, without the installed libraries. */
export function buildSearchPath(firstDirectory: string, { variables, exported, cwd }: Shell): string[] {
  const [pythonPath] = (exported.has("PYTHONPATH") && variables.get("PYTHONPATH")) || [];
  return [firstDirectory, ...(pythonPath?.split(":") ?? []).map((directory) => resolvePath(cwd, directory))];
}

/** Returns the file of `module`, if it is known to exist. For a package, that is its `entry` file. */
export function findModule(
  module: string,
  searchPath: readonly string[],
  disk: ContainerDisk,
  entry: "__init__" | "__main__",
): string | undefined {
  const path = module.replaceAll(".", "/");
  return searchPath
    .flatMap((directory) => [`${directory}/${path}/${entry}.py`, `${directory}/${path}.py`])
    .find((file) => disk.getEntryKind(file) === "file" || disk.writtenFiles.has(file));
}

export interface ImportedModule {
  name: string;
  /** False if `name` may be a namespace package, or an attribute of a module. */
  isRequired: boolean;
}

/** Returns the modules that the import `statement` loads, in order. */
export function parseImportedModules(statement: string): ImportedModule[] {
  const [, from, list = ""] = /^(?:from\s+\.*([\w.]*)\s+)?import(.*)/s.exec(statement.replace(/#.*/g, "")) ?? [];
  const names = list.split(",").flatMap((item) => /[\w.]+/.exec(item) ?? []);
  const expandParents = (name: string) =>
    name.split(".").map((_, index, parts) => ({
      name: parts.slice(0, index + 1).join("."),
      isRequired: index === parts.length - 1,
    }));
  if (!from) return names.flatMap(expandParents);
  return [...expandParents(from), ...names.map((name) => ({ name: `${from}.${name}`, isRequired: false }))];
}
