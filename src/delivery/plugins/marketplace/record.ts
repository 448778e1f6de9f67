import * as v from "valibot";
import { readJsonSides } from "../../../base/merge-conflict.js";
import { defineDictionary, defineFormatVersion } from "../../../base/schema.js";
import { PinSource } from "../../../project/pin-source.js";

/** Content hashes, by path relative to the record's directory. */
const FileHashes = defineDictionary(v.string(), v.string());

const PackRecord = v.object({
  packVersion: defineFormatVersion(1),
  marketplace: v.string(),
  /** The directory's path in the marketplace, which distinguishes it from a user's copy of it. */
  folder: v.string(),
  /** Only in the record beside `marketplace.json`. */
  source: v.optional(PinSource),
  /** Only for an adopted marketplace: its `marketplace.json` as `init` found it. */
  original: v.optional(v.string()),
  files: FileHashes,
  /** The previous hashes. Recorded only while files are being replaced, when either version may be on disk. */
  replaces: v.optional(FileHashes),
});

export type PackRecord = v.InferOutput<typeof PackRecord>;

const MAX_BYTES = 20_000_000;

/** If `file` has git conflict markers, `replaces` holds the "theirs" side. */
export function readPackRecord(file: string, cwd: string): PackRecord {
  const help = "after a merge, keep either side of this file, then pack again with --force";
  const [ours, theirs] = readJsonSides(PackRecord, { file, code: "pack-record-invalid", cwd, help }, MAX_BYTES);
  return theirs ? { ...ours, replaces: theirs.files } : ours;
}
