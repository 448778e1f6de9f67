import { formatList } from "../../base/format.js";
import { formatHint, hint, suggestCommand } from "../../base/hint.js";
import { compareText } from "../../base/paths.js";
import { isProgramInContainer, isProgramInstalledBySetup, NODE_PACKAGES } from "../../platform/inventory.js";
import { isModuleInContainer, isTopLevelModuleInContainer } from "../../platform/python-modules.js";
import { API_PYTHON, isApiPython } from "../../platform/sandbox-info.js";
import { findMissingDependencies } from "../../sandbox/dependency-check.js";
import { getInstallHint, isOmittedModule, OMITTED_LIBRARY_HELP } from "../../sandbox/missing-dependency.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { type Dependency, listSkillDependencies } from "../../skill/dependencies.js";
import type { Skill } from "../../skill/skill.js";
import { type CheckResult, createOkResult, createWarningResult } from "./check.js";

/** A dependency of the project's scripts. It is `optional` only if every script treats it as optional. */
interface ProjectDependency extends Dependency {
  skills: string[];
}

const SETUP_COMMAND = suggestCommand("sandbox", "setup");
const MAX_LISTED_SKILLS = 3;

const PYTHON_SOURCE_LABELS: Record<Sandbox["pythonSource"], string> = {
  SKILLKIT_PYTHON: " from SKILLKIT_PYTHON",
  setup: " from sandbox setup",
  "built-in": "",
};

export function checkSandbox(sandbox: Sandbox): CheckResult {
  const { kind, pythonVersion, pythonSource, fallback, isOutdated, omittedLibraries = [] } = sandbox;
  const omittedSuffix =
    omittedLibraries.length > 0
      ? `, without ${omittedLibraries.join(" and ")} (not on conda-forge for this platform)`
      : "";
  const description = `${kind}, with Python ${pythonVersion}${PYTHON_SOURCE_LABELS[pythonSource]}${omittedSuffix}`;
  if (fallback) {
    const fixes = `${fallback.help ? `${fallback.help}; or, ` : ""}with Docker or Podman, run ${formatHint(SETUP_COMMAND)}`;
    return createWarningResult(
      `${description}, since ${fallback.reason}`,
      `this sandbox has no third-party modules or subprocesses: ${fixes}`,
    );
  }
  if (isOutdated)
    return createWarningResult(
      `${description}, set up with a different package list`,
      formatHint(hint`run ${SETUP_COMMAND}`),
    );
  if (isApiPython(pythonVersion)) return createOkResult(description);
  const unsetPrefix = pythonSource === "SKILLKIT_PYTHON" ? "unset SKILLKIT_PYTHON and " : "";
  return createWarningResult(
    `${description}, where the API has ${API_PYTHON}`,
    formatHint(hint`${unsetPrefix}run ${SETUP_COMMAND}`),
  );
}

export function collectDependencies(skills: readonly Skill[]): ProjectDependency[] {
  const dependencies = new Map<string, ProjectDependency>();
  for (const skill of skills) {
    for (const dependency of listSkillDependencies(skill)) {
      const key = `${dependency.kind} ${dependency.name}`;
      const merged = dependencies.get(key) ?? { ...dependency, skills: [] };
      merged.optional &&= dependency.optional;
      if (!merged.skills.includes(skill.name)) merged.skills.push(skill.name);
      dependencies.set(key, merged);
    }
  }
  return [...dependencies.values()].sort((a, b) => compareText(a.name, b.name));
}

/**
 * Checks that the sandbox has each of `dependencies` that the API's container has. Optional imports are included: without the
 * library, a local test takes a different code path than on the API.
 */
export async function checkLibraries(
  sandbox: Sandbox,
  dependencies: readonly ProjectDependency[],
  signal?: AbortSignal,
): Promise<CheckResult> {
  const expected = dependencies.filter(isInApiContainer);
  const listNames = (kind: ProjectDependency["kind"]) =>
    expected.filter((dependency) => dependency.kind === kind).map(({ name }) => name);
  const query = {
    modules: listNames("modules"),
    programs: listNames("programs"),
    nodePackages: listNames("nodePackages"),
  };
  const missingByKind = expected.length === 0 ? query : await findMissingDependencies(sandbox, query, signal);
  const missing = expected.filter(({ kind, name }) => missingByKind[kind].includes(name));
  if (missing.length === 0)
    return createOkResult("the sandbox has every dependency that the scripts use from the API's container");

  const unavailableInSetup = missing.filter((dependency) => !isProvidedBySetup(dependency));
  const omitted = missing.filter(({ kind, name }) => kind === "modules" && isOmittedModule(sandbox, name));
  const helpTexts = [
    ...(unavailableInSetup.length + omitted.length < missing.length ? [formatHint(getInstallHint(sandbox, true))] : []),
    ...(omitted.length > 0 ? [`for ${omitted.map(({ name }) => name).join(", ")}: ${OMITTED_LIBRARY_HELP}`] : []),
    ...(unavailableInSetup.length > 0
      ? [`for ${unavailableInSetup.map(({ name }) => name).join(", ")}: ${formatHint(getInstallHint(sandbox, false))}`]
      : []),
  ];
  return createMissingWarning(
    "these are in the API's container but missing from the sandbox",
    missing,
    helpTexts.join("; "),
  );
}

export function checkImports(dependencies: readonly ProjectDependency[]): CheckResult {
  const undocumented = dependencies.filter(
    ({ kind, name, optional }) =>
      !optional &&
      kind !== "programs" &&
      !(kind === "modules" ? isModuleInContainer(name) : NODE_PACKAGES.includes(name)),
  );
  if (undocumented.length === 0) return createOkResult("every required import is known to be in the API's container");
  return createMissingWarning(
    "the API's container is not documented to have these",
    undocumented,
    "setup does not provide them, and a local pass does not show that they work on the API: bundle them, or test with `--scripts-on target`",
  );
}

function createMissingWarning(heading: string, dependencies: readonly ProjectDependency[], help: string): CheckResult {
  const items = dependencies.map(
    ({ name, skills }) => `${name} (${formatList(skills, { maxItems: MAX_LISTED_SKILLS })})`,
  );
  const missing = dependencies.map(({ name, skills }) => ({ name, skills }));
  return { ...createWarningResult(`${heading}: ${items.join(", ")}`, help), missing };
}

function isInApiContainer({ kind, name }: ProjectDependency): boolean {
  if (kind === "modules") return isTopLevelModuleInContainer(name);
  if (kind === "nodePackages") return NODE_PACKAGES.includes(name);
  return isProgramInContainer(name);
}

function isProvidedBySetup({ kind, name }: ProjectDependency): boolean {
  return kind === "modules" || (kind === "programs" && isProgramInstalledBySetup(name));
}
