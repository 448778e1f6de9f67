import { ORGANISATION_AUDIENCE } from "../../../platform/plugin-limits.js";
import type { InstallationSetting } from "../../../targets/plugin-responses.js";
import type { PluginStep } from "./plan.js";

export function describeAudience(audience: string): string {
  return audience === ORGANISATION_AUDIENCE ? "the organisation" : audience;
}

/** For example `available for the organisation, required for rbac_group_01`. Undefined if no member gets the plugin. */
export function describeInstallations(settings: readonly InstallationSetting[]): string | undefined {
  if (settings.every(({ installation }) => installation === "not_available")) return undefined;
  return settings.map(({ audience, installation }) => `${installation} for ${describeAudience(audience)}`).join(", ");
}

/** Describes the changes that a failed deploy had already applied. */
export function describeChanges(completedSteps: readonly PluginStep[]): string | undefined {
  const changes = [...new Set(completedSteps.flatMap(describeChange))];
  return changes.length > 0 ? `skillkit had ${changes.join(", ")}` : undefined;
}

function describeChange(step: PluginStep): string | never[] {
  switch (step.action) {
    case "create":
      return "created the plugin";
    case "upload":
      return "uploaded a version";
    case "scan":
      return [];
    case "pin":
      return `pinned the plugin at ${step.version}`;
    case "serve":
      return `served ${step.version}`;
    case "set-installation":
      return `made it ${step.to} for ${describeAudience(step.audience)}`;
  }
}
