import { formatList } from "../../base/format.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { describeAudience, describeInstallations } from "../../delivery/plugins/deploy/format.js";
import type { PluginStep } from "../../delivery/plugins/deploy/plan.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { DeployPluginOptions, DeployPluginResult, PluginPlan } from "../../operations/deploy-plugin.js";
import { DEFAULT_ENVIRONMENT } from "../../project/names.js";
import type { Terminal } from "../terminal.js";

const VERBS: Record<PluginStep["action"], [planned: string, done: string]> = {
  create: ["Create", "Created"],
  upload: ["Upload", "Uploaded"],
  scan: ["Scan", "Scanned"],
  pin: ["Pin", "Pinned"],
  serve: ["Serve", "Served"],
  "set-installation": ["Make", "Made"],
};

/** Returns the callbacks that print the progress of deploying the plugin `name`. */
export function createPluginProgressCallbacks(
  terminal: Terminal,
  name: string,
): Pick<DeployPluginOptions, "onPlan" | "onStep" | "onScan"> {
  return {
    onPlan: (plan) => printPlan(terminal, plan),
    onStep(step) {
      terminal.showProgress("");
      terminal.printStep(VERBS[step.action][1], describeStep(name, step));
    },
    onScan({ version, seconds, polls }) {
      if (polls === 0) terminal.printStep("Waiting", `for the content scan of ${version}`, "dim");
      terminal.showProgress(`Scanning for ${seconds} s`);
    },
  };
}

export function showPluginDeploy(terminal: Terminal, result: DeployPluginResult): void {
  const { plugin, env, steps, served, dryRun, recorded } = result;
  if (dryRun && steps.length > 0) {
    printPlan(terminal, result);
    terminal.print("Dry run: the organisation was not changed.");
    return;
  }
  const audienceText = describeInstallations(served?.installations ?? []);
  const summary = `${plugin.name} ${plugin.version} from ${env}${audienceText ? `, ${audienceText}` : ""}`;
  if (steps.length === 0) terminal.printStep("Unchanged", summary, "dim");
  else terminal.printStep("Deployed", summary);
  if (!audienceText) {
    const flags = ["--plugin", plugin.name, ...(env === DEFAULT_ENVIRONMENT ? [] : ["--env", env])];
    const command = suggestCommand("deploy", ...flags, "--installation", "available");
    terminal.warn(
      terminal.formatHint(
        hint`no member gets ${plugin.name}; ${command} offers it to all members; add --group to offer it to one group`,
      ),
    );
  }
  if (recorded && terminal.target && !terminal.target.isLocal) {
    terminal.print(`Commit ${terminal.target.lockfile}: it lets the next deploy notice someone else's change.`);
  }
}

function printPlan(terminal: Terminal, { plugin, from, steps, pinsForGood: pinsPermanently }: PluginPlan): void {
  const skills = formatList(
    plugin.skills.map(({ skill, version }) => `${skill} ${formatVersionLabel(version)}`),
    { maxItems: 10 },
  );
  const previousVersionText = from && from.version !== plugin.version ? `${from.version ?? from.id} → ` : "";
  terminal.printStep(
    "Plugin",
    `${plugin.name} ${previousVersionText}${plugin.version}  (${skills || "no skills"})`,
    "cyan",
  );
  for (const step of steps) terminal.printStep(VERBS[step.action][0], describeStep(plugin.name, step), "cyan");
  if (!pinsPermanently) return;
  terminal.warn(
    `this pins ${plugin.name}, which cannot be undone: from now on an upload reaches members only when it is explicitly served`,
  );
}

function describeStep(name: string, step: PluginStep): string {
  if (step.action === "set-installation") {
    return `${name} ${step.to} for ${describeAudience(step.audience)}${step.from ? `, instead of ${step.from}` : ""}`;
  }
  if (step.action === "pin")
    return `${name} at ${step.version}, so that members keep that version until the upload passes its scan`;
  if ("version" in step) return step.version ?? "the upload";
  return step.action === "create" ? name : `a version of ${name}`;
}
