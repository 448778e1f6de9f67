import type { BundleFile } from "./bundle.js";
import { comparePaths, computeContentHash } from "./digest.js";

export interface FileChange {
  path: string;
  before: BundleFile | undefined;
  after: BundleFile | undefined;
}

/** Returns the files that differ. Like the digest, it ignores modes and the line endings of text files. */
export function compareFiles(before: readonly BundleFile[], after: readonly BundleFile[]): FileChange[] {
  const [beforeByPath, afterByPath] = [indexByPath(before), indexByPath(after)];
  return [...new Set([...beforeByPath.keys(), ...afterByPath.keys()])]
    .sort(comparePaths)
    .map((path) => ({ path, before: beforeByPath.get(path), after: afterByPath.get(path) }))
    .filter(
      ({ before, after }) =>
        !before || !after || computeContentHash(before.content) !== computeContentHash(after.content),
    );
}

export function getChangeKind({ before, after }: FileChange): "added" | "removed" | "modified" {
  return !before ? "added" : after ? "modified" : "removed";
}

function indexByPath(files: readonly BundleFile[]): Map<string, BundleFile> {
  return new Map(files.map((file) => [file.path, file]));
}
