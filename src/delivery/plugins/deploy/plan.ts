import { SkillkitError } from "../../../base/error.js";
import { COMPONENT_FIELDS } from "../../../platform/plugin-layout.js";
import { findPluginUploadError, type Installation, ORGANISATION_AUDIENCE } from "../../../platform/plugin-limits.js";
import { CONFIG_FILE } from "../../../project/names.js";
import { isLocalId } from "../../../targets/local/ids.js";
import type { PluginsApi } from "../../../targets/plugins.js";
import type { Session } from "../../../targets/session.js";
import { assertNoConflict } from "./conflict.js";
import type { ObservedPlugin, ObservedVersion } from "./observe.js";
import { findPluginRecord, listUnregisteredVersions, type PluginDeployRequest } from "./record.js";

/** A null `version` refers to the version that an earlier step will upload. */
export type PluginStep =
  | { action: "create" | "upload" }
  | { action: "scan" | "serve"; version: string | null }
  /** Explicitly sets the currently served version, so that the next upload is not served before its scan. */
  | { action: "pin"; version: string }
  | InstallationStep;

interface InstallationStep {
  action: "set-installation";
  /** `organization`, or a group's id. */
  audience: string;
  from: string | null;
  to: Installation;
}

const SERVE_UPLOAD_STEPS: PluginStep[] = [
  { action: "scan", version: null },
  { action: "serve", version: null },
];

/**
 * Validates `request` and returns its steps. All validation precedes the first step, because a `pin` step cannot be
 * undone.
 */
export async function prepareSteps(
  session: Session,
  api: PluginsApi,
  request: PluginDeployRequest,
  remote: ObservedPlugin | undefined,
): Promise<PluginStep[]> {
  const { plugin, lockfile } = request;
  if (!session.target.isLocal && isLocalId(api.connection.workspaceId ?? "")) {
    throw new SkillkitError(
      "wrong-workspace",
      "ANTHROPIC_BASE_URL points to a local target, so deploying would write local ids to the committed lockfile",
      {
        help: "unset ANTHROPIC_BASE_URL, or pass --target local",
      },
    );
  }
  const uploadError = findPluginUploadError(plugin);
  if (uploadError) {
    throw new SkillkitError(
      "plugin-invalid",
      `an organisation would reject the plugin ${plugin.name}: ${uploadError}`,
      {
        help: "fix the error; if it is in a skill, release the skill again",
      },
    );
  }
  const entryField = COMPONENT_FIELDS.find((field) => plugin.entry[field] !== undefined);
  if (entryField) {
    throw new SkillkitError(
      "plugin-invalid",
      `the plugin ${plugin.name} has "${entryField}" in its marketplace entry, which is not uploaded to an organisation`,
      {
        help: `move that field from "entry" to "manifest" in ${CONFIG_FILE}, then release the plugin`,
      },
    );
  }
  if (remote && !remote.versions.some(({ origin }) => origin) && !(await api.supportsUploads(remote.marketplaceId))) {
    throw new SkillkitError("plugin-not-ours", `the organisation gets its plugin ${plugin.name} from a repository`, {
      help: "put the output of `skillkit pack --format marketplace` in that repository, or rename your plugin in the config",
    });
  }
  assertNoConflict(request, remote);
  return planSteps(request, remote, findPluginRecord(lockfile, plugin.name)?.unregistered);
}

/**
 * Returns the remaining steps, ordered so that stopping after any of them is safe. `pendingIds` are the versions whose
 * upload failed with `registration_pending`.
 */
export function planSteps(
  request: PluginDeployRequest,
  remote: ObservedPlugin | undefined,
  pendingIds: readonly string[] = [],
): PluginStep[] {
  const installationSteps = planInstallationSteps(request, remote);
  // Access is revoked before the content changes, and granted only after it.
  const revokeSteps = installationSteps.filter(({ to }) => to === "not_available");
  const grantSteps = installationSteps.filter(({ to }) => to !== "not_available");
  if (!remote) return [{ action: "create" }, ...revokeSteps, ...SERVE_UPLOAD_STEPS, ...grantSteps];
  return [...revokeSteps, ...planContentSteps(request, remote, pendingIds), ...grantSteps];
}

function planContentSteps(
  { plugin }: PluginDeployRequest,
  remote: ObservedPlugin,
  pendingIds: readonly string[],
): PluginStep[] {
  const { served, versions, isPinned } = remote;
  // An unregistered version does not count as a match, because only another upload completes its registration. This is
  // the only case in which identical content is uploaded again.
  const unregisteredIds = listUnregisteredVersions(remote, pendingIds);
  const matchingVersions = [served, ...versions].filter(
    ({ id, isDesired }) => isDesired && !unregisteredIds.includes(id),
  );
  const desiredVersion = matchingVersions.find(({ scan }) => scan.state !== "failed");
  if (desiredVersion) {
    const isServed = isPinned && desiredVersion.id === served.id;
    return [
      ...planScanSteps(desiredVersion),
      ...(isServed ? [] : [{ action: "serve", version: desiredVersion.id } as const]),
    ];
  }
  if (matchingVersions[0]) throw createScanFailedError(plugin.name, matchingVersions[0]);

  // A version that failed its scan or registration never reached members, so it does not need to stay served.
  const needsPin = !isPinned && served.scan.state !== "failed" && !unregisteredIds.includes(served.id);
  const pinSteps: PluginStep[] = needsPin ? [...planScanSteps(served), { action: "pin", version: served.id }] : [];
  return [...pinSteps, { action: "upload" }, ...SERVE_UPLOAD_STEPS];
}

function planScanSteps({ id, scan }: ObservedVersion): PluginStep[] {
  return scan.state === "pending" ? [{ action: "scan", version: id }] : [];
}

function planInstallationSteps(
  { settings }: PluginDeployRequest,
  remote: ObservedPlugin | undefined,
): InstallationStep[] {
  const revokesForEveryone = settings.some(
    ({ audience, installation }) => audience === ORGANISATION_AUDIENCE && installation === "not_available",
  );
  const defaultOverrides =
    wouldInheritAudience(remote) && !revokesForEveryone
      ? [{ audience: ORGANISATION_AUDIENCE, installation: "not_available" } as const]
      : [];
  return [...defaultOverrides, ...settings].flatMap(({ audience, installation: to }) => {
    const from = remote?.settings.find((setting) => setting.audience === audience)?.installation ?? null;
    return from === to ? [] : { action: "set-installation", audience, from, to };
  });
}

/** Whether the marketplace default would make a newly created plugin available to members. */
function wouldInheritAudience(remote: ObservedPlugin | undefined): boolean {
  if (!remote || remote.isPinned || !remote.versions.every(({ origin }) => origin)) return false;
  return remote.isInherited && remote.installation !== "not_available";
}

function createScanFailedError(name: string, { id, scan }: ObservedVersion): SkillkitError {
  return new SkillkitError("scan-failed", `${name} did not pass its content scan as ${id} (${scan.reason})`, {
    help: "members do not get that version; fix it and release again, or resolve the scan in claude.ai and deploy again",
  });
}
