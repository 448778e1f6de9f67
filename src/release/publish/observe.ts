import { findVersion } from "../../lockfile/entry.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import type { KeyLines } from "../../skill/claude-code-keys.js";
import type { RemoteSkill } from "../../targets/skills.js";
import type { RemoteState } from "../remote-state.js";
import type { InspectedVersion, RemoteView } from "./plan.js";

interface DesiredVersion {
  name: string;
  digest: string;
  entry: SkillEntry | undefined;
  /** Ignore recorded versions with `digest`. */
  reupload?: boolean;
  /** Uploads omit these frontmatter keys, so they are added to downloaded files before the digests are compared. */
  claudeCodeKeys?: KeyLines[];
}

/**
 * Fetches only the remote state that `planStep` needs. An unchanged skill needs no request beyond the skill listing.
 */
export async function observeRemoteSkill(state: RemoteState, desired: DesiredVersion): Promise<RemoteView> {
  const { name, digest, entry, reupload } = desired;
  if (entry?.id === undefined) {
    const [match, ...otherMatches] = await state.listUnrecordedWithName(name);
    if (!match) return { kind: "absent" };
    if (otherMatches.length > 0)
      return { kind: "several-unrecorded", skillIds: [match, ...otherMatches].map(({ id }) => id) };
    return { kind: "unrecorded", skillId: match.id, latest: await inspectLatest(state, match, desired) };
  }

  const skill = await state.findSkill(entry.id);
  if (!skill) return { kind: "deleted", skillId: entry.id };
  const { id: skillId, latestVersionId: latestId } = skill;
  const versionId = reupload ? undefined : await state.findExistingVersion(skill, entry, digest);
  if (versionId !== undefined) return { kind: "matching", skillId, versionId, latestId };

  const latest = findVersion(entry, latestId);
  if (!latest) return { kind: "drifted", skillId, latest: await inspectLatest(state, skill, desired) };
  // The current credential may be able to download a version that the importing credential could not.
  const inspected = latest.digest === null && !reupload ? await inspectLatest(state, skill, desired) : undefined;
  return { kind: "behind", skillId, latestId, inspected };
}

async function inspectLatest(
  state: RemoteState,
  { id, latestVersionId, updatedAt }: RemoteSkill,
  { claudeCodeKeys }: DesiredVersion,
): Promise<InspectedVersion> {
  const version = await state.api.findVersion(id, latestVersionId);
  const hashes = await state.computeHashes(id, latestVersionId, () => claudeCodeKeys);
  return { id: latestVersionId, createdAt: version?.createdAt ?? updatedAt, ...hashes };
}
