import type { PluginVersion } from "@anthropic-ai/sdk/resources/organization/plugins/index";
import type { Installation } from "../../../platform/plugin-limits.js";
import { ApiError } from "../api-error.js";
import { isWellFormedId } from "../ids.js";
import type { RecordStore } from "../record-store.js";
import type { StoredScan } from "./scan.js";

export interface StoredPlugin {
  id: string;
  name: string;
  createdAt: string;
  /** The served version, once it has been set. */
  pinned?: { version: string; at: string };
  /** Keyed by `organization` or a group id. */
  settings: Record<string, { installation: Installation; createdAt: string; updatedAt: string }>;
}

export interface StoredVersion extends Omit<PluginVersion, "content_scan"> {
  scan: StoredScan | null;
  /** False if the upload failed with `registration_pending`. */
  registered: boolean;
}

/** Stores an organisation's plugins under `plugins/`. That directory does not exist until the first upload. */
export class PluginStore {
  private readonly disk: RecordStore;

  constructor(disk: RecordStore) {
    this.disk = disk;
  }

  /** Oldest first. */
  listPluginIds(): string[] {
    return this.disk.list("plugins");
  }

  getPlugin(id: string): StoredPlugin {
    const plugin = isWellFormedId(id) && this.disk.readJson<StoredPlugin>(`plugins/${id}/plugin.json`);
    if (!plugin) throw new ApiError(404, `Plugin not found: ${id}`);
    return plugin;
  }

  /** Oldest first. */
  listVersionIds({ id }: StoredPlugin): string[] {
    return this.disk.list(`plugins/${id}/versions`);
  }

  /** `version` is an id or `latest`. */
  getVersion(plugin: StoredPlugin, version: string): StoredVersion {
    const id = version === "latest" ? (this.listVersionIds(plugin).at(-1) ?? "") : version;
    const file = `plugins/${plugin.id}/versions/${id}/version.json`;
    const storedVersion = isWellFormedId(id) && this.disk.readJson<StoredVersion>(file);
    if (!storedVersion) throw new ApiError(404, `Plugin version not found: ${version}`);
    return storedVersion;
  }

  readArchive({ plugin_id, id }: StoredVersion): Buffer | undefined {
    return this.disk.read(`plugins/${plugin_id}/versions/${id}/plugin.zip`);
  }

  addPlugin(plugin: StoredPlugin, firstVersion: StoredVersion, archive: Buffer): void {
    this.disk.add(`plugins/${plugin.id}`, {
      "plugin.json": JSON.stringify(plugin),
      [`versions/${firstVersion.id}/version.json`]: JSON.stringify(firstVersion),
      [`versions/${firstVersion.id}/plugin.zip`]: archive,
    });
  }

  addVersion(version: StoredVersion, archive: Buffer): void {
    const files = { "version.json": JSON.stringify(version), "plugin.zip": archive };
    this.disk.add(`plugins/${version.plugin_id}/versions/${version.id}`, files);
  }

  update(plugin: StoredPlugin): void {
    this.disk.update(`plugins/${plugin.id}/plugin.json`, JSON.stringify(plugin));
  }

  remove({ id }: StoredPlugin): void {
    this.disk.remove(`plugins/${id}`);
  }
}
