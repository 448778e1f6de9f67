import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { isCi, type ProcessEnv } from "../base/context.js";
import { SkillkitError } from "../base/error.js";
import { suggestAlternatives } from "../base/suggest.js";
import { readLockfile } from "../lockfile/read.js";
import type { Lockfile } from "../lockfile/schema.js";
import { CONFIG_FILE, DEFAULT_ENVIRONMENT, LOCKFILE_PATTERN } from "../project/names.js";
import { getEnvironmentTarget, getStatePath, type Project } from "../project/project.js";
import { shipsToApi } from "../project/ship.js";
import { describeCredentialSource, findKeyVariable } from "./credential-source.js";

/** Where skills are stored. */
export interface Target {
  name: string;
  isLocal: boolean;
  /** Whether prompts run on the local target: either `isLocal` is true, or the project has no API account. */
  runsLocally: boolean;
  /** The absolute path of its lockfile. */
  lockfile: string;
  /** The workspace id to send with requests. */
  workspaceId?: string;
  profile?: string;
  /** The name of the environment variable that holds this target's own API key, if that variable is set. */
  apiKeyVariable?: string;
  /** Whether the target is `local` only because no credentials were found. Commands must then say so in their output. */
  isFallback?: boolean;
  /** Whether suggested commands must include `--target`, because without it they could select a different target. */
  needsTargetFlag?: boolean;
}

/**
 * Selects the target, in this order of precedence: `requestedName`, the target configured for `env`, `SKILLKIT_TARGET`, the target
 * configured for production, then `anthropic`. A new project with no credentials falls back to `local`. As an exception,
 * `SKILLKIT_TARGET=local` overrides the target configured for `env`, so that trying a command locally never changes a workspace.
 */
export async function resolveTarget(project: Project, requestedName?: string, env?: string): Promise<Target> {
  const { SKILLKIT_TARGET: targetFromProcessEnv } = project.processEnv;
  const environmentTarget =
    env === undefined || targetFromProcessEnv === "local" ? undefined : getEnvironmentTarget(project, env);
  const productionTarget = getEnvironmentTarget(project, DEFAULT_ENVIRONMENT);
  const name = requestedName || environmentTarget || targetFromProcessEnv;
  if (name)
    return {
      ...getTargetByName(project, name),
      needsTargetFlag: name !== productionTarget || Boolean(targetFromProcessEnv),
    };
  if (productionTarget && env === undefined) return getTargetByName(project, productionTarget);
  // `env` has no target of its own. Falling back to production's would let a misspelt environment name upload to production's workspace.
  if (productionTarget) {
    throw new SkillkitError("usage", `${CONFIG_FILE} sets a target for production, but not for ${env}`, {
      help: `check the environment name; or set its "target" under "environments", or pass --target`,
    });
  }
  const hasNoAccount =
    !hasConfiguredTarget(project) &&
    !findTargetKeyVariable(project, "anthropic") &&
    !(await describeCredentialSource(project.processEnv));
  if (!hasNoAccount) return getTargetByName(project, "anthropic");
  const readLockfiles = () => listCommittedLockfiles(project).map((file) => readLockfile(file, project.cwd));
  // If every version is stored in git, no account is needed. Releases then use the committed lockfile, and only prompts run locally.
  if (!needsApi(project, readLockfiles)) return { ...getTargetByName(project, "anthropic"), runsLocally: true };
  const isFirstUse = !isCi(project.processEnv) && readLockfiles().every(({ skills }) => skills.size === 0);
  return isFirstUse
    ? { ...getTargetByName(project, "local"), isFallback: true }
    : getTargetByName(project, "anthropic");
}

