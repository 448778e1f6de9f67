// Compares the contents of an install directory with its install record.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { SkillkitError } from "../base/error.js";
import { splitConflictBytes } from "../base/merge-conflict.js";
import { toDisplayPath, toPosix } from "../base/paths.js";
import type { InstallEntry, InstallRecord } from "../project/install-record.js";
import type { BundleFile } from "../skill/bundle/bundle.js";
import { computeChecksum, computeDigest } from "../skill/bundle/digest.js";

/**
 * A copy of a version's files, or a link to a working directory. `isExact` is true if the line endings and modes of
 * `files` are verified to match the version's.
 */
export type Payload = { name: string; files: BundleFile[]; isExact?: boolean } | { name: string; linkTarget: string };

export interface InstallStep {
  name: string;
  /** Undefined for a removal. */
  payload: Payload | undefined;
  current: InstallEntry | undefined;
  desired: InstallEntry | undefined;
  isUpToDate: boolean;
}

/** Compares `payload` with the path `name` in `directory`. Throws if replacing that path would lose local changes. */
export function planInstallStep(
  directory: string,
  record: InstallRecord,
  { name, payload }: Pick<InstallStep, "name" | "payload">,
  { cwd, force }: { cwd: string; force?: boolean | undefined },
): InstallStep {
  const existingPayload = readPayload(directory, name);
  const [current, desired] = [existingPayload, payload].map((state) => state && describePayload(directory, state));
  const isUpToDate = isSameContent(current, desired) && !differsInBytesOrModes(existingPayload, payload);
  const step = { name, payload, current, desired, isUpToDate };
  if (!existingPayload) return step;

  const path = toDisplayPath(join(directory, name), cwd);
  const recordedSkill = record.skills.get(name);
  if (!recordedSkill) {
    throw new SkillkitError("install-blocked", `${path} exists, and skillkit did not install it`, {
      help: "it was not changed; move it, or pass another directory to --to if it is the skill's source directory",
    });
  }
  const isKnown = (side: Payload) =>
    [recordedSkill, recordedSkill.replaces, desired].some((knownState) =>
      isSameContent(describePayload(directory, side), knownState),
    );
  if (force || isKnown(existingPayload) || (record.hasConflict && splitPayloadSides(existingPayload).every(isKnown)))
    return step;
  throw new SkillkitError("local-changes", `${path} has changed since it was installed`, {
    help: "it was not changed; copy your edits to the skill's source directory, then install with --force",
  });
}

function describePayload(directory: string, payload: Payload): InstallEntry {
  const { name } = payload;
  if ("linkTarget" in payload) return { name, link: toPosix(relative(directory, payload.linkTarget)) };
  return { name, digest: computeDigest(removeCacheFiles(payload.files)) };
}

function readPayload(directory: string, name: string): Payload | undefined {
  const skillPath = join(directory, name);
  const stats = lstatSync(skillPath, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return { name, linkTarget: resolve(directory, readlinkSync(skillPath)) };
  return { name, files: readCopyFiles(skillPath) };
}

/** Returns the files of an installed or packed skill, or [] if `skillPath` is not a directory. */
export function readCopyFiles(skillPath: string): BundleFile[] {
  if (!lstatSync(skillPath, { throwIfNoEntry: false })?.isDirectory()) return [];
  const entries = readdirSync(skillPath, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => ({ entry, path: toPosix(relative(skillPath, join(entry.parentPath, entry.name))) }));
  // No link is ever installed inside a skill, so empty content is enough to detect an added one.
  return removeCacheFiles(entries).map(({ entry, path }) => ({
    path: path.normalize("NFC"),
    content: entry.isFile() ? readFileSync(join(skillPath, path)) : Buffer.of(),
    executable: (lstatSync(join(skillPath, path)).mode & 0o100) !== 0,
  }));
}

function differsInBytesOrModes(existingPayload: Payload | undefined, payload: Payload | undefined): boolean {
  if (!(existingPayload && payload && "files" in existingPayload && "files" in payload && payload.isExact))
    return false;
  const computePayloadChecksum = (files: BundleFile[]) =>
    computeChecksum(
      removeCacheFiles(files).map((file) => ({
        ...file,
        executable: file.executable && process.platform !== "win32",
      })),
    );
  return computePayloadChecksum(existingPayload.files) !== computePayloadChecksum(payload.files);
}

/** Returns the "ours" and "theirs" sides of a copy whose files have git conflict markers. */
function splitPayloadSides(payload: Payload): Payload[] {
  if (!("files" in payload)) return [payload];
  return [0, -1].map((index) => ({
    name: payload.name,
    files: payload.files.map((file) => ({
      ...file,
      content: splitConflictBytes(file.content).at(index) ?? file.content,
    })),
  }));
}

/** Running or browsing a skill creates these files, so they are not edits. */
function removeCacheFiles<File extends { path: string }>(files: File[]): File[] {
  return files.filter(({ path }) => !/(^|\/)(__pycache__\/|(\.DS_Store|Thumbs\.db)$)/.test(path));
}

function isSameContent(a: InstallEntry["replaces"], b: InstallEntry["replaces"]): boolean {
  return a !== undefined && b !== undefined && a.digest === b.digest && a.link === b.link;
}
