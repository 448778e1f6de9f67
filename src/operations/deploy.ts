import { toSkillkitError } from "../base/system-error.js";
import { type Deployment, deployToAgent } from "../delivery/agents/deploy.js";
import type { AgentDependent } from "../targets/agents.js";
import { findAgentDependents } from "../targets/agents.js";
import type { Session } from "../targets/session.js";
import type { CallerContext, DryRunOption, EnvOption, SkillsOption, TargetOption, YesOption } from "./context.js";
import { resolveEnvironment, runOnTarget } from "./on-target.js";
import type { OperationContext } from "./operation-context.js";
import type { TargetResult } from "./result.js";

export interface DeployOptions extends SkillsOption, TargetOption, EnvOption, DryRunOption, YesOption {
  /** The id of the Managed Agent. */
  agent: string;
  /** Overwrite someone else's change, if the agent is still at this version. */
  replace?: string;
  /** Called with the plan, before confirmation. */
  onPlan?(plan: Deployment): void;
}

export type DeployResult = TargetResult<
  Deployment & {
    env: string;
    dryRun: boolean;
    /** The scheduled deployments and rosters that stay on an older version of the agent. Null if they could not be listed. */
    leftBehind: AgentDependent[] | null;
  }
>;

export function deployAgentSkills(context: CallerContext, options: DeployOptions): Promise<DeployResult> {
  return runOnTarget(context, options, async (operation, session) => {
    const { skills = [], agent, replace, dryRun = false } = options;
    const env = resolveEnvironment(session, options.env);
    const confirm = (plan: Deployment) => {
      Object.assign(operation.partialResult, { env, dryRun, ...plan });
      options.onPlan?.(plan);
      return operation.confirm(`Deploy ${env} to the agent ${plan.agent.name}?`, options.yes);
    };
    const deployment = await deployToAgent(session, skills, { agent, env, dryRun, replace, confirm });
    const hasChanges = deployment.changes.length + deployment.removed.length > 0;
    const version = deployment.agent.version + (dryRun && hasChanges ? 1 : 0);
    return { env, dryRun, ...deployment, leftBehind: await findOutdatedDependents(operation, session, agent, version) };
  });
}

/**
 * Returns the deployments and rosters that use an agent version older than `version`, and warns about each. The deploy has
 * already succeeded, so a failure to list them is only a warning, and the result is then null.
 */
async function findOutdatedDependents(
  operation: OperationContext,
  session: Session,
  agent: string,
  version: number,
): Promise<AgentDependent[] | null> {
  try {
    const dependents = (await findAgentDependents(await session.connect(), agent)).filter(
      ({ agentVersion }) => agentVersion < version,
    );
    for (const { kind, id, name, agentVersion } of dependents) {
      const kindLabel = kind === "roster" ? "the roster of" : "the deployment";
      operation.warn(`${kindLabel} ${name} (${id}) stays on version ${agentVersion} of the agent, until you update it`);
    }
    return dependents;
  } catch (error) {
    operation.warn(
      `cannot list the agent's deployments and rosters, which may still use an older version of the agent: ${toSkillkitError(error, operation.cwd).message}`,
    );
    return null;
  }
}
