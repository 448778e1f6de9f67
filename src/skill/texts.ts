import { SkillkitError } from "../base/error.js";
import { MAX_BUNDLE_BYTES } from "../platform/api-limits.js";
import type { SelectedFile } from "./bundle/select.js";
import type { SkillFiles } from "./skill-files.js";
import { SourceFile } from "./source-file.js";
import { getCachedSourceFile } from "./source-file-cache.js";

export interface SkillTexts {
  /** The text files that ship, by path, SKILL.md first. */
  files: Map<string, SourceFile>;
  /** The paths of the files that were read and contain a NUL byte. */
  binaryPaths: string[];
  /** The paths of the readable zip, tar and gzip files. */
  archives: Set<string>;
  /** The errors thrown while reading files, by path. */
  readErrors: Map<string, unknown>;
}

const BINARY_FORMAT =
  /\.(?:png|jpe?g|gif|webp|avif|ico|bmp|tiff?|[ot]tf|woff2?|eot|pdf|docx|xlsx|pptx|mp[34]|mov|wav|ogg|webm|wasm|parquet)$/i;

const ARCHIVE_FORMAT = /\.(?:zip|skill|plugin|mcpb|jar|whl|tar|tgz|gz)$/i;

/** Limits memory use. The files beyond this limit are not read, because a bundle that large is rejected anyway. */
const MAX_BYTES_READ = 2 * MAX_BUNDLE_BYTES;

/**
 * A file of up to this size can be a pointer file, such as a Git LFS pointer, so it is read even if it has a binary
 * extension.
 */
export const MAX_POINTER_FILE_BYTES = 400;

export function readTexts({ directory, entryPath, selection }: SkillFiles): SkillTexts {
  const texts = createSkillTexts();
  if (directory?.source instanceof SkillkitError) texts.readErrors.set(entryPath, directory.source);
  else if (directory) texts.files.set(entryPath, new SourceFile(entryPath, directory.source.text));
  return readFileTexts(directory ? selection.files.filter(({ path }) => path !== entryPath) : selection.files, texts);
}

/** Reads `files` into `texts`, and returns it. */
export function readFileTexts(
  files: readonly Pick<SelectedFile, "path" | "size" | "read">[],
  texts = createSkillTexts(),
): SkillTexts {
  let bytesRead = 0;
  for (const { path, size, read } of files) {
    if (bytesRead + size > MAX_BYTES_READ) continue;
    const hasBinaryExtension = BINARY_FORMAT.test(path);
    if (hasBinaryExtension && size > MAX_POINTER_FILE_BYTES) continue;
    bytesRead += size;
    try {
      const content = read();
      if (hasBinaryExtension) continue;
      if (ARCHIVE_FORMAT.test(path) && content.includes(0)) texts.archives.add(path);
      // A file without a binary extension is binary only if it contains a NUL byte.
      // Text that is not UTF-8 is still read, because its ASCII parts can contain a key or a path.
      else if (content.includes(0)) texts.binaryPaths.push(path);
      else texts.files.set(path, getCachedSourceFile(path, content.toString().replace(/^\ufeff/, "")));
    } catch (error) {
      texts.readErrors.set(path, error);
    }
  }
  return texts;
}

function createSkillTexts(): SkillTexts {
  return { files: new Map(), binaryPaths: [], archives: new Set(), readErrors: new Map() };
}
