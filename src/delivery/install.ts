import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { acquireLock } from "../base/lock.js";
import { compareText, existsNoFollow, toDisplayPath } from "../base/paths.js";
import { renameWithRetry } from "../base/rename.js";
import { replaceFile, TEMPORARY_FILE } from "../base/replace-file.js";
import { removeAbandoned } from "../base/temporary.js";
import { type InstallRecord, loadInstallRecord } from "../project/install-record.js";
import { INSTALL_RECORD, STATE_DIRECTORY } from "../project/names.js";
import type { PinSource } from "../project/pin-source.js";
import { withStagingDirectory, writeFiles } from "../skill/bundle/write.js";
import { type InstallStep, type Payload, planInstallStep } from "./installed-state.js";

export interface InstallRequest {
  /** The base directory for paths in messages and results. */
  cwd: string;
  /** Returns whether to remove the installed copy `name`. Applies only to copies that have no payload. */
  isRetired?(name: string): boolean;
  /** Returns the sources that `record` has before and after this install. It is called under the directory's lock. */
  getSources?(record: InstallRecord): { before: PinSource[]; after: PinSource[] };
  /** Overwrites an installed copy that has local edits. */
  force?: boolean;
  dryRun?: boolean;
}

export interface InstalledSkill {
  skill: string;
  action: "installed" | "linked" | "unchanged" | "removed";
  path: string;
}

/**
 * Installs `payloads` in `directory`. Replaces only skills in the install record, and validates all before writing any.
 */
export async function installPayloads(
  directory: string,
  payloads: Payload[],
  options: InstallRequest,
): Promise<InstalledSkill[]> {
  if (payloads.length === 0 && !existsSync(directory)) return [];
  if (options.dryRun) return installUnlocked(directory, payloads, options);
  // The lock file is in `directory`, because several projects may install there.
  mkdirSync(directory, { recursive: true });
  const unlock = await acquireLock(join(directory, `${INSTALL_RECORD}.lock`), options.cwd);
  try {
    removeAbandoned(directory, TEMPORARY_FILE);
    // `withStagingDirectory` removes the staging directories of killed installs, so call it even if there is nothing to write.
    if (existsSync(join(directory, STATE_DIRECTORY))) withStagingDirectory(directory, () => {});
    return installUnlocked(directory, payloads, options);
  } finally {
    unlock();
  }
}

function installUnlocked(directory: string, payloads: Payload[], options: InstallRequest): InstalledSkill[] {
  const record = loadInstallRecord(directory, options.cwd);
  const payloadsByName = new Map(payloads.map((payload) => [payload.name, payload]));
  const retiredNames = [...record.skills.values()]
    .filter(({ name, link }) => options.isRetired?.(name) && link === undefined && !payloadsByName.has(name))
    .map(({ name }) => name);
  const steps = [...payloadsByName.keys(), ...retiredNames].map((name) =>
    planInstallStep(directory, record, { name, payload: payloadsByName.get(name) }, options),
  );

  if (!options.dryRun && (steps.length > 0 || record.hasConflict)) {
    const { before, after } = options.getSources?.(record) ?? { before: record.sources, after: record.sources };
    record.sources = after;
    if (record.hasConflict || !isDeepStrictEqual(before, after)) saveRecord(directory, record);
    for (const step of steps) applyStep(directory, record, step);
  }
  return steps.map(({ name, payload, isUpToDate }) => ({
    skill: name,
    action: !payload ? "removed" : isUpToDate ? "unchanged" : "files" in payload ? "installed" : "linked",
    path: toDisplayPath(join(directory, name), options.cwd),
  }));
}

/** During the swap the record lists both the old and the new content, so a rerun accepts either. */
function applyStep(directory: string, record: InstallRecord, step: InstallStep): void {
  const { name, payload, current, desired, isUpToDate } = step;
  if (isUpToDate && isDeepStrictEqual(record.skills.get(name), desired)) return;
  withStagingDirectory(directory, (stagingDirectory) => {
    if (payload) stagePayload(join(stagingDirectory, "new"), directory, payload);
    if (desired) {
      record.skills.set(name, { ...desired, replaces: current });
      saveRecord(directory, record);
    }
    if (existsNoFollow(join(directory, name))) renameWithRetry(join(directory, name), join(stagingDirectory, "old"));
    if (payload) renameWithRetry(join(stagingDirectory, "new"), join(directory, name));
    if (desired) record.skills.set(name, desired);
    else record.skills.delete(name);
    saveRecord(directory, record);
  });
}

function stagePayload(stagedPath: string, directory: string, payload: Payload): void {
  if ("files" in payload) writeFiles(stagedPath, payload.files);
  // On Windows a junction needs no privilege, and has to be absolute.
  else if (process.platform === "win32") symlinkSync(payload.linkTarget, stagedPath, "junction");
  else symlinkSync(relative(directory, payload.linkTarget), stagedPath);
}

function saveRecord(directory: string, { sources, skills: skillsByName }: InstallRecord): void {
  const skills = [...skillsByName.values()].sort((a, b) => compareText(a.name, b.name));
  replaceFile(join(directory, INSTALL_RECORD), `${JSON.stringify({ installVersion: 1, sources, skills }, null, 2)}\n`);
}
