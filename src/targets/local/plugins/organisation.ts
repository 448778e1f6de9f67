import { INSTALLATIONS, type Installation, ORGANISATION_AUDIENCE } from "../../../platform/plugin-limits.js";
import { ApiError } from "../api-error.js";
import { formatApiTimestamp, type IdGenerator } from "../ids.js";
import type { RecordStore } from "../record-store.js";
import type { KeyKind } from "./keys.js";
import { allowsServing, getScanStatus, startScan } from "./scan.js";
import { PluginStore, type StoredPlugin, type StoredVersion } from "./store.js";
import type { AcceptedPlugin } from "./upload.js";

const DEFAULT_SCAN_MS = 1000;

/** Simulates a real organisation's admin settings and nondeterministic behaviour. The options are read on each request. */
export interface OrganisationOptions {
  /** By default every key is an Admin key with both scopes. */
  getKeyKind?(request: Request): KeyKind;
  now?(): number;
  /** Duration of a content scan. Null disables scanning. */
  scanMs?: number | null;
  /** Called on each upload. If it returns false, the upload fails with `registration_pending`. */
  shouldRegister?(): boolean;
  /** The marketplace's default, for a plugin with no installation setting. */
  defaultInstallation?: Installation;
  /** The names of the skills that the organisation has outside any plugin. */
  skills?: string[];
}

/** Simulates an organisation with one marketplace, which accepts uploads. */
export class Organisation {
  readonly store: PluginStore;
  readonly options: OrganisationOptions;
  readonly ids: IdGenerator;

  constructor(disk: RecordStore, ids: IdGenerator, options: OrganisationOptions = {}) {
    this.store = new PluginStore(disk);
    this.ids = ids;
    this.options = options;
  }

  now(): number {
    return this.options.now?.() ?? Date.now();
  }

  createPlugin(upload: AcceptedPlugin): StoredPlugin {
    const { name } = upload;
    const existingPluginId = this.store.listPluginIds().find((id) => this.store.getPlugin(id).name === name);
    if (existingPluginId)
      throw new ApiError(409, `The name ${name} is taken.`, "plugin_name_taken", { plugin_id: existingPluginId });
    const version = this.buildVersion(this.ids.generate("plugin"), upload);
    const plugin = { id: version.plugin_id, name, createdAt: version.created_at, settings: {} };
    this.store.addPlugin(plugin, version, upload.archive);
    if (!version.registered) throw createRegistrationPendingError(version);
    return plugin;
  }

  createVersion(plugin: StoredPlugin, upload: AcceptedPlugin): StoredVersion {
    if (upload.name !== plugin.name) throw new ApiError(400, `The manifest's name must be ${plugin.name}.`);
    const version = this.buildVersion(plugin.id, upload);
    this.store.addVersion(version, upload.archive);
    if (!version.registered) throw createRegistrationPendingError(version);
    return version;
  }

  /** Sets the served version to `id`, which pins the plugin permanently. */
  setServedVersion(plugin: StoredPlugin, id: string): StoredPlugin {
    if (id === "latest") throw new ApiError(400, "served_version_id must be the id of a version.");
    const version = this.store.getVersion(plugin, id);
    const scan = getScanStatus(version.scan, this.now());
    const details = { plugin_version_id: id };
    if (scan?.status === "processing") throw new ApiError(409, "The scan is still running.", "scan_pending", details);
    if (!allowsServing(scan)) throw new ApiError(400, "The version did not pass its scan.", "scan_failed", details);
    if (!this.isRegistered(plugin, version)) throw createRegistrationPendingError(version);
    if (plugin.pinned?.version === id) return plugin;
    const pinnedPlugin = { ...plugin, pinned: { version: id, at: this.getTimestamp() } };
    this.store.update(pinnedPlugin);
    return pinnedPlugin;
  }

  setInstallation(plugin: StoredPlugin, audience: string, installation: Installation): StoredPlugin {
    const previousSetting = plugin.settings[audience];
    if (previousSetting?.installation === installation) return plugin;
    const setting = {
      installation,
      createdAt: previousSetting?.createdAt ?? this.getTimestamp(),
      updatedAt: this.getTimestamp(),
    };
    const updatedPlugin = { ...plugin, settings: { ...plugin.settings, [audience]: setting } };
    this.store.update(updatedPlugin);
    return updatedPlugin;
  }

  /** An unpinned plugin serves its newest version, whether or not that has been scanned. */
  getServedVersion(plugin: StoredPlugin): StoredVersion {
    return this.store.getVersion(plugin, plugin.pinned?.version ?? "latest");
  }

  /** Returns the setting for a member of `groups`. The most permissive group setting overrides the organisation's. */
  resolveInstallation({ settings }: StoredPlugin, groups: readonly string[] = []): Installation {
    const groupInstallation = INSTALLATIONS.find((installation) =>
      groups.some((group) => settings[group]?.installation === installation),
    );
    return groupInstallation ?? settings[ORGANISATION_AUDIENCE]?.installation ?? this.getDefaultInstallation();
  }

  getDefaultInstallation(): Installation {
    return this.options.defaultInstallation ?? "not_available";
  }

  /** Returns the version that a member of `groups` currently receives, if any. */
  findVersionForMember(plugin: StoredPlugin, groups: readonly string[] = []): StoredVersion | undefined {
    const version = this.getServedVersion(plugin);
    const isUsable = allowsServing(getScanStatus(version.scan, this.now())) && this.isRegistered(plugin, version);
    return isUsable && this.resolveInstallation(plugin, groups) !== "not_available" ? version : undefined;
  }

  /** A successful upload also completes the registration of all earlier versions. */
  private isRegistered(plugin: StoredPlugin, { id }: StoredVersion): boolean {
    return this.store
      .listVersionIds(plugin)
      .some((versionId) => versionId >= id && this.store.getVersion(plugin, versionId).registered);
  }

  private buildVersion(pluginId: string, upload: AcceptedPlugin): StoredVersion {
    const { scanMs = DEFAULT_SCAN_MS, shouldRegister, skills = [] } = this.options;
    const conflictingSkill = upload.skills.find((name) => skills.includes(name));
    if (conflictingSkill) {
      throw new ApiError(409, `The organization has a skill called ${conflictingSkill}.`, "skill_name_taken", {
        skill_name: conflictingSkill,
      });
    }
    return {
      type: "plugin_version",
      id: this.ids.generate("pluginver"),
      plugin_id: pluginId,
      created_at: this.getTimestamp(),
      created_by: { type: "api_actor", api_key_id: this.ids.getSingletonId("apikey") },
      display_name: null,
      description: upload.description,
      manifest_version: upload.manifestVersion,
      release_notes: upload.releaseNotes,
      components: null,
      reach: null,
      scan: scanMs === null ? null : startScan(upload.files, this.now() + scanMs),
      registered: shouldRegister?.() ?? true,
    };
  }

  private getTimestamp(): string {
    return formatApiTimestamp(new Date(this.now()));
  }
}

function createRegistrationPendingError({ plugin_id, id }: StoredVersion): ApiError {
  const details = { plugin_id, plugin_version_id: id };
  return new ApiError(503, "The version is stored, but is not usable yet.", "registration_pending", details);
}
