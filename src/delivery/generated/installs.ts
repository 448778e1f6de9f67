import { join } from "node:path";
import { suggestCommand } from "../../base/hint.js";
import { existsNoFollow, isInside, toDisplayPath } from "../../base/paths.js";
import { toSkillkitError } from "../../base/system-error.js";
import { getPinnedVersion } from "../../lockfile/entry.js";
import { findSelection } from "../../lockfile/selections.js";
import { type InstallRecord, loadInstallRecord } from "../../project/install-record.js";
import { INSTALL_RECORD } from "../../project/names.js";
import { isProjectSource, type PinSource } from "../../project/pin-source.js";
import { describeVersion, type ResolvedVersion } from "../../release/resolve-version.js";
import { installPayloads } from "../install.js";
import { type InstallStep, planInstallStep } from "../installed-state.js";
import { isInstallable, loadPinnedPayload } from "../payloads.js";
import { createAmbiguousSourceError } from "./infer-source.js";
import { getInstallSources } from "./install-sources.js";
import { type GeneratedFile, isInScope, type SyncScope } from "./scope.js";

/** A copy that may differ from its pin. `version` is undefined if the copy is to be removed. */
interface StaleCopy {
  name: string;
  source: PinSource;
  version: ResolvedVersion | undefined;
}

/** Replaces, adds and removes the copies in `directory` that follow the pins in `scope`. Links are never changed. */
export async function syncInstallDirectory(scope: SyncScope, directory: string): Promise<GeneratedFile[]> {
  const { session, dryRun } = scope;
  const { cwd } = session.project;
  const record = loadInstallRecord(directory, cwd);
  const { sources, ambiguous } = getInstallSources(scope, directory, record);
  const allSources = [...sources, ...ambiguous.filter((source) => isInScope(scope, directory, source))];
  const firstSource = allSources.find((source) => isInScope(scope, directory, source));
  if (!firstSource) return [];

  const describeChange = (name: string, { env, skills = [] }: PinSource, change: GeneratedFile["change"]) => {
    const command = suggestCommand("install", ...skills, "--env", env, "--to", toDisplayPath(directory, cwd));
    return { kind: "install", path: toDisplayPath(join(directory, name), cwd), env, change, command } as const;
  };
  const results: GeneratedFile[] = record.hasConflict ? [describeChange(INSTALL_RECORD, firstSource, "updated")] : [];
  const steps: InstallStep[] = [];
  for (const { name, source, version } of findStaleCopies(scope, directory, record, allSources)) {
    const result = describeChange(name, source, !version ? "removed" : record.skills.has(name) ? "updated" : "added");
    try {
      if (ambiguous.includes(source)) throw createAmbiguousSourceError(result.path, ambiguous);
      const payload = version && (await loadPinnedPayload(session, version));
      const step = planInstallStep(directory, record, { name, payload }, { cwd });
      steps.push(step);
      if (!step.isUpToDate) results.push(result);
    } catch (error) {
      results.push({ ...result, error: toSkillkitError(error, cwd) });
    }
  }
  if (dryRun || (steps.length === 0 && !record.hasConflict)) return results;
  await installPayloads(
    directory,
    steps.flatMap(({ payload }) => payload ?? []),
    {
      cwd,
      isRetired: (name) => steps.some((step) => step.name === name),
      getSources: (lockedRecord) => ({
        before: lockedRecord.sources ?? sources,
        after: lockedRecord.sources ?? sources,
      }),
    },
  );
  return results;
}

/** Compares the record with the lockfile, so that no file of an up-to-date copy is read. */
function findStaleCopies(
  scope: SyncScope,
  directory: string,
  record: InstallRecord,
  sources: PinSource[],
): StaleCopy[] {
  const { session, previousLockfile } = scope;
  const lockfile = session.readLockfile();
  const isFromProject = (source: PinSource) => isProjectSource(session.project, directory, source);
  const applicableSources = sources.filter((source) => source.skills || isFromProject(source));
  // In a directory shared with other projects, only the skills in this lockfile can belong to this project.
  const isExclusive = isInside(session.project.root, directory) && sources.every(isFromProject);
  const otherNames = (isExclusive ? record.skills : previousLockfile.skills).keys();
  return [...new Set([...lockfile.skills.keys(), ...otherNames])].flatMap((name) => {
    const source = findSelection(applicableSources, name);
    const recordedSkill = record.skills.get(name);
    if (!source || !isInScope(scope, directory, source) || recordedSkill?.link !== undefined) return [];
    const entry = lockfile.skills.get(name);
    const pin = entry?.pins[source.env];
    const version = entry && pin && describeVersion(name, entry, pin.version);
    if (!version || !isInstallable(session.project, version))
      return recordedSkill ? { name, source, version: undefined } : [];
    // The checksums are also compared, because a release that changes only line endings or modes keeps the digest.
    const hasSameChecksum =
      getPinnedVersion(previousLockfile.skills.get(name), source.env)?.checksum === version.checksum;
    const isCurrent =
      recordedSkill?.digest === version.digest && !recordedSkill.replaces && existsNoFollow(join(directory, name));
    return isCurrent && hasSameChecksum ? [] : { name, source, version };
  });
}
