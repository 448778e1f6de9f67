// Infers the `skillkit pins` arguments of a module that has no entry in a `PINS_RECORD`.

import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { compareText, isInside } from "../../base/paths.js";
import { getReleasedSets, parseBuiltIn } from "../../lockfile/parts.js";
import type { Lockfile } from "../../lockfile/schema.js";
import { getVersionStore } from "../../lockfile/store.js";
import { createSource } from "../../project/pin-source.js";
import type { ModuleSource } from "../pin-file.js";
import type { ParsedModule } from "../pin-module-parser.js";
import type { Pins } from "../pin-modules.js";
import { inferSources, iterateMatchingStates, type SourceCandidate } from "./infer-source.js";
import type { SyncScope } from "./scope.js";

/** Returns no source for a module of drafts or of another project, and several if the environment is ambiguous. */
export function inferModuleSources(scope: SyncScope, file: string, parsed: ParsedModule): ModuleSource[] {
  const { project } = scope.session;
  const { format, header, pins } = parsed;
  if (header && header.env === undefined) return [];
  const hasCustomPins = pins.some(([, { type }]) => type === "custom");
  const candidates = inferSources(scope, {
    path: file,
    env: header?.env,
    target: header?.target,
    matchVersions: (lockfile) => matchSkillIds(pins, lockfile),
  });
  // A header proves that skillkit wrote the file, so a known skill id is enough even if every version was edited.
  const isSupported = ({ matches, lockfile }: SourceCandidate) =>
    matches.size > 0 ||
    (header !== undefined && (hasCustomPins ? matchSkillIds(pins, lockfile).size > 0 : isInside(project.root, file)));
  return candidates.filter(isSupported).map((candidate) => ({
    ...createSource(project, dirname(file), candidate.target, candidate.env),
    format,
    ...inferSelection(parsed, candidate),
  }));
}

/** Returns the module's entries as set members: skill names and `anthropic:name@version`. */
export function listMembers(pins: Pins, lockfile: Lockfile): string[] {
  const builtIns = pins.flatMap(([, { type, skill_id, version }]) =>
    type === "anthropic" ? `anthropic:${skill_id}@${version}` : [],
  );
  return [...builtIns, ...matchSkillIds(pins, lockfile).keys()].sort(compareText);
}

/** Returns the version id of each entry whose skill id `lockfile` has, by skill name. */
export function matchSkillIds(pins: Pins, { skills }: Lockfile): Map<string, string[]> {
  const namesById = new Map(Array.from(skills, ([name, { id }]) => [id, name]));
  return new Map(
    pins.flatMap(([, { skill_id, version }]) => {
      const name = namesById.get(skill_id);
      return name === undefined ? [] : [[name, [version]]];
    }),
  );
}

function inferSelection(
  { header, pins }: ParsedModule,
  candidate: SourceCandidate,
): Pick<ModuleSource, "set" | "skills"> {
  if (header?.set !== undefined) return { set: header.set };
  if (header?.skills.length) return { skills: header.skills };
  const members = listMembers(pins, candidate.lockfile);
  const set = header ? undefined : findSet(members, candidate);
  if (set !== undefined) return { set };

  if (members.some(parseBuiltIn)) return { skills: members };
  const memberNames = new Set(members);
  for (const state of iterateMatchingStates(candidate)) {
    if ([...state].every(([name, id]) => getVersionStore(id) !== "api" || memberNames.has(name))) return {};
    // For a module with no header, only the newest matching state is tried. If the module omits any of that state's
    // skills, it is treated as an explicit list, so that no skill is added to it.
    if (!header) break;
  }
  return { skills: members };
}

/**
 * Returns the released set that has exactly `members`. If there is none and `members` includes a built-in skill,
 * returns the set with the most members in common, because a module gets built-in skills only from a set.
 */
function findSet(members: string[], { lockfile, env }: SourceCandidate): string | undefined {
  const isMountable = (member: string) => parseBuiltIn(member) || lockfile.skills.get(member)?.id !== undefined;
  const removeVersions = (memberList: string[]) =>
    memberList.map((member) => member.replace(/@.*/, "")).sort(compareText);
  const names = removeVersions(members);
  const sets = [...getReleasedSets(lockfile, env)].map(([set, recordedMembers]) => {
    const setNames = removeVersions(recordedMembers.filter(isMountable));
    const sharedCount = setNames.filter((name) => names.includes(name)).length;
    return { set, isExact: isDeepStrictEqual(setNames, names), sharedCount };
  });
  const closestSet = sets.filter(({ sharedCount }) => sharedCount > 0).sort((a, b) => b.sharedCount - a.sharedCount)[0];
  return (sets.find(({ isExact }) => isExact) ?? (members.some(parseBuiltIn) ? closestSet : undefined))?.set;
}
