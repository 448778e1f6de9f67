import { compareText, isInside } from "../../base/paths.js";
import { addSelection } from "../../lockfile/selections.js";
import type { InstallRecord } from "../../project/install-record.js";
import { createSource, type PinSource } from "../../project/pin-source.js";
import { isInstallable } from "../payloads.js";
import { inferSources, iterateMatchingStates, matchDigests, type SourceCandidate } from "./infer-source.js";
import type { SyncScope } from "./scope.js";

export interface InstallSources {
  sources: PinSource[];
  /** Environments that match the same copies equally well. None of them is in `sources`. */
  ambiguous: PinSource[];
}

/** Returns the sources that `record` states, or else infers them from the digests of its copies. */
export function getInstallSources(
  scope: Pick<SyncScope, "session" | "previousLockfile">,
  directory: string,
  record: InstallRecord,
): InstallSources {
  const result: InstallSources = { sources: record.sources ?? [], ambiguous: [] };
  if (record.sources) return result;
  const { project } = scope.session;
  const copies = [...record.skills.values()].filter(({ link }) => link === undefined);
  const digests = new Map(copies.map(({ name, digest }) => [name, digest]));

  const hasAllPins = (candidate: SourceCandidate) => {
    const [state] = iterateMatchingStates(candidate);
    return [...(state?.keys() ?? [])].every((name) => record.skills.has(name) || !isInstallable(project, { name }));
  };
  // Each iteration selects the environment that matches the most remaining copies.
  while (digests.size > 0) {
    const candidates = inferSources(scope, {
      path: directory,
      matchVersions: (lockfile) => matchDigests(digests, lockfile),
    });
    const [bestCandidate] = candidates;
    if (!bestCandidate) break;
    // A copy that matches no digest is assumed to be a pruned version. That is assumed only inside the project root,
    // because a copy elsewhere may belong to another project.
    const isPruned = (name: string) => isInside(project.root, directory) && bestCandidate.lockfile.skills.has(name);
    const skills = (
      bestCandidate.matches.size > 0 ? [...bestCandidate.matches.keys()] : [...digests.keys()].filter(isPruned)
    ).sort(compareText);
    if (skills.length === 0) break;
    const isComplete = skills.length === copies.length && hasAllPins(bestCandidate);
    const toSource = ({ target, env }: SourceCandidate) => ({
      ...createSource(project, directory, target, env),
      ...(!isComplete && { skills }),
    });
    const tiedCandidates = candidates.filter(({ matches }) =>
      [...matches.keys()].every((name) => skills.includes(name)),
    );
    (tiedCandidates.length > 1 ? result.ambiguous : result.sources).push(...tiedCandidates.map(toSource));
    for (const name of skills) digests.delete(name);
  }
  return result;
}

/** Returns `sources` with `addedSource` applied. Installing all pins does not change other projects' sources. */
export function addInstallSource(sources: PinSource[], addedSource: PinSource): PinSource[] {
  if (addedSource.skills) return addSelection(sources, addedSource);
  return [...sources.filter(({ project }) => project !== addedSource.project), addedSource];
}
