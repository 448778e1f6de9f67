import { isDeepStrictEqual } from "node:util";
import { SkillkitError } from "../../../base/error.js";
import { hint, suggestCommand } from "../../../base/hint.js";
import { isPartName } from "../../../lockfile/parts.js";
import { UPLOAD_MARGIN_MS } from "../../../platform/plugin-limits.js";
import { DEFAULT_ENVIRONMENT } from "../../../project/names.js";
import { getLastMoveTime, hasAnyVersion, isLater, wasPinnedSince } from "../../pin-history.js";
import type { ObservedPlugin, ObservedVersion } from "./observe.js";
import type { Origin } from "./origin.js";
import { findPluginRecord, listEntryNames, type PluginDeployRequest } from "./record.js";

/** A reason why a deploy would overwrite someone else's change. Passing `id` to `--replace` overrides it. */
type DeployConflict = { id: string } & (
  | { kind: "not-found" | "not-uploaded" | "unknown-pins" }
  | { kind: "other-environment"; env: string }
  | { kind: "changed"; served: ObservedVersion }
);

/** Throws if the deploy would overwrite someone else's change, unless `request.replace` names it. */
export function assertNoConflict(request: PluginDeployRequest, remote: ObservedPlugin | undefined): void {
  const record = findPluginRecord(request.lockfile, request.plugin.name);
  const conflict = remote
    ? findRemoteConflict(request, remote)
    : record && ({ kind: "not-found", id: record.id } as const);
  if (conflict && conflict.id !== request.replace) throw createConflictError(request, conflict);
}

/**
 * Detects whether someone else changed the served version. The API does not report who set it, so it is compared with
 * the lockfile's record of the last deploy, or else with the release notes of the last upload.
 */
function findRemoteConflict(request: PluginDeployRequest, remote: ObservedPlugin): DeployConflict | undefined {
  const { served, versions, servedId: id } = remote;
  const env = getServedEnvironment(request, remote) ?? request.env;
  if (env !== request.env) return { kind: "other-environment", id, env };
  if (served.isDesired) return undefined;

  const record = findPluginRecord(request.lockfile, request.plugin.name);
  const recordedServed = record?.id === remote.id ? record.served : undefined;
  const latestUpload = versions.find(({ origin }) => origin);
  const changedConflict = { kind: "changed", id, served } as const;
  if (recordedServed && !isLater(latestUpload?.createdAt, recordedServed.updatedAt)) {
    const lastDeployed = versions.find((version) => version.id === recordedServed.id);
    return id === recordedServed.id || wasSelectedByPins(request, served, lastDeployed, recordedServed.lastMove)
      ? undefined
      : changedConflict;
  }
  // The lockfile has no record of the latest upload, so its release notes are used instead.
  if (!latestUpload) return { kind: "not-uploaded", id };
  if (!isFromLockfile(request, latestUpload)) return { kind: "unknown-pins", id };
  if (id === latestUpload.id || wasNeverServed(remote, latestUpload)) return undefined;
  return wasSelectedByPins(request, served, latestUpload, latestUpload.origin?.lastMove) ? undefined : changedConflict;
}

/** Returns the environment whose pins the plugin follows, if skillkit has deployed it. */
export function getServedEnvironment(
  { plugin, lockfile }: PluginDeployRequest,
  remote: ObservedPlugin,
): string | undefined {
  const record = findPluginRecord(lockfile, plugin.name);
  return record?.id === remote.id ? record.env : remote.versions.find(({ origin }) => origin)?.origin?.env;
}

function isFromLockfile({ env, lockfile }: PluginDeployRequest, { origin }: ObservedVersion): boolean {
  return (
    origin?.env === env &&
    hasAnyVersion(lockfile, origin.pins) &&
    !isLater(origin.lastMove, getLastMoveTime(lockfile, env))
  );
}

/**
 * Whether `upload` was stored but never served. If someone had served it and then switched back, the plugin's
 * `updatedAt` would be later than the newest upload.
 */
function wasNeverServed({ served, versions, updatedAt }: ObservedPlugin, upload: ObservedVersion): boolean {
  const msSinceLastUpload = Date.parse(updatedAt) - Date.parse((versions[0] ?? upload).createdAt);
  return (
    served.id === upload.origin?.replaces && (upload.scan.state !== "passed" || msSinceLastUpload <= UPLOAD_MARGIN_MS)
  );
}

/**
 * Whether the move log shows that, after `since`, the environment had the pins that the served version was built from.
 * This recognizes a deployed rollback that the lockfile did not record, which leaves no new upload as evidence.
 */
function wasSelectedByPins(
  request: PluginDeployRequest,
  { origin }: ObservedVersion,
  lastDeployed: ObservedVersion | undefined,
  since: string | undefined,
): boolean {
  const listPins = ({ pins, snapshot }: Origin) => (snapshot === undefined ? pins : [...pins, snapshot]);
  // The log cannot distinguish two uploads that state the same pins.
  if (!origin || (lastDeployed?.origin && isDeepStrictEqual(listPins(origin), listPins(lastDeployed.origin))))
    return false;
  const { lockfile, env } = request;
  const skills = listEntryNames(request).filter((name) => origin.snapshot !== undefined || !isPartName(name));
  return wasPinnedSince(lockfile, { env, skills, pins: listPins(origin), since });
}

function createConflictError({ plugin: { name }, env }: PluginDeployRequest, conflict: DeployConflict): SkillkitError {
  const { kind, id } = conflict;
  const code = kind === "not-uploaded" || kind === "unknown-pins" ? "plugin-not-ours" : "plugin-changed";
  const flags = ["--plugin", name, ...(env === DEFAULT_ENVIRONMENT ? [] : ["--env", env]), "--replace", id];
  const [message, advice] = describeConflict(name, env, conflict);
  return new SkillkitError(code, message, { help: hint`${advice}, run ${suggestCommand("deploy", ...flags)}` });
}

function describeConflict(name: string, env: string, conflict: DeployConflict): [message: string, advice: string] {
  switch (conflict.kind) {
    case "not-found":
      return [
        `the lockfile records the plugin ${name} as ${conflict.id}, which this organisation does not have`,
        "check the Admin key; or, to recreate a deleted plugin",
      ];
    case "other-environment":
      return [`${name} is served from ${conflict.env}, not ${env}`, `to serve the pins of ${env} instead`];
    case "not-uploaded":
      return [
        `the organisation has a plugin called ${name} that skillkit did not upload`,
        "rename your plugin in the config; or, to take over the existing plugin",
      ];
    case "unknown-pins":
      return [
        `${name} was last uploaded from pins that this lockfile does not have`,
        "pull, if this checkout is behind; or, to take over another project's plugin",
      ];
    case "changed":
      return [
        `someone else has changed what ${name} serves: members get ${conflict.id}, which ${describeVersionSource(conflict.served)}`,
        "find out why, and bring that change into the pins; or, to undo it",
      ];
  }
}

function describeVersionSource({ member, origin }: ObservedVersion): string {
  if (member) return `${member} saved in claude.ai`;
  return origin ? "an earlier deploy uploaded" : "skillkit did not upload";
}
