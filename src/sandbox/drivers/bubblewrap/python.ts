import { existsSync, readdirSync, realpathSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as v from "valibot";
import type { ProcessEnv } from "../../../base/context.js";
import { SkillkitError } from "../../../base/error.js";
import { isDirectory, isInside } from "../../../base/paths.js";
import { findProgram } from "../../../base/process.js";
import { tryProgram } from "../../programs.js";
import type { PythonPaths } from "../linux.js";

/** A Python on the host. The sandbox mounts it at the same paths. */
export interface HostPython extends PythonPaths {
  /** The files and directories that it needs in addition to the system paths. */
  files: string[];
}

/** The directories of a conda environment that are mounted. `conda-meta`, `pkgs`, `envs` and `.condarc` are not, because they can contain tokens and unrelated environments. */
const CONDA_SUBDIRECTORIES = [
  "bin",
  "sbin",
  "lib",
  "libexec",
  "share",
  "fonts",
  "ssl",
  "etc/fonts",
  "var/cache/fontconfig",
];

/** Prints an `Installation`, one field per line. */
const PRINT_INSTALLATION_SCRIPT = `import sys
print(sys.executable, sys.prefix, sys.base_prefix, "python%d.%d" % sys.version_info[:2], sep="\\n")`;
const AbsolutePath = v.pipe(v.string(), v.check<string>(isAbsolute));
const Installation = v.tuple([AbsolutePath, AbsolutePath, AbsolutePath, v.pipe(v.string(), v.startsWith("python3."))]);

export function getCondaPython(prefix: string): HostPython {
  return {
    executable: join(prefix, "bin/python3"),
    bin: join(prefix, "bin"),
    files: listExistingPaths(prefix, CONDA_SUBDIRECTORIES),
  };
}

/** Resolves `value`, the value of SKILLKIT_PYTHON: a conda environment, a venv or an interpreter. */
export async function resolveNamedPython(value: string, processEnv: ProcessEnv): Promise<HostPython> {
  const { PATH, HOME, PYENV_ROOT, PYENV_VERSION } = processEnv;
  const interpreter = resolveInterpreter(value, processEnv);
  const probeResult = await tryProgram(interpreter, ["-I", "-c", PRINT_INSTALLATION_SCRIPT], {
    PATH,
    HOME,
    PYENV_ROOT,
    PYENV_VERSION,
  });
  const fields = probeResult.stdout.trimEnd().split("\n").slice(-4);
  if (!v.is(Installation, fields)) {
    throw createInvalidPythonError(
      value,
      `is not a working Python 3${probeResult.failure ? ` (${probeResult.failure})` : ""}`,
    );
  }
  const [executable, prefix, basePrefix, libraryName] = fields;
  const realExecutable = realpathSync(executable);
  // A venv's base prefix can be a symlink. Python then uses both the symlink and its target, so both are mounted.
  const prefixes = [...new Set([prefix, basePrefix, realpathSync(basePrefix)])];
  const mountPaths = prefixes.flatMap((dir) => {
    if (!isCondaPrefix(dir)) return listPythonPaths(dir, libraryName);
    if (containsUserFiles(dir, HOME))
      throw createInvalidPythonError(
        value,
        `shares ${dir} with your own files, which must not be exposed to the sandbox`,
      );
    return listExistingPaths(dir, CONDA_SUBDIRECTORIES);
  });
  const interpreters = [realExecutable, executable].filter(
    (path) => !mountPaths.some((mountPath) => isInside(mountPath, path)),
  );
  const bin = isCondaPrefix(prefix) ? join(prefix, "bin") : undefined;
  return { executable, bin, files: [...new Set([...mountPaths, ...interpreters])] };
}

export function createInvalidPythonError(value: string, reason: string, help?: string): SkillkitError {
  return new SkillkitError("sandbox-unavailable", `SKILLKIT_PYTHON is "${value}", which ${reason}`, {
    help: help ?? "set it to a conda environment, a venv or a Python interpreter, or unset it",
  });
}

function resolveInterpreter(value: string, processEnv: ProcessEnv): string {
  if (!isAbsolute(value)) {
    const executable = value.includes("/") ? undefined : findProgram(value, processEnv);
    if (executable) return executable;
    throw createInvalidPythonError(
      value,
      "is neither an absolute path nor on the PATH",
      'use an absolute path, such as "$PWD/.venv"',
    );
  }
  const interpreter = [value, join(value, "bin/python3"), join(value, "bin/python")].find(
    (path) => existsSync(path) && !isDirectory(path),
  );
  if (interpreter) return interpreter;
  throw createInvalidPythonError(value, existsSync(value) ? "has no bin/python" : "does not exist");
}

/** Returns only Python's own files under `prefix`. The entire `prefix` must not be mounted, because it may be the project directory or ~/.local. */
function listPythonPaths(prefix: string, libraryName: string): string[] {
  const libraries = listExistingPaths(prefix, ["lib", "lib64"]).flatMap((dir) =>
    readdirSync(dir)
      .filter((name) => name === libraryName || /^lib.*\.so(\.[\d.]+)?$/.test(name))
      .map((name) => join(dir, name)),
  );
  return [...listExistingPaths(prefix, ["pyvenv.cfg"]), ...libraries.filter(existsSync)];
}

function isCondaPrefix(prefix: string): boolean {
  return existsSync(join(prefix, "conda-meta"));
}

function containsUserFiles(prefix: string, home: string | undefined): boolean {
  const isProject = listExistingPaths(prefix, [".git", "skillkit.config.json", "lockfile.skills.json"]).length > 0;
  return isProject || (home !== undefined && [home, join(home, ".local")].some((dir) => isInside(prefix, dir)));
}

function listExistingPaths(directory: string, names: readonly string[]): string[] {
  return names.map((name) => join(directory, name)).filter(existsSync);
}
