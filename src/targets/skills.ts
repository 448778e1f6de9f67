import * as v from "valibot";
import type { Bundle, BundleFile } from "../skill/bundle/bundle.js";
import { unzipBundle } from "../skill/bundle/unzip.js";
import { zipBundle } from "../skill/bundle/zip.js";
import type { Connection } from "./connection.js";
import { collectPages } from "./pages.js";
import { ignoreStatus } from "./remote-error.js";
import { Id, Timestamp, validateResponse } from "./response.js";
import { readZipDownload, SHORT_TIMEOUT, toUploadFiles } from "./transfer.js";

export interface RemoteSkill {
  id: string;
  displayName: string;
  latestVersionId: string;
  createdAt: string;
  updatedAt: string;
}

export interface RemoteVersion {
  id: string;
  name: string;
  createdAt: string;
}

const PAGE_SIZE = 1000;

/** Client for the Skills API. On a 404, a lookup returns undefined and a deletion succeeds. */
export class SkillsApi {
  readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  listSkills(): Promise<RemoteSkill[]> {
    return collectPages(this.connection, "list skills", toSkill, Number.POSITIVE_INFINITY, (client, page) =>
      client.skills.list({ source: "custom", limit: PAGE_SIZE, page }, SHORT_TIMEOUT),
    );
  }

  findSkill(id: string): Promise<RemoteSkill | undefined> {
    return ignoreStatus(
      404,
      this.connection.call(`look up ${id}`, (client) => client.skills.retrieve(id, {}, SHORT_TIMEOUT).then(toSkill)),
    );
  }

  /** Newest first. */
  listVersions(skillId: string, maxItems = Number.POSITIVE_INFINITY): Promise<RemoteVersion[] | undefined> {
    const versions = collectPages(
      this.connection,
      `list the versions of ${skillId}`,
      toVersion,
      maxItems,
      (client, page) =>
        client.skills.versions.list(skillId, { limit: Math.min(maxItems, PAGE_SIZE), page }, SHORT_TIMEOUT),
    );
    return ignoreStatus(404, versions);
  }

  /** `version` is an id or `latest`. */
  findVersion(skillId: string, version: string): Promise<RemoteVersion | undefined> {
    const request = this.connection.call(`look up ${version}`, (client) =>
      client.skills.versions.retrieve(version, { skill_id: skillId }, SHORT_TIMEOUT).then(toVersion),
    );
    return ignoreStatus(404, request);
  }

  /** A failure whose outcome is unknown is not retried: the API has no idempotency key. */
  async createSkill(bundle: Bundle, displayName = bundle.name): Promise<RemoteSkill> {
    const files = toUploadFiles(bundle.name, await zipBundle(bundle));
    return this.connection.callOnce(`upload ${bundle.name}`, (client) =>
      client.skills.create({ files, display_name: displayName }).then(toSkill),
    );
  }

  async createVersion(skillId: string, bundle: Bundle): Promise<RemoteVersion> {
    const files = toUploadFiles(bundle.name, await zipBundle(bundle));
    return this.connection.callOnce(`upload ${bundle.name}`, (client) =>
      client.skills.versions.create(skillId, { files }).then(toVersion),
    );
  }

  async deleteSkill(id: string): Promise<void> {
    await ignoreStatus(
      404,
      this.connection.call(`delete ${id}`, (client) =>
        client.skills.delete(id, {}, SHORT_TIMEOUT).then(validateDeleteResponse),
      ),
    );
  }

  async deleteVersion(skillId: string, id: string): Promise<void> {
    const request = this.connection.call(`delete ${id}`, (client) =>
      client.skills.versions.delete(id, { skill_id: skillId }, SHORT_TIMEOUT).then(validateDeleteResponse),
    );
    await ignoreStatus(404, request);
  }

  /** Returns undefined on a 403: the credential may not download, so the content is unknown. */
  async download(skillId: string, id: string): Promise<BundleFile[] | undefined> {
    const archive = this.connection.call(`download ${id}`, async (client) => {
      const response = await client.beta.skills.versions.download(id, { skill_id: skillId }, SHORT_TIMEOUT);
      return readZipDownload(response);
    });
    const content = await ignoreStatus(403, archive);
    return content && unzipBundle(content);
  }
}

const WireSkill = v.object({
  id: Id,
  display_name: v.string(),
  latest_version_id: Id,
  created_at: Timestamp,
  updated_at: Timestamp,
});
const WireVersion = v.object({ id: Id, name: v.string(), created_at: Timestamp });

function validateDeleteResponse(raw: unknown): void {
  validateResponse(v.object({ type: v.picklist(["skill_deleted", "skill_version_deleted"]) }), raw, "Skills");
}

function toSkill(raw: unknown): RemoteSkill {
  const { id, display_name, latest_version_id, created_at, updated_at } = validateResponse(WireSkill, raw, "Skills");
  return {
    id,
    displayName: display_name,
    latestVersionId: latest_version_id,
    createdAt: created_at,
    updatedAt: updated_at,
  };
}

function toVersion(raw: unknown): RemoteVersion {
  const { id, name, created_at } = validateResponse(WireVersion, raw, "Skills");
  return { id, name, createdAt: created_at };
}
