// Caches git trees and blobs, which are immutable. A release reads the same objects for each skill, and again for each
// generated directory.
import { LRUCache } from "lru-cache";
import { listTree, readBlobs, type TreeFile } from "./git-tree.js";

const MAX_CACHED_TREE_ENTRIES = 200_000;
const MAX_CACHED_BLOB_BYTES = 32_000_000;
/** Only a full commit id is a safe cache key: a branch, a tag or an abbreviated id can resolve to another commit later. */
const FULL_COMMIT_ID = /^[0-9a-f]{40,64}$/;

const trees = new LRUCache<string, readonly TreeFile[]>({
  maxSize: MAX_CACHED_TREE_ENTRIES,
  sizeCalculation: (files) => files.length + 1,
  max: 64,
});
const blobs = new LRUCache<string, Buffer>({
  maxSize: MAX_CACHED_BLOB_BYTES,
  sizeCalculation: (content) => content.length + 1,
});

/** `listTree`, cached by `directory` and `commit`. */
export async function listCachedTree(directory: string, commit: string): Promise<readonly TreeFile[] | undefined> {
  const key = `${commit}:${directory}`;
  const files = trees.get(key) ?? (await listTree(directory, commit));
  if (files && FULL_COMMIT_ID.test(commit)) trees.set(key, files);
  return files;
}

/** `readBlobs`, cached by blob id. Git is not started if every blob is cached. */
export async function readCachedBlobs(directory: string, files: readonly TreeFile[]): Promise<Buffer[] | undefined> {
  const cached = files.flatMap(({ blob }) => blobs.get(blob) ?? []);
  if (cached.length === files.length) return cached;
  const contents = await readBlobs(directory, files);
  for (const [index, { blob }] of files.entries()) {
    // Cache a copy, because `contents[index]` is a slice that would keep all of git's output in memory.
    if (contents?.[index]) blobs.set(blob, Buffer.from(contents[index]));
  }
  return contents;
}
