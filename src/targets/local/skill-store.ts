import type { Skill, SkillVersion } from "@anthropic-ai/sdk/resources/skills/index";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { unzipBundle } from "../../skill/bundle/unzip.js";
import { ApiError } from "./api-error.js";
import { formatApiTimestamp, type IdGenerator, isWellFormedId } from "./ids.js";
import type { RecordStore } from "./record-store.js";
import type { AcceptedSkill } from "./upload.js";

type StoredSkill = Pick<Skill, "display_name" | "created_at">;

/** Stores skills and their versions. The latest version is derived from the newest id, so there is no pointer to become stale. */
export class SkillStore {
  private readonly disk: RecordStore;
  private readonly ids: IdGenerator;

  constructor(disk: RecordStore, ids: IdGenerator) {
    this.disk = disk;
    this.ids = ids;
  }

  listSkillIds(): string[] {
    return this.disk.list("skills");
  }

  listVersionIds(skillId: string): string[] {
    return isWellFormedId(skillId) ? this.disk.list(`skills/${skillId}/versions`) : [];
  }

  findSkill(id: string): Skill | undefined {
    const latestVersion = this.findVersion(id, "latest");
    const storedSkill = latestVersion && this.disk.readJson<StoredSkill>(`skills/${id}/skill.json`);
    if (!latestVersion || !storedSkill) return undefined;
    const source = { type: "custom" } as const;
    return {
      type: "skill",
      id,
      ...storedSkill,
      source,
      latest_version_id: latestVersion.id,
      updated_at: latestVersion.created_at,
    };
  }

  getSkill(id: string): Skill {
    const skill = this.findSkill(id);
    if (!skill) throw createSkillNotFoundError(id);
    return skill;
  }

  /** `version` is an id or `latest`. */
  findVersion(skillId: string, version: string): SkillVersion | undefined {
    const id = version === "latest" ? this.listVersionIds(skillId).at(-1) : version;
    if (id === undefined || !isWellFormedId(id) || !isWellFormedId(skillId)) return undefined;
    return this.disk.readJson(`skills/${skillId}/versions/${id}/version.json`);
  }

  async readFiles({ skill_id, id }: SkillVersion): Promise<BundleFile[]> {
    const archive = this.disk.read(`skills/${skill_id}/versions/${id}/bundle.zip`);
    if (!archive) throw createSkillNotFoundError(skill_id);
    return unzipBundle(archive);
  }

  createSkill(upload: AcceptedSkill, displayName: string): Skill {
    const id = this.ids.generate("skill");
    const version = this.buildVersion(id, upload);
    const storedSkill: StoredSkill = { display_name: displayName, created_at: version.created_at };
    this.disk.add(`skills/${id}`, {
      "skill.json": JSON.stringify(storedSkill),
      [`versions/${version.id}/version.json`]: JSON.stringify(version),
      [`versions/${version.id}/bundle.zip`]: upload.archive,
    });
    return this.getSkill(id);
  }

  createVersion(skillId: string, upload: AcceptedSkill): SkillVersion {
    const version = this.buildVersion(skillId, upload);
    const files = { "version.json": JSON.stringify(version), "bundle.zip": upload.archive };
    if (!this.disk.add(`skills/${skillId}/versions/${version.id}`, files)) throw createSkillNotFoundError(skillId);
    return version;
  }

  deleteSkill({ id }: Skill): void {
    this.disk.remove(`skills/${id}`);
  }

  deleteVersion({ skill_id, id }: SkillVersion): void {
    this.disk.remove(`skills/${skill_id}/versions/${id}`);
  }

  private buildVersion(skillId: string, { name, description }: AcceptedSkill): SkillVersion {
    const id = this.ids.generate("skver");
    return { type: "skill_version", id, skill_id: skillId, name, description, created_at: formatApiTimestamp() };
  }
}

export function createSkillNotFoundError(id: string): ApiError {
  return new ApiError(404, `Skill not found: ${id}`);
}
