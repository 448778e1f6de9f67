// The parts as the config and the working tree define them.

import { formatPartName, isPartName, parsePartName } from "../../lockfile/parts.js";
import type { Lockfile } from "../../lockfile/schema.js";
import type { Project } from "../../project/project.js";
import { findMissingMembers } from "../plugins/members.js";
import { getPluginNames, previewPlugin, snapshotMarketplace, snapshotPlugin } from "../plugins/snapshot.js";
import { SetDefinition } from "../sets.js";
import type { PartRequest } from "./change.js";

/** Returns the parts that the config defines or that `env` pins. */
export function listPartNames(project: Project, lockfile: Lockfile, env: string): string[] {
  const pinnedParts = [...lockfile.parts].flatMap(([part, { pins }]) => (pins[env] && isPartName(part) ? part : []));
  return [...new Set([...listConfiguredParts(project), ...pinnedParts])];
}

export function listConfiguredParts(project: Project): string[] {
  const { sets = {}, marketplace } = project.config;
  return [
    ...Object.keys(sets).map((name) => formatPartName("set", name)),
    ...getPluginNames(project).map((name) => formatPartName("plugin", name)),
    ...(marketplace ? [formatPartName("marketplace", marketplace.name)] : []),
  ];
}

/** Returns a function that reads one part's request. That function throws if a plugin or marketplace must not ship. */
export function createPartReader(
  project: Project,
  lockfile: Lockfile,
  env: string,
  { allowUncommitted = false } = {},
): (part: string) => Promise<PartRequest> {
  const configuredParts = listConfiguredParts(project);
  const sets = new Map(SetDefinition.loadAll(project).map((set) => [formatPartName("set", set.name), set]));
  return async (part) => {
    const set = sets.get(part);
    if (set) return { part, resolve: (currentLockfile) => resolveSet(set, currentLockfile, env) };
    const { kind, name = "" } = (configuredParts.includes(part) && parsePartName(part)) || {};
    if (kind === "plugin") {
      const snapshot = await (allowUncommitted ? previewPlugin : snapshotPlugin)(project, lockfile, name);
      return {
        part,
        resolve: (currentLockfile) => ({
          value: snapshot,
          missing: findMissingMembers(currentLockfile, env, snapshot),
        }),
      };
    }
    const value = kind === "marketplace" ? snapshotMarketplace(project) : undefined;
    return { part, resolve: () => ({ value }) };
  };
}

function resolveSet(set: SetDefinition, lockfile: Lockfile, env: string): ReturnType<PartRequest["resolve"]> {
  const { members, missing } = set.resolveMembers(lockfile, env);
  return { value: members.length > 0 ? { skills: members } : undefined, missing };
}
