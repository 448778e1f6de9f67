import { SkillkitError } from "../../../base/error.js";
import { ORGANISATION_AUDIENCE } from "../../../platform/plugin-limits.js";
import { computeDigest } from "../../../skill/bundle/digest.js";
import type { InstallationSetting, RemotePlugin, RemotePluginVersion } from "../../../targets/plugin-responses.js";
import type { PluginsApi } from "../../../targets/plugins.js";
import { type Origin, parseOrigin } from "./origin.js";
import { findPluginRecord, type PluginDeployRequest } from "./record.js";

export interface ObservedVersion extends RemotePluginVersion {
  origin: Origin | undefined;
  /** Whether its content matches the plugin being deployed. */
  isDesired: boolean;
}

/** The remote state of one plugin in the organisation. */
export interface ObservedPlugin extends RemotePlugin {
  /** Newest first. */
  versions: ObservedVersion[];
  served: ObservedVersion;
  /** The plugin's explicit settings, excluding the marketplace default. */
  settings: InstallationSetting[];
}

/** Reads the remote state of `request.plugin`. Sends no write requests. */
export class PluginObserver {
  private readonly api: PluginsApi;
  private readonly request: PluginDeployRequest;
  /** Digest cache by version id. Versions are immutable, so each is downloaded once. */
  private readonly digests = new Map<string, string>();
  private selectedPluginId: string | undefined;

  constructor(api: PluginsApi, request: PluginDeployRequest) {
    this.api = api;
    this.request = request;
  }

  /** Returns undefined if the organisation has no plugin with the requested name. */
  async observe(): Promise<ObservedPlugin | undefined> {
    const listedPlugin = this.selectPlugin(await this.api.listPlugins());
    if (!listedPlugin) return undefined;
    const versions: ObservedVersion[] = [];
    for (const version of await this.api.listVersions(listedPlugin.id))
      versions.push(await this.inspectVersion(listedPlugin.id, version));
    const settings = await this.api.listSettings(listedPlugin.id);
    // The API has no concurrency check, so the served version is the last thing read before a write.
    const plugin = await this.api.findPlugin(listedPlugin.id);
    if (!plugin) return undefined;
    const served =
      versions.find(({ id }) => id === plugin.servedId) ??
      (await this.inspectVersion(plugin.id, await this.api.getVersion(plugin.id, plugin.servedId)));
    return { ...plugin, versions, served, settings };
  }

  /** Selects among the plugins with the requested name. There can be several, one in each marketplace. */
  private selectPlugin(plugins: RemotePlugin[]): RemotePlugin | undefined {
    const { plugin, lockfile, replace } = this.request;
    const candidates = plugins.filter(({ name }) => name === plugin.name);
    const selectedPlugin =
      candidates.find(({ id }) => id === this.selectedPluginId) ??
      candidates.find(({ servedId }) => servedId === replace) ??
      candidates.find(({ id }) => id === findPluginRecord(lockfile, plugin.name)?.id) ??
      (candidates.length > 1 ? throwAmbiguousPluginError(plugin.name, candidates) : candidates[0]);
    this.selectedPluginId = selectedPlugin?.id;
    return selectedPlugin;
  }

  /** `manifestVersion` identifies the content only for skillkit's uploads. Other versions are downloaded and hashed. */
  private async inspectVersion(pluginId: string, version: RemotePluginVersion): Promise<ObservedVersion> {
    const { plugin } = this.request;
    const origin = parseOrigin(version);
    const isDesired =
      version.manifestVersion === plugin.version &&
      (origin !== undefined || (await this.fetchDigest(pluginId, version.id)) === computeDigest(plugin.files));
    return { ...version, origin, isDesired };
  }

  private async fetchDigest(pluginId: string, id: string): Promise<string> {
    const digest = this.digests.get(id) ?? computeDigest(await this.api.download(pluginId, id));
    this.digests.set(id, digest);
    return digest;
  }
}

function throwAmbiguousPluginError(name: string, plugins: RemotePlugin[]): never {
  const descriptions = plugins.map(({ marketplaceId, servedId }) => `one in ${marketplaceId} serves ${servedId}`);
  throw new SkillkitError(
    "plugin-not-ours",
    `the organisation has several plugins called ${name}: ${descriptions.join(", ")}`,
    {
      help: "select one by passing its served version to --replace, or rename your plugin in the config",
    },
  );
}

/** Returns the organisation's installation setting, inherited or explicit, followed by each group's. */
export function getEffectiveInstallations({ installation, settings }: ObservedPlugin): InstallationSetting[] {
  return [
    { audience: ORGANISATION_AUDIENCE, installation },
    ...settings.filter(({ audience }) => audience !== ORGANISATION_AUDIENCE),
  ];
}
