import type { LockfileEditor } from "../../lockfile/editor.js";
import { addVersion, createEntry, findNewestWithDigest, findVersion, updateVersion } from "../../lockfile/entry.js";
import type { Version } from "../../lockfile/schema.js";
import { createGitVersionId } from "../../lockfile/store.js";
import { mergeOutcomes } from "../../lockfile/test-outcomes.js";
import type { Gate } from "../gate/gate.js";
import { getUploadHashes, type Upload } from "./upload.js";

/** A version that has been stored. A git version has no `skillId`. */
type StoredVersion = Pick<Version, "id" | "createdAt"> & { skillId?: string };

/**
 * Collects all fields of a new version, and returns a synchronous function that records it, so that nothing can fail
 * between the upload and the lockfile edit. `checksum` is that of the stored bytes.
 */
export async function prepareRecord(
  editor: LockfileEditor,
  gate: Gate,
  skill: Upload,
  checksum: string | undefined,
): Promise<(stored: StoredVersion) => string> {
  const { name, digest } = skill;
  const claudeCodeKeys = skill.store === "api" ? skill.claudeCodeKeys : undefined;
  const content = { digest, checksum, ...(claudeCodeKeys && { claudeCodeKeys }) };
  const hashes = { ...getUploadHashes(skill, editor.lockfile.skills.get(name)), checksum };
  const { tests, ...metadata } = await skill.describe();
  // `tests` is a pass recorded on the source target of a promotion. It is copied only if the checksums are equal.
  const outcomes = mergeOutcomes(await gate.collectOutcomes(hashes), checksum === skill.checksum ? { tests } : {});
  const details = { ...metadata, ...content, ...outcomes };
  return ({ skillId, id, createdAt }) => {
    const entry = { ...(editor.lockfile.skills.get(name) ?? createEntry()), ...(skillId && { id: skillId }) };
    const updatedEntry = findVersion(entry, id)
      ? updateVersion(entry, id, skillId ? content : { createdAt })
      : addVersion(entry, { id, createdAt, ...details });
    editor.setEntry(name, updatedEntry);
    return id;
  };
}

/** Publishes a skill whose versions are stored in git. This only edits the lockfile, and sends no request. */
export async function recordCommit(editor: LockfileEditor, gate: Gate, skill: Upload) {
  const { name, digest, checksum = digest, reupload } = skill;
  const entry = editor.lockfile.skills.get(name);
  const id = createGitVersionId(checksum);
  const newest = findNewestWithDigest(entry, digest, "git");
  if (newest && (!reupload || newest.id === id)) return { action: "unchanged", versionId: newest.id } as const;
  const record = await prepareRecord(editor, gate, skill, skill.checksum);
  // `findNewestWithDigest` must select this version from now on, so `createdAt` is later than `newest.createdAt` even
  // if the machine that recorded `newest` had a clock that was ahead.
  const createdAt = new Date(Math.max(Date.now(), newest ? Date.parse(newest.createdAt) + 1 : 0)).toISOString();
  return { action: entry ? "updated" : "created", versionId: record({ id, createdAt }) } as const;
}
