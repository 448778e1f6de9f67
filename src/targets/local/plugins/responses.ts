// Converts stored records to API response bodies.

import type { PluginMarketplace } from "@anthropic-ai/sdk/resources/organization/plugin-marketplaces";
import type {
  Plugin,
  PluginInstallationSetting,
  PluginVersion,
} from "@anthropic-ai/sdk/resources/organization/plugins/index";
import { findLatestTimestamp } from "../../../lockfile/log.js";
import { ORGANISATION_AUDIENCE } from "../../../platform/plugin-limits.js";
import { formatApiTimestamp } from "../ids.js";
import type { Organisation } from "./organisation.js";
import { getScanStatus } from "./scan.js";
import type { StoredPlugin, StoredVersion } from "./store.js";

export function toPluginResponse(organisation: Organisation, plugin: StoredPlugin): Plugin {
  const { id, type, plugin_id, release_notes, ...servedVersionFields } = toVersionResponse(
    organisation,
    organisation.getServedVersion(plugin),
  );
  const latestVersion = organisation.store.getVersion(plugin, "latest");
  return {
    ...servedVersionFields,
    type: "plugin",
    id: plugin.id,
    name: plugin.name,
    owner: { type: "organization" },
    marketplace_id: toMarketplaceResponse(organisation).id,
    created_at: plugin.createdAt,
    updated_at: findLatestTimestamp([latestVersion.created_at, plugin.pinned?.at]) ?? plugin.createdAt,
    latest_version_id: latestVersion.id,
    served_version_id: id,
    served_version_pinned: plugin.pinned !== undefined,
    organization_installation_preference: organisation.resolveInstallation(plugin),
    organization_installation_preference_inherited: plugin.settings[ORGANISATION_AUDIENCE] === undefined,
  };
}

export function toVersionResponse(
  organisation: Organisation,
  { scan, registered, ...rest }: StoredVersion,
): PluginVersion {
  return { ...rest, content_scan: getScanStatus(scan, organisation.now()) };
}

/** Returns the settings by audience, newest first. */
export function toSettingResponses({ id, settings }: StoredPlugin): Map<string, PluginInstallationSetting> {
  return new Map(
    Object.entries(settings)
      .reverse()
      .map(([audience, { installation, createdAt, updatedAt }]) => [
        audience,
        {
          type: "plugin_installation_setting",
          plugin_id: id,
          target:
            audience === ORGANISATION_AUDIENCE
              ? { type: "organization" }
              : { type: "rbac_group", rbac_group_id: audience },
          installation_preference: installation,
          created_at: createdAt,
          updated_at: updatedAt,
        },
      ]),
  );
}

export function toMarketplaceResponse(organisation: Organisation): PluginMarketplace {
  return {
    type: "plugin_marketplace",
    id: organisation.ids.getSingletonId("marketplace"),
    name: "library",
    owner: { type: "organization" },
    source: "manual",
    default_installation_preference: organisation.getDefaultInstallation(),
    created_at: formatApiTimestamp(new Date(0)),
    sync_status: null,
    last_sync_ended_at: null,
    last_sync_read_sha: null,
  };
}
