import { SkillkitError } from "../base/error.js";
import { formatCount } from "../base/format.js";
import { type AgentStatus, getLiveAgentStatuses, getRecordedAgentStatuses } from "../delivery/agents/status.js";
import { DeliverySession } from "../delivery/delivery-session.js";
import { syncGeneratedFiles } from "../delivery/generated/sync.js";
import { getPackOutputs, type PackOutputs } from "../delivery/pack-outputs.js";
import { getPluginStatuses, type PluginStatus } from "../delivery/plugins/deploy/status.js";
import { getPartStatuses, type PartStatus } from "../release/inspect/parts.js";
import { getSkillStatuses, type SkillStatus } from "../release/inspect/status.js";
import type { Session } from "../targets/session.js";
import type { CallerContext, EnvOption, SkillsOption, TargetOption } from "./context.js";
import { type Delivery, formatItemCommand, type WithCommandLine } from "./deliver.js";
import { findMarketplaceError } from "./marketplace-error.js";
import { resolveEnvironment, runOnTarget } from "./on-target.js";
import { createFailedCaseFinder } from "./open-gate.js";
import type { Reported, TargetResult } from "./result.js";

export interface StatusOptions extends SkillsOption, TargetOption, EnvOption {
  /** Compare the skill directories only with the lockfile. */
  offline?: boolean;
  /** Fail unless every skill, part, generated file, deployed agent and served plugin is current. */
  check?: boolean;
}

export type StatusResult = TargetResult<{
  env: string;
  offline: boolean;
  skills: SkillStatus[];
  /** The configured sets, plugins and marketplace, compared with what `env` has released. */
  parts: PartStatus[];
  plugins: Reported<PluginStatus>[];
  agents: WithCommandLine<Reported<AgentStatus>>[];
  /** The generated files that are behind the pins. */
  generated: Delivery["generated"];
  packs: PackOutputs;
}>;

export function getStatus(context: CallerContext, options: StatusOptions): Promise<StatusResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { offline = false } = options;
    const env = resolveEnvironment(session, options.env);
    const findFailedCase = createFailedCaseFinder(session, session.readLockfile(), env);
    const skills = await getSkillStatuses(session, options.skills ?? [], { env, offline, findFailedCase });
    const parts = options.skills?.length ? [] : await getPartStatuses(session, env);
    const deployedPlugins = options.skills?.length ? [] : await getPluginStatuses(session, env, offline);
    const plugins = deployedPlugins.map((plugin) => operation.reportItem(plugin));
    const { agentStatuses, files } = options.skills?.length
      ? { agentStatuses: [], files: [] }
      : await inspectDelivery(session, env, offline);
    const agents = agentStatuses.map((agent) => formatItemCommand(operation, session, operation.reportItem(agent)));
    const generated = files.map((file) => formatItemCommand(operation, session, operation.reportItem(file)));
    const result = {
      env,
      offline,
      skills,
      parts,
      plugins,
      agents,
      generated,
      packs: getPackOutputs(operation.project, session.readLockfile(), env),
    };
    const outdatedMessages = Object.entries({
      skill: skills,
      part: parts,
      plugin: deployedPlugins,
      agent: agents,
      "generated file": files.map(() => ({ state: "outdated" })),
    }).flatMap(([kind, items]) => {
      const outdatedCount = items.filter(({ state }) => state !== "current").length;
      return outdatedCount > 0 ? `${formatCount(outdatedCount, `${kind} is`, `${kind}s are`)} not current` : [];
    });
    const selectedNames = options.skills?.length ? skills.map(({ skill }) => skill) : undefined;
    const unpinnedError = await findMarketplaceError(session, env, selectedNames);
    if (unpinnedError) return { ...result, error: unpinnedError };
    if (!options.check || outdatedMessages.length === 0) return result;
    return { ...result, error: new SkillkitError("not-current", outdatedMessages.join(", and ")) };
  });
}

async function inspectDelivery(session: Session, env: string, offline: boolean) {
  const lockfile = session.readLockfile();
  const deliverySession = new DeliverySession(session, { lockfile, offline });
  return {
    agentStatuses: offline ? getRecordedAgentStatuses(lockfile, env) : await getLiveAgentStatuses(session, env),
    files: await syncGeneratedFiles({ session: deliverySession, previousLockfile: lockfile, env, dryRun: true }),
  };
}
