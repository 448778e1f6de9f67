import type { SkillVersion } from "@anthropic-ai/sdk/resources/skills/index";
import { Hono } from "hono";
import { countCodePoints } from "../../../platform/api-limits.js";
import { zipBundle } from "../../../skill/bundle/zip.js";
import { ApiError } from "../api-error.js";
import { readForm } from "../body.js";
import { paginate } from "../paging.js";
import { createSkillNotFoundError, type SkillStore } from "../skill-store.js";
import { createSkillTooLargeError, readSkillUpload } from "../upload.js";

const MAX_REQUEST_BYTES = 32_000_000;

export function createSkillRoutes(store: SkillStore): Hono {
  const findVersion = (skillId: string, version: string): SkillVersion | undefined => {
    store.getSkill(skillId);
    if (!/^(latest|(skver|skill_version)_\w+)$/.test(version))
      throw new ApiError(400, `Invalid version id: '${version}'`);
    return store.findVersion(skillId, version);
  };
  const getVersion = (skillId: string, version: string): SkillVersion => {
    const skillVersion = findVersion(skillId, version);
    if (!skillVersion) throw new ApiError(404, `Skill version not found: ${skillId} version ${version}`);
    return skillVersion;
  };

  return new Hono()
    .post("/", async (c) => {
      const form = await readForm(c.req, MAX_REQUEST_BYTES, createSkillTooLargeError());
      const upload = await readSkillUpload(form);
      return c.json(store.createSkill(upload, readDisplayName(form) ?? upload.name));
    })
    .get("/", (c) => {
      const source = c.req.query("source") ?? "custom";
      if (!["custom", "anthropic"].includes(source)) throw new ApiError(400, "source must be one of custom, anthropic");
      return c.json(
        paginate(source === "custom" ? store.listSkillIds() : [], c.req.query(), (id) => store.findSkill(id)),
      );
    })
    .get("/:id", (c) => c.json(store.getSkill(c.req.param("id"))))
    .delete("/:id", (c) => {
      const skill = store.getSkill(c.req.param("id"));
      store.deleteSkill(skill);
      return c.json({ type: "skill_deleted", id: skill.id, skill_id: skill.id });
    })
    .post("/:id/versions", async (c) => {
      const form = await readForm(c.req, MAX_REQUEST_BYTES, createSkillTooLargeError());
      const { skill_id, name } = getVersion(c.req.param("id"), "latest");
      const upload = await readSkillUpload(form);
      if (upload.name !== name) throw createNameMismatchError(upload.name, name);
      return c.json(store.createVersion(skill_id, upload));
    })
    .get("/:id/versions", (c) => {
      const { id } = store.getSkill(c.req.param("id"));
      return c.json(paginate(store.listVersionIds(id), c.req.query(), (version) => store.findVersion(id, version)));
    })
    .get("/:id/versions/:version", (c) => c.json(getVersion(c.req.param("id"), c.req.param("version"))))
    .delete("/:id/versions/:version", (c) => {
      const version = getVersion(c.req.param("id"), requireVersionId(c.req.param("version"), "deleting"));
      if (store.listVersionIds(version.skill_id).length === 1) {
        throw new ApiError(
          400,
          "cannot delete a Skill's only version. Delete the Skill, or create another version first",
        );
      }
      store.deleteVersion(version);
      return c.json({ type: "skill_version_deleted", id: version.id, skill_version_id: version.id });
    })
    .get("/:id/versions/:version/content", async (c) => {
      const version = findVersion(c.req.param("id"), requireVersionId(c.req.param("version"), "downloading"));
      if (!version) throw createSkillNotFoundError(c.req.param("id"));
      const archive = await zipBundle({ name: version.name, files: await store.readFiles(version) });
      const disposition = `attachment; filename*=utf-8''${version.name}.zip`;
      return new Response(archive, {
        headers: { "content-type": "application/zip", "content-disposition": disposition },
      });
    });
}

function readDisplayName(form: FormData): string | undefined {
  const name = form.get("display_name");
  if (typeof name !== "string" || name === "") return undefined;
  if (countCodePoints(name) > 255) throw new ApiError(400, "display_name must be at most 255 characters long");
  if (/\p{Cc}/u.test(name)) throw new ApiError(400, "display_name cannot contain line breaks or control characters");
  return name;
}

function requireVersionId(version: string, action: string): string {
  if (version !== "latest") return version;
  throw new ApiError(
    400,
    `'latest' is not accepted when ${action} a skill version. Address a specific version id: read the skill's ` +
      "latest_version_id, or GET /v1/skills/{skill_id}/versions/latest, and use that id.",
  );
}

function createNameMismatchError(name: string, expected: string): ApiError {
  return new ApiError(
    400,
    `Skill name '${name}' in SKILL.md must be consistent across all versions for a given \`skill_id\`. Expected '${expected}'.`,
  );
}