export function getTargetByName(project: Project, name: string): Target {
  if (name === "local")
    return { name, isLocal: true, runsLocally: true, lockfile: getStatePath(project, "lockfile.skills.local.json") };
  const configuredTargets = new Map(Object.entries(project.config.targets ?? {}));
  if (name !== "anthropic" && !configuredTargets.has(name)) {
    const suggestion = suggestAlternatives(name, [...new Set(["anthropic", "local", ...configuredTargets.keys()])]);
    throw new SkillkitError("target-unknown", `there is no target called "${name}"`, {
      help: `${suggestion} (define more under "targets" in ${CONFIG_FILE})`,
    });
  }
  const apiKeyVariable = findTargetKeyVariable(project, name);
  const settings = configuredTargets.get(name) ?? {};
  const profile = apiKeyVariable ? undefined : settings.profile;
  const { workspaceId = profile || apiKeyVariable ? undefined : readApiKeyWorkspaceId(project.processEnv) } = settings;
  const lockfile = join(project.root, name === "anthropic" ? "lockfile.skills.json" : `lockfile.skills.${name}.json`);
  return { name, isLocal: false, runsLocally: false, lockfile, workspaceId, profile, apiKeyVariable };
}

export const ADMIN_KEY_VARIABLE = "SKILLKIT_ADMIN_KEY";
export const ADMIN_KEY_REQUIREMENTS =
  "an Admin API key of a Claude Enterprise organisation, with the scopes read:plugins and write:plugins";

export function canAccessOrganisation({ processEnv }: Project, { isLocal }: Target): boolean {
  return isLocal || Boolean(processEnv[ADMIN_KEY_VARIABLE]?.trim());
}

/** Returns the target for the organisation of `target`. It uses only the Admin key, and has no workspace. */
export function getAdminTarget(project: Project, target: Target): Target {
  const { name, isLocal, lockfile } = target;
  if (canAccessOrganisation(project, target))
    return { name, isLocal, runsLocally: isLocal, lockfile, apiKeyVariable: ADMIN_KEY_VARIABLE };
  throw new SkillkitError(
    "credentials",
    `${ADMIN_KEY_VARIABLE} is not set, and is required to access an organisation`,
    {
      help: `set it to ${ADMIN_KEY_REQUIREMENTS}; or pass --target local to try this without an organisation`,
    },
  );
}

export function listCommittedLockfiles({ root }: Project): string[] {
  return readdirSync(root)
    .filter((name) => LOCKFILE_PATTERN.test(name))
    .map((name) => join(root, name));
}

export function getLockfileTargetName(file: string): string {
  return LOCKFILE_PATTERN.exec(basename(file))?.[1]?.slice(1) ?? "anthropic";
}

export function formatTargetKeyVariable(target: string): string {
  return `SKILLKIT_API_KEY_${target.toUpperCase().replaceAll("-", "_")}`;
}

function findTargetKeyVariable({ config, processEnv }: Project, name: string): string | undefined {
  const variable = formatTargetKeyVariable(name);
  if (!processEnv[variable]?.trim()) return undefined;
  const conflictingTargets = Object.keys(config.targets ?? {}).filter(
    (targetName) => formatTargetKeyVariable(targetName) === variable,
  );
  if (conflictingTargets.length < 2) return variable;
  throw new SkillkitError(
    "config-invalid",
    `${variable} is ambiguous: it matches the targets ${conflictingTargets.join(" and ")}`,
    {
      help: "rename one of those targets, and its lockfile",
    },
  );
}

/** The SDK reads ANTHROPIC_WORKSPACE_ID for profiles and workload identity, but not for an API key. */
function readApiKeyWorkspaceId(processEnv: ProcessEnv): string | undefined {
  return (findKeyVariable(processEnv) && processEnv.ANTHROPIC_WORKSPACE_ID?.trim()) || undefined;
}

function hasConfiguredTarget({ config }: Project): boolean {
  return (
    Object.keys(config.targets ?? {}).length > 0 ||
    Object.values(config.environments ?? {}).some(({ target }) => target)
  );
}

/** Whether any skill ships to the API, or still has an API id in a lockfile. `readLockfiles` is called only if no skill ships to the API. */
export function needsApi(project: Project, readLockfiles: () => Lockfile[]): boolean {
  return shipsToApi(project) || readLockfiles().some(({ skills }) => [...skills.values()].some(({ id }) => id));
}
