import type Anthropic from "@anthropic-ai/sdk";
import { type Installation, MAX_PLUGIN_BYTES } from "../platform/plugin-limits.js";
import type { BundleFile } from "../skill/bundle/bundle.js";
import { unzipFiles } from "../skill/bundle/unzip.js";
import { zipFiles } from "../skill/bundle/zip.js";
import type { Connection } from "./connection.js";
import { collectPages } from "./pages.js";
import { rethrowWithOrganisationHelp } from "./plugin-errors.js";
import {
  type InstallationSetting,
  type RemotePlugin,
  type RemotePluginVersion,
  toMarketplaceSource,
  toPlugin,
  toPluginVersion,
  toSetting,
} from "./plugin-responses.js";
import { ignoreStatus } from "./remote-error.js";
import { readZipDownload, SHORT_TIMEOUT, toUploadFiles } from "./transfer.js";

export interface PluginUpload {
  name: string;
  files: readonly BundleFile[];
  releaseNotes: string;
}

type Request<Result> = (client: Anthropic) => Promise<Result>;
type PageRequest = (client: Anthropic, page?: string) => Promise<{ data: unknown[]; next_page: string | null }>;

const NO_LIMIT = Number.POSITIVE_INFINITY;
const PAGE_SIZE = 100;

/**
 * Client for an organisation's Plugins API. A write with an unknown outcome is not retried here: an upload could be stored
 * twice, and any other write could overwrite a concurrent change.
 */
export class PluginsApi {
  readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Lists only organisation-owned plugins. Members' personal plugins may have any name. */
  listPlugins(): Promise<RemotePlugin[]> {
    return this.list("list the organisation's plugins", toPlugin, (client, page) =>
      client.organization.plugins.list({ owner_type: "organization", limit: PAGE_SIZE, page }, SHORT_TIMEOUT),
    );
  }

  findPlugin(id: string): Promise<RemotePlugin | undefined> {
    return ignoreStatus(
      404,
      this.read(`look up ${id}`, (client) =>
        client.organization.plugins.retrieve(id, {}, SHORT_TIMEOUT).then(toPlugin),
      ),
    );
  }

  /** Newest first. */
  listVersions(pluginId: string): Promise<RemotePluginVersion[]> {
    return this.list(`list the versions of ${pluginId}`, toPluginVersion, (client, page) =>
      client.organization.plugins.versions.list(pluginId, { limit: PAGE_SIZE, page }, SHORT_TIMEOUT),
    );
  }

  getVersion(pluginId: string, id: string): Promise<RemotePluginVersion> {
    return this.read(`look up ${id}`, (client) =>
      client.organization.plugins.versions.retrieve(id, { plugin_id: pluginId }, SHORT_TIMEOUT).then(toPluginVersion),
    );
  }

  async download(pluginId: string, id: string): Promise<BundleFile[]> {
    const archive = await this.read(`download ${id}`, async (client) => {
      const response = await client.organization.plugins.versions.download(id, { plugin_id: pluginId }, SHORT_TIMEOUT);
      return readZipDownload(response);
    });
    return unzipFiles(archive, MAX_PLUGIN_BYTES);
  }

  listSettings(pluginId: string): Promise<InstallationSetting[]> {
    return this.list(`list the installation settings of ${pluginId}`, toSetting, (client, page) =>
      client.organization.plugins.installationSettings.list(pluginId, { limit: PAGE_SIZE, page }, SHORT_TIMEOUT),
    );
  }

  /** False for a marketplace that is synchronised from a repository. */
  async supportsUploads(marketplaceId: string): Promise<boolean> {
    const source = await this.read(`look up ${marketplaceId}`, (client) =>
      client.organization.pluginMarketplaces.retrieve(marketplaceId, {}, SHORT_TIMEOUT).then(toMarketplaceSource),
    );
    return source === "manual";
  }

  async createPlugin(upload: PluginUpload): Promise<RemotePlugin> {
    const body = await createUploadBody(upload);
    return this.write(`upload the plugin ${upload.name}`, (client) =>
      client.organization.plugins.create(body).then(toPlugin),
    );
  }

  async createVersion(pluginId: string, upload: PluginUpload): Promise<RemotePluginVersion> {
    const body = await createUploadBody(upload);
    return this.write(`upload the plugin ${upload.name}`, (client) =>
      client.organization.plugins.versions.create(pluginId, body).then(toPluginVersion),
    );
  }

  /** Pins the plugin permanently. */
  setServedVersion(pluginId: string, id: string): Promise<RemotePlugin> {
    return this.write(`serve ${id}`, (client) =>
      client.organization.plugins.update(pluginId, { served_version_id: id }, SHORT_TIMEOUT).then(toPlugin),
    );
  }

  setInstallation(pluginId: string, audience: string, installation: Installation): Promise<InstallationSetting> {
    const params = { plugin_id: pluginId, installation_preference: installation };
    return this.write(`set the installation setting of ${pluginId}`, (client) =>
      client.organization.plugins.installationSettings.update(audience, params, SHORT_TIMEOUT).then(toSetting),
    );
  }

  private read<Result>(action: string, request: Request<Result>): Promise<Result> {
    return this.connection.call(action, request).catch(rethrowWithOrganisationHelp);
  }

  private write<Result>(action: string, request: Request<Result>): Promise<Result> {
    return this.connection.callOnce(action, request).catch(rethrowWithOrganisationHelp);
  }

  private list<Item>(action: string, convert: (raw: unknown) => Item, fetchPage: PageRequest): Promise<Item[]> {
    return collectPages(this.connection, action, convert, NO_LIMIT, fetchPage).catch(rethrowWithOrganisationHelp);
  }
}

async function createUploadBody({ name, files, releaseNotes }: PluginUpload) {
  return { files: toUploadFiles(name, await zipFiles(files)), release_notes: releaseNotes };
}
