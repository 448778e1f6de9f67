import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ProcessEnv } from "../base/context.js";
import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { toDisplayPath } from "../base/paths.js";
import { toSkillkitError } from "../base/system-error.js";
import { findDanglingPins, getVersionRef } from "../lockfile/entry.js";
import { readLockfile } from "../lockfile/read.js";
import type { Lockfile } from "../lockfile/schema.js";
import { discoverProjectSkills } from "../project/discover.js";
import { createSkillDirectoryFinder } from "../project/duplicate-names.js";
import { CONFIG_FILE } from "../project/names.js";
import type { Project } from "../project/project.js";
import { createDanglingPinError, createMissingCommitError } from "../release/errors.js";
import { checkGitPinsExist } from "../release/inspect/git-pins.js";
import { RemoteState } from "../release/remote-state.js";
import { detectSandbox } from "../sandbox/detect.js";
import { readSkill } from "../skill/read.js";
import { resolveCloudEndpoint } from "../targets/cloud-providers.js";
import { describeCredentialSource } from "../targets/credential-source.js";
import { Session } from "../targets/session.js";
import { needsApi, resolveTarget, type Target } from "../targets/target.js";
import type { CallerContext, EnvOption, TargetOption } from "./context.js";
import { type CheckResult, createOkResult, createWarningResult, type DoctorCheck } from "./doctor/check.js";
import { checkAdminKey, checkShipConfig } from "./doctor/delivery.js";
import { checkImports, checkLibraries, checkSandbox, collectDependencies } from "./doctor/sandbox.js";
import { type OperationContext, runOperation } from "./operation-context.js";
import type { Result } from "./result.js";

export interface DoctorOptions extends TargetOption, EnvOption {
  /** Send no API requests. */
  offline?: boolean;
}

export type DoctorResult = Result<{ target?: string; checks: DoctorCheck[] }>;

/** Checks the setup, and writes nothing. A failed check is returned instead of thrown, so that it does not hide the others. */
export function runDoctor(context: CallerContext, options: DoctorOptions): Promise<DoctorResult> {
  return runOperation(context, async (operation) => {
    const { target, checks } = await runChecks(operation, options);
    const problemCount = checks.filter(({ status }) => status === "problem").length;
    const error =
      problemCount > 0 ? new SkillkitError("unhealthy", `found ${formatCount(problemCount, "problem")}`) : undefined;
    return { target, checks, error };
  });
}

async function runChecks(
  operation: OperationContext,
  options: DoctorOptions,
): Promise<{ target?: string; checks: DoctorCheck[] }> {
  const { processEnv, signal } = operation.context;
  const checks: DoctorCheck[] = [];
  /**
   * Calls `load`, and records `evaluate(value)` as the check `name`. If `load` throws, the check is recorded as a problem; if
   * `load` is undefined, as skipped. Returns the loaded value, or undefined in those two cases.
   */
  async function runCheck<Value>(
    name: DoctorCheck["check"],
    load: (() => Value | Promise<Value>) | undefined,
    evaluate: (value: Value) => CheckResult,
  ): Promise<Value | undefined> {
    try {
      const value = await load?.();
      checks.push({
        check: name,
        ...(value === undefined ? { status: "skipped", message: "not checked" } : evaluate(value)),
      });
      return value;
    } catch (cause) {
      const { message, help } = operation.reportError(toSkillkitError(cause, operation.cwd));
      checks.push({ check: name, status: "problem", message, help });
      return undefined;
    }
  }

  const project = await runCheck("project", () => operation.project, checkProject);
  const discoveryResult = await runCheck("skills", project && (() => discoverProjectSkills(project)), (discovery) =>
    checkSkills(discovery, operation.cwd),
  );
  if (project?.config.ship)
    await runCheck(
      "ship",
      discoveryResult && (() => checkShipConfig(project, discoveryResult.skills)),
      (result) => result,
    );
  const target = await runCheck(
    "target",
    project && (() => resolveTarget(project, options.target, options.env)),
    (resolvedTarget) => checkTarget(resolvedTarget, processEnv),
  );
  operation.targetFlag = target?.needsTargetFlag ? target.name : undefined;
  const lockfile = await runCheck(
    "lockfile",
    project && target && (() => readValidatedLockfile(project, target)),
    (loadedLockfile) => checkLockfile(loadedLockfile, target, operation.cwd),
  );
  const needsNoKey = project && discoveryResult && lockfile && !needsApi(project, () => [lockfile]);
  const findCredentialSource = (resolvedTarget: Target) =>
    needsNoKey ? "none needed, since no skill ships to the API" : findCredentials(resolvedTarget, processEnv);
  const credentialSource = await runCheck(
    "credentials",
    target && (() => findCredentialSource(target)),
    createOkResult,
  );
  const canQueryApi = project && target && lockfile && credentialSource && !options.offline && !needsNoKey;
  await runCheck(
    "workspace",
    canQueryApi ? () => RemoteState.read(new Session(project, target), lockfile) : undefined,
    checkWorkspace,
  );
  if (project && Object.keys({ ...project.config.plugins, ...lockfile?.plugins }).length > 0)
    await runCheck(
      "organisation",
      target && (() => checkAdminKey(project, target, lockfile?.plugins)),
      (result) => result,
    );
  const sandbox = await runCheck("sandbox", () => detectSandbox(processEnv), checkSandbox);
  const readDependencies =
    project &&
    discoveryResult &&
    (() => collectDependencies(discoveryResult.skills.map((directory) => readSkill(project, directory))));
  const dependencies = await runCheck("imports", readDependencies, checkImports);
  await runCheck(
    "libraries",
    sandbox && dependencies && (() => checkLibraries(sandbox, dependencies, signal)),
    (result) => result,
  );
  return { target: target?.name, checks };
}

