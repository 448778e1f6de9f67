import { LRUCache } from "lru-cache";
import { SourceFile } from "./source-file.js";

const MAX_CACHED_CHARACTERS = 8_000_000;

const filesByPath = new LRUCache<string, SourceFile>({
  maxSize: MAX_CACHED_CHARACTERS,
  sizeCalculation: (file) => file.text.length + 1,
});

/**
 * Returns the cached `SourceFile` for `path` if it has the same `text`.
 * Teams copy one file into many skills, and it is then parsed only once.
 */
export function getCachedSourceFile(path: string, text: string): SourceFile {
  const cachedFile = filesByPath.get(path);
  if (cachedFile?.text === text) return cachedFile;
  const file = new SourceFile(path, text);
  filesByPath.set(path, file);
  return file;
}
