import type { Import } from "../../syntax/script-parts.js";
import type { SourceFile } from "../source-file.js";
import { type BundlePaths, getDirectoryName, joinPaths } from "./paths.js";

export interface ImportTarget {
  /** The bundled files that the import loads. */
  files: string[];
  /** The expected paths, if the import can only refer to a bundled file and none of them exists. */
  candidatePaths?: string[];
}

const SCRIPT_SUFFIXES = [
  "",
  ".js",
  ".mjs",
  ".cjs",
  ".ts",
  ".tsx",
  ".jsx",
  ".json",
  ".d.ts",
  "/index.js",
  "/index.ts",
  "/index.tsx",
  "/index.jsx",
];

export function resolveImport(script: SourceFile, imported: Import, bundle: BundlePaths): ImportTarget {
  const directory = getDirectoryName(script.path);
  if (script.kind === "python") return resolvePython(directory, imported, bundle);
  if (script.kind === "javascript" && !imported.specifier.startsWith(".")) return { files: [] };
  const path = joinPaths(directory, imported.specifier.replace(/[?#].*/, ""));
  // TypeScript imports a `.ts` file by its `.js` output name.
  const candidatePaths = [...SCRIPT_SUFFIXES.map((suffix) => path + suffix), path.replace(/js(x?)$/, "ts$1")];
  const resolvedPath = candidatePaths.find((candidatePath) => bundle.files.has(candidatePath));
  return resolvedPath ? { files: [resolvedPath] } : { files: [], candidatePaths };
}

function resolvePython(directory: string, { specifier, names }: Import, bundle: BundlePaths): ImportTarget {
  const dotCount = specifier.length - specifier.replace(/^\.+/, "").length;
  const module = specifier.slice(dotCount).replaceAll(".", "/");
  if (dotCount > 0) {
    const path = joinPaths(directory, "../".repeat(dotCount - 1) + module);
    const moduleExists = path === "" || bundle.directories.has(path) || bundle.files.has(`${path}.py`);
    return moduleExists
      ? { files: listModuleFiles(path, names, bundle) }
      : { files: [], candidatePaths: [`${path}.py`, path] };
  }
  // Scripts can add any directory to `sys.path`, so a module can be anywhere in the skill.
  const [topLevelName = ""] = module.split("/");
  const topLevelPaths = [
    ...bundle.findBySuffix(`${topLevelName}.py`),
    ...bundle.findBySuffix(topLevelName).filter((path) => containsPythonFile(path, bundle)),
  ];
  if (topLevelPaths.length === 0) return { files: [] };
  const sameCasePaths = topLevelPaths.filter((path) => path.replace(/\.py$/, "").endsWith(topLevelName));
  const siblingPaths = sameCasePaths.filter((path) => getDirectoryName(path) === directory);
  const paths = (siblingPaths.length > 0 ? siblingPaths : sameCasePaths).map((path) =>
    joinPaths(getDirectoryName(path), module),
  );
  const files = paths.flatMap((path) => listModuleFiles(path, names, bundle));
  const moduleExists = paths.some((path) => bundle.directories.has(path) || bundle.files.has(`${path}.py`));
  if (moduleExists) return { files };
  const isLocalPackage = sameCasePaths.some(
    (path) => bundle.directories.has(path) && [directory, ""].includes(getDirectoryName(path)),
  );
  if (isLocalPackage) return { files, candidatePaths: paths.map((path) => `${path}.py`) };
  const hasCaseMismatch = topLevelPaths.some(
    (path) => getDirectoryName(path) === directory && !sameCasePaths.includes(path),
  );
  return hasCaseMismatch
    ? { files, candidatePaths: [joinPaths(directory, `${module}.py`), joinPaths(directory, module)] }
    : { files };
}

function listModuleFiles(path: string, names: string[], bundle: BundlePaths): string[] {
  const modules = [path, ...names.map((name) => joinPaths(path, name))];
  return modules
    .flatMap((module) => [`${module}.py`, joinPaths(module, "__init__.py")])
    .filter((file) => bundle.files.has(file));
}

function containsPythonFile(directory: string, bundle: BundlePaths): boolean {
  return bundle.directories.get(directory)?.some((file) => file.endsWith(".py")) ?? false;
}
