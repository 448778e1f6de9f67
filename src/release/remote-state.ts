import pLimit from "p-limit";
import { addToGroup } from "../base/groups.js";
import { compareCreatedAt, listStoreVersions } from "../lockfile/entry.js";
import type { Lockfile, SkillEntry, Version } from "../lockfile/schema.js";
import type { BundleFile } from "../skill/bundle/bundle.js";
import { computeChecksum, computeDigest } from "../skill/bundle/digest.js";
import { type KeyLines, restoreClaudeCodeKeys } from "../skill/claude-code-keys.js";
import type { Session } from "../targets/session.js";
import type { RemoteSkill, RemoteVersion, SkillsApi } from "../targets/skills.js";
import { parseDraftName } from "./draft-name.js";
import { verifyWorkspace } from "./workspace.js";

export const REQUEST_CONCURRENCY = 16;
/** Low, because each download is buffered in memory and its size is not known in advance. */
const DOWNLOAD_CONCURRENCY = 3;

/** A cached view of the target's skills. `read` verifies that the workspace matches the lockfile. */
export class RemoteState {
  readonly api: SkillsApi;
  private readonly lockfile: Lockfile;
  private skillsById = new Map<string, RemoteSkill>();
  private readonly namesById = new Map<string, Promise<string | undefined>>();
  private unrecordedByName: Promise<Map<string, RemoteSkill[]>> | undefined;
  private listing: Promise<void> = Promise.resolve();
  private nextListing: Promise<void> | undefined;
  private readonly limitRequests = pLimit(REQUEST_CONCURRENCY);
  private readonly limitDownloads = pLimit(DOWNLOAD_CONCURRENCY);

  static async read(session: Session, lockfile: Lockfile): Promise<RemoteState> {
    const state = new RemoteState(await session.getSkillsApi(), lockfile);
    await state.refresh();
    await verifyWorkspace(session, state.api, lockfile, state.skillsById);
    return state;
  }

  private constructor(api: SkillsApi, lockfile: Lockfile) {
    this.api = api;
    this.lockfile = lockfile;
  }

  /** Resolves when a listing that started after this call has finished. Concurrent callers share one listing. */
  refresh(): Promise<void> {
    const fetchListing = async () => {
      this.nextListing = undefined;
      this.skillsById = new Map((await this.api.listSkills()).map((skill) => [skill.id, skill]));
      this.unrecordedByName = undefined;
    };
    if (!this.nextListing) {
      this.nextListing = this.listing.then(fetchListing, fetchListing);
      this.listing = this.nextListing;
    }
    return this.nextListing;
  }

  listSkills(): RemoteSkill[] {
    return [...this.skillsById.values()];
  }

  /** A paginated listing can miss a skill when pages shift, so a missing `id` is confirmed with a request. */
  async findSkill(id: string): Promise<RemoteSkill | undefined> {
    return this.skillsById.get(id) ?? this.limitRequests(() => this.api.findSkill(id));
  }

  /** Newest first. Returns undefined if the skill does not exist. */
  listVersions(skillId: string, limit?: number): Promise<RemoteVersion[] | undefined> {
    return this.limitRequests(() => this.api.listVersions(skillId, limit));
  }

  async hasVersion(skill: RemoteSkill, id: string): Promise<boolean> {
    return (
      id === skill.latestVersionId || (await this.limitRequests(() => this.api.findVersion(skill.id, id))) !== undefined
    );
  }

  /** The id of the newest recorded version with `digest` that is still on the target. */
  async findExistingVersion(skill: RemoteSkill, entry: SkillEntry, digest: string): Promise<string | undefined> {
    for (const { id } of listStoreVersions(entry, "api")
      .filter((version) => version.digest === digest)
      .sort(compareCreatedAt)
      .reverse()) {
      if (await this.hasVersion(skill, id)) return id;
    }
    return undefined;
  }

  /** The API returns a skill's name only with its versions. The name never changes, so it is cached. */
  getSkillName(skill: RemoteSkill): Promise<string | undefined> {
    const name =
      this.namesById.get(skill.id) ??
      this.limitRequests(async () => (await this.api.findVersion(skill.id, "latest"))?.name);
    this.namesById.set(skill.id, name);
    name.catch(() => this.namesById.delete(skill.id));
    return name;
  }

  /** The skills that the lockfile does not record, grouped by name. Drafts are excluded. */
  getUnrecordedSkills(): Promise<Map<string, RemoteSkill[]>> {
    this.unrecordedByName ??= this.groupUnrecordedByName().catch((error) => {
      this.unrecordedByName = undefined;
      throw error;
    });
    return this.unrecordedByName;
  }

  async listUnrecordedWithName(name: string): Promise<RemoteSkill[]> {
    return (await this.getUnrecordedSkills()).get(name) ?? [];
  }

  /**
   * Downloads a version, restores the Claude Code keys from `getKeys`, and hashes it. `digest` is null if it cannot be
   * downloaded.
   */
  async computeHashes(
    skillId: string,
    versionId: string,
    getKeys?: (files: BundleFile[]) => KeyLines[] | undefined,
  ): Promise<Pick<Version, "digest" | "checksum" | "claudeCodeKeys">> {
    return this.limitDownloads(async () => {
      const uploadedFiles = await this.api.download(skillId, versionId);
      if (!uploadedFiles) return { digest: null };
      const keys = getKeys?.(uploadedFiles) ?? [];
      const files = restoreClaudeCodeKeys(uploadedFiles, keys);
      return {
        digest: computeDigest(files),
        checksum: computeChecksum(files),
        ...(keys.length > 0 && { claudeCodeKeys: keys }),
      };
    });
  }

  private async groupUnrecordedByName(): Promise<Map<string, RemoteSkill[]>> {
    const recordedIds = new Set(Array.from(this.lockfile.skills.values(), ({ id }) => id));
    const unrecordedSkills = this.listSkills().filter(
      ({ id, displayName }) => !recordedIds.has(id) && !parseDraftName(displayName),
    );
    const named = await Promise.all(
      unrecordedSkills.map(async (skill) => ({ skill, name: await this.getSkillName(skill) })),
    );
    const byName = new Map<string, RemoteSkill[]>();
    for (const { skill, name } of named) {
      if (name !== undefined) addToGroup(byName, name, skill);
    }
    return byName;
  }
}
