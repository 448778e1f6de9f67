import { Option } from "commander";
import { SkillkitError } from "../../base/error.js";
import { formatCount } from "../../base/format.js";
import type { Deployment } from "../../delivery/agents/deploy.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import { type DeployOptions, type DeployResult, deployAgentSkills } from "../../operations/deploy.js";
import { type DeployPluginOptions, type DeployPluginResult, deployPlugin } from "../../operations/deploy-plugin.js";
import { INSTALLATIONS } from "../../platform/plugin-limits.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createPinEnvironmentOption,
  createRepeatableOption,
  createSkillsArgument,
  createTargetOption,
  createYesOption,
} from "../flags.js";
import type { Terminal } from "../terminal.js";
import { printCommitHint } from "../views/pin-changes.js";
import { createPluginProgressCallbacks, showPluginDeploy } from "../views/plugin-deploy.js";

type Flags = Partial<Omit<DeployOptions & DeployPluginOptions, "onPlan">> & { group?: string[] };

export const command: CommandDefinition<[string[]], Flags, DeployResult | DeployPluginResult> = {
  details:
    "Shows the change and asks for confirmation. Fails if someone else has changed the deployment. On an agent, skills that an earlier deploy added and that are no longer pinned are removed; other skills are kept. --plugin requires SKILLKIT_ADMIN_KEY.",
  examples: [
    ["skillkit deploy --agent agent_01AbC", "deploy production's pins"],
    ["skillkit deploy --agent agent_01AbC --env staging --yes", "from CI"],
    ["skillkit deploy --plugin finance --installation available", "offer a plugin to all members"],
    ["skillkit deploy --plugin finance", "after a release or a rollback"],
  ],
  arguments: [createSkillsArgument("all skills pinned in the environment")],
  options: [
    new Option("--agent <id>", "The Managed Agent").conflicts(["plugin", "installation", "group"]),
    new Option("--plugin <name>", "The configured plugin to serve to the organisation's members"),
    new Option("--installation <setting>", "How the plugin is installed for members").choices(INSTALLATIONS),
    createRepeatableOption("--group <id>", "Apply --installation only to this RBAC group"),
    new Option("--replace <id>", "Replace this version of the agent or plugin, which someone else deployed"),
    createPinEnvironmentOption("The environment"),
    createYesOption(),
    createDryRunOption(),
    createTargetOption(),
  ],
  run({ args: [skills], flags: { agent, plugin, group: groups, ...flags }, context, terminal }) {
    if (agent !== undefined)
      return deployAgentSkills(context, { ...flags, agent, skills, onPlan: (plan) => printPlan(terminal, plan) });
    if (plugin !== undefined && skills.length === 0) {
      return deployPlugin(context, { ...flags, plugin, groups, ...createPluginProgressCallbacks(terminal, plugin) });
    }
    const message =
      plugin === undefined
        ? "deploy requires --agent or --plugin"
        : "--plugin cannot be combined with skill arguments; the config lists the plugin's skills";
    throw new SkillkitError("usage", message, { help: "`skillkit deploy --help` has examples" });
  },
  show: (result, { terminal }) =>
    "agent" in result ? printAgentDeploy(terminal, result) : showPluginDeploy(terminal, result),
};

function printAgentDeploy(terminal: Terminal, result: DeployResult): void {
  const { agent, changes, removed, env, dryRun } = result;
  if (dryRun) printPlan(terminal, result);
  if (changes.length + removed.length === 0)
    terminal.printStep("Unchanged", `${agent.name} already has ${env}'s pins`, "dim");
  else if (dryRun) terminal.print(`Dry run: ${agent.name} was not changed.`);
  else terminal.printStep("Deployed", `${env} to ${agent.name}, now at version ${agent.version}`);
  if (result.recorded) printCommitHint(terminal, "it records the agent's skills, for `status` and `rollback`");
}

function printPlan(terminal: Terminal, { changes, removed, kept: keptCount }: Deployment): void {
  for (const { skill, from, to } of changes) {
    terminal.printStep(
      from ? "Change" : "Add",
      `${skill} ${from ? `${formatVersionLabel(from)} → ` : ""}${formatVersionLabel(to)}`,
      "cyan",
    );
  }
  for (const { skill, from } of removed) terminal.printStep("Remove", `${skill} ${formatVersionLabel(from)}`, "cyan");
  if (keptCount > 0) terminal.printStep("Keep", formatCount(keptCount, "other skill"), "dim");
}
