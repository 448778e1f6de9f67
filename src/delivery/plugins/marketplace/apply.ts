import { chmodSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { replaceFile } from "../../../base/replace-file.js";
import { CLAUDE_DIRECTORY } from "../../../platform/plugin-layout.js";
import { PACK_RECORD, TOOL_DIRECTORIES } from "../../../project/names.js";
import { type DirectoryPlan, MANIFEST_PATHS } from "./plan.js";
import type { PackRecord } from "./record.js";

/** `interimRecord` is written first and lists both old and new files, so a rerun recovers from a kill at any point. */
export function applyDirectoryPlan(
  out: string,
  { directory, filesToWrite, pathsToRemove, interimRecord, finalRecord }: DirectoryPlan,
): void {
  if (!interimRecord) return;
  const dir = join(out, directory);
  mkdirSync(dir, { recursive: true });
  saveRecord(dir, interimRecord);
  for (const path of pathsToRemove) rmSync(join(dir, path));
  if (directory !== CLAUDE_DIRECTORY) removeEmptyDirectories(dir);
  // The manifests contain the version and are written last, so that no client caches incomplete files as that version.
  const isManifest = ({ path }: { path: string }) => MANIFEST_PATHS.includes(path);
  for (const { path, content, executable } of [
    ...filesToWrite.filter((file) => !isManifest(file)),
    ...filesToWrite.filter(isManifest),
  ]) {
    const file = join(dir, path);
    mkdirSync(dirname(file), { recursive: true });
    replaceFile(file, content);
    chmodSync(file, executable ? 0o755 : 0o644);
  }
  if (finalRecord) saveRecord(dir, finalRecord);
  else rmSync(join(dir, PACK_RECORD));
  if (readdirSync(dir).length === 0) rmdirSync(dir);
}

function saveRecord(dir: string, record: PackRecord): void {
  replaceFile(join(dir, PACK_RECORD), `${JSON.stringify(record, null, 2)}\n`);
}

function removeEmptyDirectories(dir: string): void {
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    if (!entry.isDirectory() || TOOL_DIRECTORIES.has(entry.name)) continue;
    const directory = join(dir, entry.name);
    removeEmptyDirectories(directory);
    if (readdirSync(directory).length === 0) rmdirSync(directory);
  }
}
