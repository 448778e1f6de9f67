import yauzl, { type Entry, type ZipFile } from "yauzl";
import { SkillkitError } from "../../base/error.js";
import { formatBytes } from "../../base/format.js";
import { MAX_BUNDLE_BYTES } from "../../platform/api-limits.js";
import { SKILL_FILE } from "../../project/names.js";
import type { BundleFile } from "./bundle.js";
import { comparePaths } from "./digest.js";
import { findUnsafePathError } from "./portable.js";
import { MAX_BUNDLE_FILES } from "./select.js";

/** Above the API's limit, so that every archive that the API accepted can be read. */
const MAX_EXPANDED_BYTES = 2 * MAX_BUNDLE_BYTES;

const FILE_TYPE_MASK = 0o170000;
const SYMLINK_TYPE = 0o120000;

/** Extracts the files of a skill archive, without its top directory. */
export async function unzipBundle(archive: Buffer): Promise<BundleFile[]> {
  return stripTopDirectory(await unzipFiles(archive, MAX_EXPANDED_BYTES));
}

/**
 * Extracts the untrusted `archive`, sorted by path.
 * Throws on path traversal, a symlink, a duplicate path, or more than `maxBytes` of content.
 */
export async function unzipFiles(archive: Buffer, maxBytes: number): Promise<BundleFile[]> {
  try {
    const zip = await yauzl.fromBufferPromise(archive, { strictFileNames: true, validateEntrySizes: true });
    const files: BundleFile[] = [];
    for (const entry of await listFileEntries(zip, maxBytes)) {
      const content = Buffer.concat(await (await zip.openReadStreamPromise(entry)).toArray());
      files.push({ path: entry.fileName.normalize("NFC"), content, executable: (getUnixMode(entry) & 0o111) !== 0 });
    }
    return files.sort((a, b) => comparePaths(a.path, b.path));
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new SkillkitError("archive-invalid", `the archive is unsafe or damaged: ${reason}`, { cause });
  }
}

/** SKILL.md can be at the archive root or in a single top directory. Both layouts yield the same files. */
export function stripTopDirectory(files: BundleFile[]): BundleFile[] {
  const topDirectory = `${files[0]?.path.split("/")[0]}/`;
  const isEnclosed = files.every(({ path }) => path.startsWith(topDirectory));
  if (!isEnclosed || !files.some(({ path }) => path === topDirectory + SKILL_FILE)) return files;
  return files.map((file) => ({ ...file, path: file.path.slice(topDirectory.length) }));
}

/** Validates the central directory of `zip` before any content is inflated. */
async function listFileEntries(zip: ZipFile, maxBytes: number): Promise<Entry[]> {
  if (zip.entryCount > 2 * MAX_BUNDLE_FILES)
    throw new Error(`it has ${zip.entryCount} entries, over the limit of ${2 * MAX_BUNDLE_FILES}`);
  const entries: Entry[] = [];
  let expandedBytes = 0;
  for await (const entry of zip.eachEntry()) {
    if ((getUnixMode(entry) & FILE_TYPE_MASK) === SYMLINK_TYPE) throw new Error(`${entry.fileName} is a symbolic link`);
    expandedBytes += entry.uncompressedSize;
    if (expandedBytes > maxBytes) throw new Error(`it expands to over ${formatBytes(maxBytes)}`);
    // Skip directories, and the `__MACOSX/` metadata that the macOS Finder adds, which would be a second top directory.
    if (!entry.fileName.endsWith("/") && !entry.fileName.startsWith("__MACOSX/")) entries.push(entry);
  }
  const pathError = findUnsafePathError(entries.map(({ fileName }) => fileName.normalize("NFC")));
  if (pathError) throw new Error(pathError);
  return entries;
}

function getUnixMode(entry: Entry): number {
  return entry.externalFileAttributes >>> 16;
}
