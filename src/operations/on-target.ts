import { existsSync } from "node:fs";
import { SkillkitError } from "../base/error.js";
import { toDisplayPath } from "../base/paths.js";
import { findClosestMatch } from "../base/suggest.js";
import { DEFAULT_ENVIRONMENT, validateEnvironmentName } from "../project/names.js";
import { getEnvironmentTarget, listDeclaredEnvironments, listTargetEnvironments } from "../project/project.js";
import { shipsToApi } from "../project/ship.js";
import { Session, type SessionOptions } from "../targets/session.js";
import {
  getLockfileTargetName,
  getTargetByName,
  listCommittedLockfiles,
  resolveTarget,
  type Target,
} from "../targets/target.js";
import type { CallerContext, EnvOption, TargetOption } from "./context.js";
import { type OperationContext, type OperationOutput, runOperation } from "./operation-context.js";
import type { TargetResult } from "./result.js";

/** The options that select a target. */
interface TargetSelector extends TargetOption, EnvOption {
  /** The version to operate on. An environment name selects that environment's target. */
  version?: string;
  /** The skills that are to be published. */
  skillsToPublish?: readonly string[];
}

/** Like `runOperation`, but `body` also receives a session on the selected target, which is closed afterwards. */
export function runOnTarget<Fields extends object>(
  context: CallerContext,
  options: TargetSelector & { session?: SessionOptions },
  body: (operation: OperationContext, session: Session) => Promise<OperationOutput<Fields>>,
): Promise<TargetResult<Fields>> {
  return runOperation<Fields & { target: string }>(context, async (operation) => {
    const target = await selectTarget(operation, options);
    const { signal, fetch } = context;
    const onWait = (message: string) => operation.warn(message);
    const session = new Session(operation.project, target, { signal, fetch, onWait, ...options.session });
    try {
      return { target: target.name, ...(await body(operation, session)) };
    } finally {
      await session.close();
    }
  });
}

/**
 * Validates `requestedEnv`, and throws unless it is on the session's target. The default is production, or the target's
 * only environment if production is on another target.
 */
export function resolveEnvironment(session: Session, requestedEnv: string | undefined): string {
  const { project, target } = session;
  // An environment also counts as on this target if this lockfile has pins for it, from before the config moved it to another target.
  const isOnTarget = (env: string) =>
    session.getEnvironmentSession(env) === session ||
    [...session.readLockfile().skills.values()].some(({ pins }) => pins[env]);
  const [onlyEnv, ...otherEnvs] = listTargetEnvironments(project, target.name);
  const getDefaultEnvironment = () =>
    onlyEnv && otherEnvs.length === 0 && !isOnTarget(DEFAULT_ENVIRONMENT) ? onlyEnv : DEFAULT_ENVIRONMENT;
  const env = validateEnvironmentName(requestedEnv ?? getDefaultEnvironment());
  if (isOnTarget(env)) return env;
  throw new SkillkitError(
    "usage",
    `${env} is on the target ${getEnvironmentTarget(project, env)}, not ${target.name}`,
    {
      help: "omit --target: --env selects the target",
    },
  );
}

/** Returns a session for `target` if one was specified, and otherwise for each target that has a lockfile. */
export function listTargetSessions(session: Session, { target }: TargetOption): Session[] {
  const { project } = session;
  if (target || project.processEnv.SKILLKIT_TARGET || session.target.isLocal) return [session];
  const knownTargets = ["anthropic", ...Object.keys(project.config.targets ?? {})];
  const names = listCommittedLockfiles(project)
    .map(getLockfileTargetName)
    .filter((name) => knownTargets.includes(name));
  return names.length > 0 ? names.map((name) => session.getTargetSession(name)) : [session];
}

/** Like `resolveEnvironment`, but warns about a likely typo: environments need no declaration, so a typo would create one. */
export function resolveEnvironmentToMove(
  operation: OperationContext,
  session: Session,
  requestedEnv: string | undefined,
): string {
  const env = resolveEnvironment(session, requestedEnv);
  if (env === DEFAULT_ENVIRONMENT) return env;
  const pinnedEnvs = [...session.readLockfile().skills.values()].flatMap(({ pins }) => Object.keys(pins));
  const knownEnvs = new Set([...listDeclaredEnvironments(operation.project), ...pinnedEnvs]);
  const closestMatch = knownEnvs.has(env) ? undefined : findClosestMatch(env, knownEnvs, 2);
  if (closestMatch) operation.warn(`there is no environment called ${env} yet; did you mean "${closestMatch}"?`);
  return env;
}

async function selectTarget(operation: OperationContext, options: TargetSelector): Promise<Target> {
  const { env, version } = options;
  const versionEnv = version !== undefined && getEnvironmentTarget(operation.project, version) ? version : undefined;
  const resolvedTarget = await resolveTarget(operation.project, options.target, env ?? versionEnv);
  // Without credentials, the target falls back to local. If no skill to publish ships to the API, no key is needed, so the
  // `anthropic` target and its committed lockfile are used instead.
  const needsNoKey =
    resolvedTarget.isFallback && options.skillsToPublish && !shipsToApi(operation.project, options.skillsToPublish);
  const target = needsNoKey ? getTargetByName(operation.project, "anthropic") : resolvedTarget;
  const { name, isLocal, needsTargetFlag, isFallback, lockfile } = target;
  operation.partialResult.target = name;
  operation.targetFlag = needsTargetFlag ? name : undefined;
  operation.context.onTarget?.({
    name,
    isLocal,
    lockfile: toDisplayPath(lockfile, operation.cwd),
    flag: operation.targetFlag,
  });
  if (isFallback) {
    operation.note("No credentials found, so this uses the local target. Set ANTHROPIC_API_KEY to use the Claude API.");
  }
  const configuredTargets = Object.keys(operation.project.config.targets ?? {});
  const isExplicit = needsTargetFlag || listTargetEnvironments(operation.project, name).length > 0;
  if (!isExplicit && configuredTargets.length > 0 && !configuredTargets.includes(name) && !existsSync(lockfile)) {
    operation.warn(
      `this uses the default target, which has no lockfile yet; did you mean --target ${configuredTargets.join(" or ")}?`,
    );
  }
  return target;
}
