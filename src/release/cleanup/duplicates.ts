import { SkillkitError } from "../../base/error.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import type { BundleFile } from "../../skill/bundle/bundle.js";
import { computeDigest } from "../../skill/bundle/digest.js";
import { restoreClaudeCodeKeys } from "../../skill/claude-code-keys.js";
import { ignoreStatus } from "../../targets/remote-error.js";
import type { RemoteSkill } from "../../targets/skills.js";
import type { RemoteState } from "../remote-state.js";

/** The ids of the `candidates` that are copies of the skill that `entry` records. */
export async function findDuplicateIds(
  state: RemoteState,
  entry: SkillEntry | undefined,
  candidates: readonly RemoteSkill[] = [],
): Promise<string[]> {
  const ids: string[] = [];
  for (const { id } of candidates) if (entry?.id && (await isDuplicate(state, entry, id))) ids.push(id);
  return ids;
}

/** Whether every version of `skillId` has a digest that `entry` records. A matching name is not sufficient. */
export async function isDuplicate(state: RemoteState, entry: SkillEntry, skillId: string): Promise<boolean> {
  const digests = new Set(entry.versions.flatMap(({ digest }) => digest ?? []));
  const keySets = new Map(entry.versions.map(({ claudeCodeKeys }) => [JSON.stringify(claudeCodeKeys), claudeCodeKeys]));
  // A recorded digest covers the Claude Code keys, which are omitted from an upload.
  const findKeys = (files: BundleFile[]) =>
    [...keySets.values()].find((keys) => digests.has(computeDigest(restoreClaudeCodeKeys(files, keys))));
  const versions = (await state.listVersions(skillId)) ?? [];
  for (const { id } of versions) {
    const hashes = await ignoreStatus(404, state.computeHashes(skillId, id, findKeys)).catch((error) => {
      if (error instanceof SkillkitError && error.code === "archive-invalid") return undefined;
      throw error;
    });
    if (!hashes?.digest || !digests.has(hashes.digest)) return false;
  }
  return versions.length > 0;
}
