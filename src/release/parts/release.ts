// Releases parts in two phases. The `prepare` functions validate them before any upload, and `applyParts` moves their
// pins in the same lockfile write as the skills' pins.

import { ignoreSkillkitError } from "../../base/error.js";
import { isUnreleased } from "../../lockfile/log.js";
import { getMembers, getPinnedValue, hasUnrecordedPlugins, parseBuiltIn, parsePartName } from "../../lockfile/parts.js";
import type { SkillEntry } from "../../lockfile/schema.js";
import { isMove, type PinChange } from "../pins/change.js";
import { createRollbackFinder, type RollbackFinder } from "../pins/other-rollbacks.js";
import type { MoveDetails, Release } from "../pins/release.js";
import { readBaseline } from "./baseline.js";
import { assertBuiltInExists } from "./built-in.js";
import { addsFirstPins, type PartRequest, planPart } from "./change.js";
import { createPartReader, listPartNames } from "./configured.js";

export interface PreparedParts {
  requests: PartRequest[];
  /** See `readBaseline`. Undefined if the release does not record plugins. */
  baseline?: Map<string, SkillEntry>;
  findRollback: RollbackFinder;
}

/** The skills and parts that a command named. */
export interface Selection {
  skills: readonly string[];
  parts: readonly string[];
}

/**
 * Prepares the parts for `publish --pin`. With a `selection`, a plugin that it does not list is included only if the
 * plugin has never been released or contains one of `selection.skills`.
 */
export async function prepareConfiguredParts(
  release: Release,
  env: string,
  selection?: Selection,
): Promise<PreparedParts> {
  const { session, lockfile } = release;
  const readPart = createPartReader(session.project, lockfile, env);
  const requests: PartRequest[] = [];
  for (const part of listPartNames(session.project, lockfile, env)) {
    const entry = lockfile.parts.get(part);
    const hasSelectedSkill = (members: string[]) => members.some((skill) => selection?.skills.includes(skill));
    const isRequired =
      !selection ||
      selection.parts.includes(part) ||
      (selection.skills.length > 0 && parsePartName(part)?.kind === "set") ||
      hasSelectedSkill(getMembers(getPinnedValue(entry, env)));
    // An invalid part that is not required must not block this release. `status` reports its error.
    const request = await (isRequired ? readPart(part) : readPart(part).catch(ignoreSkillkitError));
    if (!request) continue;
    if (isRequired || isUnreleased(entry, env) || hasSelectedSkill(getMembers(request.resolve(lockfile).value))) {
      requests.push(request);
    }
  }
  return prepareParts(release, env, requests);
}

/**
 * Prepares the parts for `pin` and `import --pin`. A skill that gets its first pin is added to its sets and plugins.
 * Any other pending change to those parts is not released.
 */
export async function prepareFirstPinParts(release: Release, env: string): Promise<PreparedParts> {
  const { session, lockfile, editor } = release;
  const readPart = createPartReader(session.project, lockfile, env);
  const skipsPlugins = hasUnrecordedPlugins(editor.original, env);
  const requests: PartRequest[] = [];
  for (const part of listPartNames(session.project, lockfile, env)) {
    if (skipsPlugins && parsePartName(part)?.kind !== "set") continue;
    const request = await readPart(part).catch(ignoreSkillkitError);
    if (!request) continue;
    const entry = lockfile.parts.get(part);
    if (isUnreleased(entry, env)) {
      await assertBuiltInsExist(release, env, [request]);
      requests.push(request);
      continue;
    }
    const pinnedValue = getPinnedValue(entry, env);
    const resolve: PartRequest["resolve"] = (after) => {
      const resolved = request.resolve(after);
      const isMembershipChange = addsFirstPins(pinnedValue, resolved.value, { env, before: editor.original, after });
      return isMembershipChange ? resolved : { value: pinnedValue };
    };
    requests.push({ part, resolve });
  }
  return { requests, findRollback: await createRollbackFinder(session) };
}

/** Validates `requests`, and reads the baseline that they replace. */
export async function prepareParts(release: Release, env: string, requests: PartRequest[]): Promise<PreparedParts> {
  await assertBuiltInsExist(release, env, requests);
  const { session, lockfile } = release;
  return {
    requests,
    baseline: await readBaseline(session, lockfile),
    findRollback: await createRollbackFinder(session),
  };
}

/** Call directly after `applyPins`, with no `await` between them. */
export function applyParts(
  release: Release,
  { requests, baseline, findRollback }: PreparedParts,
  details: Omit<MoveDetails, "message" | "hold">,
): PinChange[] {
  const { editor, lockfile } = release;
  const { env } = details;
  for (const [part, entry] of baseline ?? []) editor.setEntry(part, entry);
  const changes = requests.map((request) => {
    const { change, entry } = planPart(request, { env, before: editor.original, after: lockfile, findRollback });
    if (isMove(change)) release.move(request.part, entry, details);
    // Record the version of a held part without pinning it, so that the user can release it with `pin`.
    else if (change.outcome === "held" && change.to)
      editor.setEntry(request.part, { ...release.getEntry(request.part), versions: entry.versions });
    return change;
  });
  if (baseline && (baseline.size > 0 || release.hasMoves)) editor.markPluginsRecorded();
  return changes;
}

/** Skips versions that the set already pins, so an unchanged set needs no API request. */
async function assertBuiltInsExist({ session, lockfile }: Release, env: string, requests: readonly PartRequest[]) {
  for (const { part, resolve } of requests) {
    const pinnedMembers = getMembers(getPinnedValue(lockfile.parts.get(part), env));
    for (const member of getMembers(resolve(lockfile).value)) {
      if (parseBuiltIn(member) && !pinnedMembers.includes(member)) await assertBuiltInExists(session, part, member);
    }
  }
}
