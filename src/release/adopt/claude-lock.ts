import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../../base/json.js";
import { defineFormatVersion, validateData } from "../../base/schema.js";
import { readTextFile } from "../../base/text.js";
import type { Project } from "../../project/project.js";

export const CLAUDE_LOCK = "claude-lock.json";

const ClaudeLockDocument = v.object({
  version: defineFormatVersion(1),
  origin: v.nullish(v.object({ workspace_id: v.nullish(v.string()) })),
  resources: v.optional(v.record(v.string(), v.looseObject({ kind: v.string() })), {}),
});

const SkillResource = v.object({
  id: v.pipe(v.string(), v.nonEmpty()),
  version: v.nullish(v.union([v.string(), v.number()])),
});

/** The state that `ant apply` recorded. skillkit never writes it. */
export interface ClaudeLock {
  workspaceId: string | undefined;
  /** Maps each skill id to a version id or a legacy version number. */
  versions: Map<string, string | undefined>;
}

export function readClaudeLock({ root, cwd }: Project): ClaudeLock | undefined {
  const file = [cwd, root].map((directory) => join(directory, CLAUDE_LOCK)).find(existsSync);
  if (file === undefined) return undefined;
  const fileOptions = { file, code: "claude-lock-invalid", cwd } as const;
  const { data, source } = parseJson(readTextFile(fileOptions, 10_000_000), fileOptions);
  const { origin, resources } = validateData(ClaudeLockDocument, data, source);
  const skills = Object.entries(resources)
    .filter(([, { kind }]) => kind === "skill")
    .map(([path, resource]) => validateData(SkillResource, resource, source, ["resources", path]));
  return {
    workspaceId: origin?.workspace_id || undefined,
    versions: new Map(skills.map(({ id, version }) => [id, version ? String(version) : undefined])),
  };
}