function checkProject({ root }: Project): CheckResult {
  return createOkResult(`${root}, ${existsSync(join(root, CONFIG_FILE)) ? "with" : "with no"} ${CONFIG_FILE}`);
}

function checkSkills(
  { skills, skipped: [skipped] }: ReturnType<typeof discoverProjectSkills>,
  cwd: string,
): CheckResult {
  const skillCountText = formatCount(skills.length, "skill");
  if (skipped)
    return createWarningResult(
      `${skillCountText}; ${toDisplayPath(skipped.path, cwd)} was skipped: ${skipped.reason}`,
      "fix or remove it",
    );
  return skills.length > 0
    ? createOkResult(skillCountText)
    : createWarningResult(skillCountText, "`skillkit new <name>` creates a skill");
}

function checkTarget(target: Target, processEnv: ProcessEnv): CheckResult {
  const { name, isLocal, isFallback } = target;
  if (isFallback)
    return createWarningResult(
      "local, because no credentials were found",
      "set ANTHROPIC_API_KEY to use the Claude API",
    );
  const cloud = isLocal ? undefined : resolveCloudEndpoint(target, processEnv);
  if (cloud) return createOkResult(`${name}, at ${new URL(cloud.baseUrl).origin} (${cloud.displayName})`);
  const url = isLocal ? undefined : processEnv.ANTHROPIC_BASE_URL?.trim();
  // Only the origin is printed, because a URL can contain a password.
  return createOkResult(url && URL.canParse(url) ? `${name}, at ${new URL(url).origin} from ANTHROPIC_BASE_URL` : name);
}

/** Throws for a pin whose version or git commit is missing. Sends no request. */
async function readValidatedLockfile(project: Project, target: Target): Promise<Lockfile> {
  const lockfile = readLockfile(target.lockfile, project.cwd);
  const existsByVersion = await checkGitPinsExist(
    project,
    lockfile,
    [...lockfile.skills.keys()],
    createSkillDirectoryFinder(project),
  );
  for (const [name, entry] of lockfile.skills) {
    for (const env of findDanglingPins(entry)) throw createDanglingPinError(name, env);
    const missingPin = Object.values(entry.pins).find(({ version }) => existsByVersion.get(version) === false);
    if (missingPin) throw createMissingCommitError(name, getVersionRef(entry, missingPin.version), false);
  }
  return lockfile;
}

function checkLockfile({ skills }: Lockfile, target: Target | undefined, cwd: string): CheckResult {
  const file = target?.lockfile ?? "";
  return createOkResult(
    `${toDisplayPath(file, cwd)} ${existsSync(file) ? `records ${formatCount(skills.size, "skill")}` : "will be created by the first publish"}`,
  );
}

async function findCredentials({ isLocal, profile, apiKeyVariable }: Target, processEnv: ProcessEnv): Promise<string> {
  if (isLocal) return "none needed";
  if (apiKeyVariable) return `from the variable ${apiKeyVariable}`;
  const source = await describeCredentialSource(processEnv, profile);
  if (source) return `from ${source}`;
  throw new SkillkitError(
    "credentials",
    profile ? `there is no SDK profile "${profile}"` : "no credentials were found",
    {
      help: profile
        ? `create it, or correct the target in ${CONFIG_FILE}`
        : "set ANTHROPIC_API_KEY, or pass --target local",
    },
  );
}

function checkWorkspace(state: RemoteState): CheckResult {
  return createOkResult(
    `${state.api.connection.workspaceId ?? "not named by the API"}, with ${formatCount(state.listSkills().length, "skill")}`,
  );
}
