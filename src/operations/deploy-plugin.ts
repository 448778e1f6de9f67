import { SkillkitError } from "../base/error.js";
import { buildPlugin } from "../delivery/plugins/build.js";
import type { ScanWatcher } from "../delivery/plugins/deploy/apply.js";
import { PluginDeployer } from "../delivery/plugins/deploy/apply.js";
import { describeChanges } from "../delivery/plugins/deploy/format.js";
import { getEffectiveInstallations, type ObservedPlugin, PluginObserver } from "../delivery/plugins/deploy/observe.js";
import type { PluginStep } from "../delivery/plugins/deploy/plan.js";
import { prepareSteps } from "../delivery/plugins/deploy/plan.js";
import type { PluginDeployRequest } from "../delivery/plugins/deploy/record.js";
import { recordServed } from "../delivery/plugins/deploy/record.js";
import { toVersionRef, type VersionRef } from "../lockfile/entry.js";
import { INSTALLATIONS, type Installation, isGroupId, ORGANISATION_AUDIENCE } from "../platform/plugin-limits.js";
import type { InstallationSetting } from "../targets/plugin-responses.js";
import type { CallerContext, DryRunOption, EnvOption, TargetOption, YesOption } from "./context.js";
import { resolveEnvironment, runOnTarget } from "./on-target.js";
import type { TargetResult } from "./result.js";

export interface DeployPluginOptions
  extends TargetOption,
    EnvOption,
    DryRunOption,
    YesOption,
    Pick<ScanWatcher, "onScan"> {
  /** The plugin's name in the config. */
  plugin: string;
  /** The installation setting for the organisation, or for `groups`. If omitted, the plugin's audience is not widened. */
  installation?: Installation;
  /** The ids of RBAC groups. */
  groups?: readonly string[];
  /** Replaces a served version that someone else deployed. Pass the version id from the error message. */
  replace?: string;
  /** Called with the plan, before confirmation. */
  onPlan?(plan: PluginPlan): void;
  /** Called when a step has taken effect. */
  onStep?(step: PluginStep): void;
}

export interface PluginPlan {
  env: string;
  /** `version` is the version in the manifest. */
  plugin: { name: string; version: string; skills: { skill: string; version: VersionRef }[] };
  /** The previously served version. Null for a new plugin. */
  from: { id: string; version: string | null } | null;
  steps: PluginStep[];
  /** True if `steps` pin the plugin, which cannot be undone. */
  pinsForGood: boolean;
}

export type DeployPluginResult = TargetResult<
  PluginPlan & {
    dryRun: boolean;
    /** The steps that took effect. After a lost response or a pending registration they can differ from `steps`. */
    done: PluginStep[];
    /** The plugin's final state in the organisation. Null if the plugin does not exist there yet. */
    served: { pluginId: string; id: string; installations: InstallationSetting[] } | null;
    /** Whether the lockfile was changed. */
    recorded: boolean;
  }
>;

export function deployPlugin(context: CallerContext, options: DeployPluginOptions): Promise<DeployPluginResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { dryRun = false, replace, onScan } = options;
    const env = resolveEnvironment(session, options.env);
    const settings = parseInstallationSettings(options);
    const api = await session.getPluginsApi();
    const lockfile = session.readLockfile();
    const plugin = await buildPlugin(session, options.plugin, env);
    for (const warning of plugin.warnings) operation.warn(warning);

    const request = { plugin, env, lockfile, settings, replace };
    const observer = new PluginObserver(api, request);
    const observedPlugin = await observer.observe();
    const plan = toPluginPlan(request, observedPlugin, await prepareSteps(session, api, request, observedPlugin));
    const completedSteps: PluginStep[] = [];
    const planFields = { ...plan, dryRun, done: completedSteps };
    Object.assign(operation.partialResult, planFields);
    if (dryRun)
      return { ...planFields, served: observedPlugin ? toServedReport(observedPlugin) : null, recorded: false };

    const confirmAndApply = async () => {
      options.onPlan?.(plan);
      const warning = plan.pinsForGood ? ", and pin it permanently" : "";
      await operation.confirm(`Deploy ${env}'s ${plugin.name} to the organisation${warning}?`, options.yes);
      const onStep = (step: PluginStep) => {
        completedSteps.push(step);
        options.onStep?.(step);
      };
      return new PluginDeployer({
        session,
        api,
        observer,
        request,
        plannedRemote: observedPlugin,
        onStep,
        onScan,
      }).apply();
    };
    try {
      const remote = observedPlugin && plan.steps.length === 0 ? observedPlugin : await confirmAndApply();
      const { reason } = remote.served.scan;
      if (reason) operation.warn(`the content scan of ${remote.servedId} passed with a warning (${reason})`);
      return { ...planFields, served: toServedReport(remote), recorded: await recordServed(session, request, remote) };
    } catch (error) {
      const changes = describeChanges(completedSteps);
      if (!(changes && error instanceof SkillkitError)) throw error;
      throw new SkillkitError(error.code, `${error.message}; ${changes}`, { ...error, help: error.hint, cause: error });
    }
  });
}

function parseInstallationSettings({
  installation,
  groups = [],
}: DeployPluginOptions): PluginDeployRequest["settings"] {
  if (installation === undefined && groups.length === 0) return [];
  if (installation === undefined || !INSTALLATIONS.includes(installation)) {
    throw new SkillkitError(
      "usage",
      installation === undefined
        ? "--group requires --installation"
        : `--installation must be one of ${INSTALLATIONS.join(", ")}, received "${installation}"`,
      {
        help: `pass --installation with one of ${INSTALLATIONS.join(", ")}`,
      },
    );
  }
  // A group id is inserted into a URL path. An arbitrary string could change that path to address the entire organisation.
  const invalidGroupId = groups.find((id) => !isGroupId(id));
  if (invalidGroupId !== undefined) {
    throw new SkillkitError("usage", `--group "${invalidGroupId}" is not a group id`, {
      help: "a group id starts with rbac_group_",
    });
  }
  return (groups.length > 0 ? [...new Set(groups)] : [ORGANISATION_AUDIENCE]).map((audience) => ({
    audience,
    installation,
  }));
}

function toPluginPlan(
  { plugin, env }: PluginDeployRequest,
  remote: ObservedPlugin | undefined,
  steps: PluginStep[],
): PluginPlan {
  const skills = plugin.skills.map((skill) => ({ skill: skill.name, version: toVersionRef(skill) }));
  return {
    env,
    plugin: { name: plugin.name, version: plugin.version, skills },
    from: remote ? { id: remote.servedId, version: remote.served.manifestVersion } : null,
    steps,
    pinsForGood: !remote?.isPinned,
  };
}

function toServedReport(remote: ObservedPlugin) {
  return { pluginId: remote.id, id: remote.servedId, installations: getEffectiveInstallations(remote) };
}
