// Infers the target and environment of a generated file when neither its header nor its metadata file states them.

import { existsSync } from "node:fs";
import { relative } from "node:path";
import { SkillkitError } from "../../base/error.js";
import { escapeRegExp } from "../../base/escape.js";
import { isPartName, listEnvironments } from "../../lockfile/parts.js";
import { readLockfile } from "../../lockfile/read.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { DEFAULT_ENVIRONMENT } from "../../project/names.js";
import { getEnvironmentTarget } from "../../project/project.js";
import { getLockfileTargetName, getTargetByName, listCommittedLockfiles } from "../../targets/target.js";
import { iteratePinStates, type PinState, wasPinned } from "../pin-history.js";
import type { SyncScope } from "./scope.js";

/** For each skill in a file, the ids of the versions in one lockfile that have the file's content. */
export type VersionMatches = ReadonlyMap<string, readonly string[]>;

export interface SourceCandidate {
  target: string;
  env: string;
  lockfile: Lockfile;
  /** The subset of the file's skills whose version `env` pins, or pinned earlier. */
  matches: VersionMatches;
}

export interface SourceQuery {
  path: string;
  matchVersions(lockfile: Lockfile): VersionMatches;
  /** The values from the file's header, if any. */
  target?: string | undefined;
  env?: string | undefined;
}

type InferenceScope = Pick<SyncScope, "session" | "previousLockfile">;

/**
 * Returns the environments that best match `query`: more than one only on a tie. Among equal matches, a remote target
 * ranks above the local one and production above other environments, so that a production file never gets an
 * unreleased version.
 */
export function inferSources(scope: InferenceScope, query: SourceQuery): SourceCandidate[] {
  const { project } = scope.session;
  const relativePath = `/${relative(project.root, query.path).toLowerCase()}/`;
  const criteria: ((candidate: SourceCandidate) => number | boolean)[] = [
    ({ matches }) => matches.size,
    ({ target }) => target !== "local",
    ({ env }) => new RegExp(`[^a-z0-9]${escapeRegExp(env)}[^a-z0-9]`).test(relativePath),
    ({ env }) => env === DEFAULT_ENVIRONMENT,
    ({ env, target }) => target === (getEnvironmentTarget(project, env) ?? "anthropic"),
    ({ env, lockfile, matches }) =>
      [...matches].every(([name, ids]) => ids.includes(lockfile.skills.get(name)?.pins[env]?.version ?? "")),
  ];
  return criteria.reduce(
    (candidates, getScore) => {
      const maxScore = Math.max(...candidates.map((candidate) => Number(getScore(candidate))));
      return candidates.filter((candidate) => Number(getScore(candidate)) === maxScore);
    },
    listCandidates(scope, query),
  );
}

/**
 * Yields the skill pins of each logged state of the candidate's environment that contains all matched versions, newest
 * first. If no state does, yields the current pins.
 */
export function* iterateMatchingStates({ lockfile, env, matches }: SourceCandidate): Generator<PinState> {
  const omitParts = (pins: PinState) => new Map([...pins].filter(([name]) => !isPartName(name)));
  let currentPins: PinState | undefined;
  let hasMatch = false;
  for (const { pins } of iteratePinStates(lockfile, env)) {
    currentPins ??= pins;
    if (![...matches].every(([name, ids]) => ids.includes(pins.get(name) ?? ""))) continue;
    hasMatch = true;
    yield omitParts(pins);
  }
  if (currentPins && !hasMatch) yield omitParts(currentPins);
}

/** Returns the `VersionMatches` of skills that are identified by their digest. */
export function matchDigests(digests: ReadonlyMap<string, string | undefined>, { skills }: Lockfile): VersionMatches {
  return new Map(
    Array.from(digests, ([name, digest]) => {
      const versions = skills.get(name)?.versions ?? [];
      return [name, versions.filter((version) => version.digest === digest).map(({ id }) => id)];
    }),
  );
}

export function createAmbiguousSourceError(path: string, candidates: readonly { env: string }[]): SkillkitError {
  const environments = candidates.map(({ env }) => env).join(" and ");
  return new SkillkitError("source-ambiguous", `${path} does not record its environment, and matches ${environments}`, {
    help: "regenerate it with the correct --env, which is then recorded",
  });
}

function listCandidates(scope: InferenceScope, query: SourceQuery): SourceCandidate[] {
  return [...readAllLockfiles(scope)]
    .filter(([target]) => query.target === undefined || target === query.target)
    .flatMap(([target, lockfile]) => {
      const allMatches = [...query.matchVersions(lockfile)];
      return (query.env === undefined ? [...listEnvironments(lockfile)] : [query.env]).map((env) => {
        const pinnedMatches = allMatches.filter(([name, ids]) =>
          ids.some((id) => wasPinned(lockfile.skills.get(name), env, id)),
        );
        return { target, env, lockfile, matches: new Map(pinnedMatches) };
      });
    });
}

function readAllLockfiles({ session, previousLockfile }: InferenceScope): Map<string, Lockfile> {
  const { project } = session;
  const files = new Map(listCommittedLockfiles(project).map((file) => [getLockfileTargetName(file), file]));
  files.set("local", getTargetByName(project, "local").lockfile).delete(session.target.name);
  const lockfiles = new Map([[session.target.name, previousLockfile]]);
  for (const [target, file] of files) if (existsSync(file)) lockfiles.set(target, readLockfile(file, project.cwd));
  return lockfiles;
}
