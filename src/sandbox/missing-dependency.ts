import { formatHint, type Hint, hint, suggestCommand } from "../base/hint.js";
import { isProgramInContainer, isProgramInstalledBySetup, LIBRARIES, NODE_PACKAGES } from "../platform/inventory.js";
import { isTopLevelModuleInContainer } from "../platform/python-modules.js";
import type { Sandbox } from "./sandbox.js";

// A leading underscore is skipped, because a Python built without sqlite3 reports the missing module as `_sqlite3`.
const MISSING_MODULE = /No module named '?_?([\w.]+)/g;
const MISSING_NODE_PACKAGE = /Cannot find (?:module|package) '([\w-]+)'/g;
const MISSING_PROGRAM_PATTERNS = [
  /\b([\w-]{1,30}): (?:command )?not found$/gm,
  /\benv: ['‘]?([\w-]+)['’]?: No such file/g,
  // `subprocess` and `open` raise the same FileNotFoundError. Only the traceback of `subprocess` has an `_execute_child` frame.
  /in _execute_child\n(?:.*\n){0,2}FileNotFoundError: .*: '([\w-]+)'/g,
];

const JUST_BASH_LIMITATIONS: [pattern: RegExp, description: string][] = [
  [/emscripten does not support processes/, "subprocesses in Python"],
  [/can't start new thread/, "threads in Python"],
  [/No time zone found with key [A-Z]/, "Python's time zone data"],
  [/just-bash cannot pass a file of over/, "Python's access to files of over 8 MiB"],
];

/** A module, program or feature that the API's container has and this sandbox does not. */
interface MissingDependency {
  description: string;
  isProvidedBySetup: boolean;
  /** Whether `sandbox setup` provides the dependency on other platforms, but not on this one. */
  isOmitted?: boolean;
}

export interface FailureText {
  /** The errors that the hooks logged, and the command's output if it failed. */
  errors: string;
  /** Searched only for missing programs, because a script may print a missing module's name and continue. */
  stderr: string;
}

/** Returns an explanation with help text if the command needed a dependency that only the API's container has. */
export function explainMissingDependency(sandbox: Sandbox, text: FailureText): string | undefined {
  const dependency = findMissingDependency(sandbox, text);
  return dependency && formatMissingDependency(sandbox, dependency);
}

/** Like `explainMissingDependency`, for a `feature` that the sandbox itself reported as unsupported. */
export function explainUnsupported(sandbox: Sandbox, feature: string): string {
  return formatMissingDependency(sandbox, { description: feature, isProvidedBySetup: true });
}

function formatMissingDependency(sandbox: Sandbox, dependency: MissingDependency): string {
  const help = dependency.isOmitted
    ? OMITTED_LIBRARY_HELP
    : formatHint(getInstallHint(sandbox, dependency.isProvidedBySetup));
  return `The command needs ${dependency.description}, which the API's container has and the local ${sandbox.kind} sandbox lacks: ${help}.`;
}

/** Whether `module` belongs to a library that setup omitted from `sandbox`. Running setup again would not add it. */
export function isOmittedModule({ omittedLibraries = [] }: Sandbox, module: string): boolean {
  const [topLevelName = ""] = module.split(".");
  return LIBRARIES.some(({ name, modules }) => omittedLibraries.includes(name) && modules.includes(topLevelName));
}

export const OMITTED_LIBRARY_HELP = "conda-forge has no build for this platform, so test with `--scripts-on target`";

export function getInstallHint({ kind, pythonSource }: Sandbox, isProvidedBySetup: boolean): Hint {
  const setupCommand = suggestCommand("sandbox", "setup");
  if (!isProvidedBySetup) {
    const installAdvice = kind === "bubblewrap" ? "install it under /usr or /usr/local, or " : "";
    return hint`${setupCommand} does not provide it, so ${installAdvice}test with \`--scripts-on target\``;
  }
  return pythonSource === "SKILLKIT_PYTHON"
    ? hint`add it to the environment that SKILLKIT_PYTHON names, or unset that and run ${setupCommand}`
    : hint`run ${setupCommand}`;
}

function findMissingDependency(sandbox: Sandbox, { errors, stderr }: FailureText): MissingDependency | undefined {
  const limitation = sandbox.kind === "just-bash" && JUST_BASH_LIMITATIONS.find(([pattern]) => pattern.test(errors));
  if (limitation) return { description: limitation[1], isProvidedBySetup: true };

  const module = listCaptures(MISSING_MODULE, errors).find(isTopLevelModuleInContainer);
  if (module)
    return {
      description: `the Python module ${module}`,
      isProvidedBySetup: true,
      isOmitted: isOmittedModule(sandbox, module),
    };
  const program = MISSING_PROGRAM_PATTERNS.flatMap((pattern) => listCaptures(pattern, `${errors}\n${stderr}`)).find(
    isProgramInContainer,
  );
  if (program) return { description: `the program ${program}`, isProvidedBySetup: isProgramInstalledBySetup(program) };
  const nodePackage = listCaptures(MISSING_NODE_PACKAGE, errors).find((name) => NODE_PACKAGES.includes(name));
  return nodePackage ? { description: `the Node package ${nodePackage}`, isProvidedBySetup: false } : undefined;
}

function listCaptures(pattern: RegExp, output: string): string[] {
  return [...output.matchAll(pattern)].map(([, name = ""]) => name);
}
