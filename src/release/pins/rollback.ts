// Undoes pin moves: those of named skills and parts, or all moves of one release.

import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import {
  computeRollbackPin,
  findVersion,
  formatVersionLabel,
  getVersionRef,
  listRollbackMarkers,
  resolveLoggedVersion,
  withPin,
} from "../../lockfile/entry.js";
import { compareMoves, didMovePin, endsWithRollback, listActiveMoves } from "../../lockfile/log.js";
import { diffMembership, getPartValue, getPinnedValue, isPartName, listEntries } from "../../lockfile/parts.js";
import type { Move, Pin, SkillEntry } from "../../lockfile/schema.js";
import { RemoteError } from "../../targets/remote-error.js";
import type { Session } from "../../targets/session.js";
import { createNotPinnedError } from "../errors.js";
import { listPartChanges } from "../parts/change.js";
import { resolveVersionRef } from "../resolve-version.js";
import { type Decision, getPinChangeHoldFields, type PinChange, toDecision } from "./change.js";
import { assertVersionsExist } from "./confirm.js";
import { type Release, type ReleaseOptions, runRelease } from "./release.js";
import { selectEntryNames } from "./select.js";

export interface RollbackRequest extends ReleaseOptions {
  env: string;
  /** The version in the pin's history to return to. Default: the previous version. */
  to?: string;
  /** Skip checking that the version still exists, so that an API outage cannot block the rollback. */
  offline?: boolean;
  /** Default: true. */
  hold?: boolean;
}

/**
 * Atomically returns pins to their previous versions. A pin whose last move was a rollback does not move again, unless
 * `options.to` names another version.
 */
export function rollBackPins(
  session: Session,
  selectors: readonly string[],
  options: RollbackRequest,
): Promise<PinChange[]> {
  const { env, to } = options;
  return runRelease(session, options, async (release) => {
    const undos: Undo[] = [];
    const alreadyUndone: string[] = [];
    for (const name of selectEntryNames(session.project, release.lockfile, selectors)) {
      const entry = release.getEntry(name);
      const current = entry.pins[env];
      const isAtTarget = to === undefined || current?.version === resolveVersionRef(name, entry, to);
      if (endsWithRollback(entry, env) && isAtTarget) alreadyUndone.push(name);
      else if (current) undos.push({ name, earlier: getEarlierPin(name, entry, current, options) });
      else throw createNotPinnedError(name, env);
    }
    const changes = await applyUndos(release, undos, options);
    return [...changes, ...alreadyUndone.map((name) => handleRepeatedRollback(release, name, options))];
  });
}

/** Undoes the release `releaseId`, by default the environment's latest. `changes` is empty if it is already undone. */
export function rollBackRelease(
  session: Session,
  releaseId: string | undefined,
  options: RollbackRequest,
): Promise<{ releaseId: string; released?: Decision; changes: PinChange[] }> {
  const { env } = options;
  return runRelease(session, options, async (release) => {
    const entries = new Map([...listEntries(release.lockfile), ...release.unrecordedReverts]);
    const id = releaseId ?? findLastRelease(entries, env);
    const move = [...entries.values()].flatMap(({ log = [] }) => log).find((candidate) => candidate.release === id);
    const changes = await applyUndos(release, planReleaseUndo(entries, env, id), options);
    return { releaseId: id, released: move && toDecision(move), changes };
  });
}

async function applyUndos(release: Release, undos: Undo[], options: RollbackRequest): Promise<PinChange[]> {
  const { env, offline, hold = true } = options;
  const versions = undos.flatMap(({ name, earlier }) => {
    const help = hint`go further back with ${suggestCommand("rollback", name, "--env", env, "--to", "<version>")}`;
    return earlier && !isPartName(name)
      ? { skill: name, entry: release.getEntry(name), id: earlier.version, help }
      : [];
  });
  if (!offline && versions.length > 0) {
    await assertVersionsExist(release.session, release.lockfile, versions).catch(suggestOffline);
  }
  release.mergeConcurrentChanges(
    env,
    undos.map(({ name }) => name),
  );
  return undos.map(({ name, earlier, followsSkills }): PinChange => {
    const entry = release.getEntry(name);
    const restored = withPin(entry, env, earlier);
    release.move(name, restored, { env, action: "rollback", hold: hold && !followsSkills });
    const [from = null, to = null] = [entry.pins[env], earlier].map((pin) => pin && getVersionRef(entry, pin.version));
    return {
      skill: name,
      env,
      outcome: to ? "rolled-back" : "removed",
      from,
      to,
      ...getPinChangeHoldFields(release.getEntry(name), env),
      ...(isPartName(name) && {
        details: listPartChanges(name, getPinnedValue(entry, env), getPinnedValue(restored, env)),
      }),
    };
  });
}

/**
 * A repeated rollback sets a hold only if `hold` is explicitly true, so that a rerun does not restore a lifted hold.
 */
function handleRepeatedRollback(release: Release, name: string, { env, hold }: RollbackRequest): PinChange {
  const entry = release.getEntry(name);
  if (hold && !entry.holds?.[env]) release.move(name, entry, { env, action: "hold", hold });
  const pin = entry.pins[env];
  const version = pin ? getVersionRef(entry, pin.version) : null;
  return {
    skill: name,
    env,
    outcome: "unchanged",
    from: version,
    to: version,
    ...getPinChangeHoldFields(release.getEntry(name), env),
  };
}

function getEarlierPin(name: string, entry: SkillEntry, current: Pin, { env, to }: RollbackRequest): Pin {
  const targetId = to === undefined ? undefined : resolveVersionRef(name, entry, to);
  let earlier = computeRollbackPin(current);
  while (earlier && targetId !== undefined && earlier.version !== targetId) earlier = computeRollbackPin(earlier);
  if (earlier) return earlier;
  const currentLabel = formatVersionLabel(getVersionRef(entry, current.version));
  throw new SkillkitError(
    "no-previous",
    `cannot roll back ${name}: ${env} did not pin ${to || "any other version"} before ${currentLabel}`,
    {
      help: hint`${suggestCommand("pin", name, "<version>", "--env", env)} pins any version, and ${suggestCommand("unpin", name, "--env", env)} removes the pin`,
    },
  );
}

function suggestOffline(error: unknown): never {
  if (!(error instanceof RemoteError)) throw error;
  const { code, message, outcome } = error;
  throw new RemoteError(code, message, {
    outcome,
    help: "pass --offline to roll back without contacting the API",
    cause: error,
  });
}

/** The pin to restore for a skill or part. */
interface Undo {
  name: string;
  /** Undefined removes the pin. */
  earlier: Pin | undefined;
  /** The part changed only because skills got their first pin, so it does not need its own hold. */
  followsSkills?: boolean;
}

type Entries = ReadonlyMap<string, SkillEntry>;

/** The id of the newest release that moved a pin in `env`, even if it has been undone. Rollbacks are excluded. */
function findLastRelease(entries: Entries, env: string): string {
  let lastMove: Move | undefined;
  for (const { log = [] } of entries.values()) {
    const move = log.findLast((candidate) => isUndoable(candidate, env));
    if (move && (!lastMove || compareMoves(move, lastMove) > 0)) lastMove = move;
  }
  if (lastMove) return lastMove.release;
  throw new SkillkitError("no-previous", `the log has no release to ${env}`, {
    help: hint`${suggestCommand("log", "--env", env)} shows the log; ${suggestCommand("rollback", "<skill>", "--env", env)} needs no log`,
  });
}

/**
 * Returns an empty list if the release has already been undone. Throws unless all of its remaining moves can be undone.
 */
function planReleaseUndo(entries: Entries, env: string, releaseId: string): Undo[] {
  const releaseMoves = [...entries].flatMap(([name, entry]) => {
    const move = entry.log?.find((candidate) => candidate.release === releaseId && isUndoable(candidate, env));
    return move ? { name, entry, move } : [];
  });
  if (releaseMoves.length === 0 || releaseMoves.some(({ move }) => move.action === "import")) {
    // Imported pins were live before the import, so there is no earlier state to restore.
    const reason =
      releaseMoves.length > 0 ? "imported pins that were already live" : "is a rollback, or moved no pin there";
    throw new SkillkitError("no-previous", `release ${releaseId} cannot be undone in ${env}: it ${reason}`, {
      help: hint`${suggestCommand("log", "--env", env)} lists the releases; ${suggestCommand("pin", "<skill>", "<version>", "--env", env)} moves one pin`,
    });
  }

  const firstPins = new Set(releaseMoves.flatMap(({ name, move }) => (move.from === null ? name : [])));
  return releaseMoves.flatMap(({ name, entry, move }): Undo[] => {
    const activeMoves = listActiveMoves(entry, env);
    if (!activeMoves.includes(move)) return [];
    const followsSkills = isPartName(name) && isMembershipOnlyChange(entry, move, firstPins);
    const latestMove = activeMoves.at(-1) ?? move;
    if (latestMove === move) return [{ name, earlier: getPinBefore(name, entry, move), followsSkills }];
    // A later release has moved this part. It need not be undone, because a member skill with no pin is not delivered.
    if (followsSkills) return [];
    throw createUndoError(move, name, `release ${latestMove.release} has moved ${name} since`, latestMove.release);
  });
}

function isUndoable(move: Move, env: string): boolean {
  return move.env === env && move.action !== "rollback" && didMovePin(move);
}

function isMembershipOnlyChange(entry: SkillEntry, { from, to }: Move, skills: ReadonlySet<string>): boolean {
  const [before, after] = [from, to].map((id) => getPartValue(findVersion(entry, id ?? undefined)));
  return diffMembership(before, after)?.every((skill) => skills.has(skill)) ?? false;
}

function getPinBefore(name: string, entry: SkillEntry, move: Move): Pin | undefined {
  const { env, from, to } = move;
  const current = entry.pins[env];
  if ((current?.version ?? null) !== to) {
    throw createUndoError(move, name, `${name} has moved since, and the log does not record that move`);
  }
  if (from === null) return undefined;
  if (!findVersion(entry, from)) {
    throw createUndoError(
      move,
      name,
      `${name} ${formatVersionLabel(resolveLoggedVersion(entry, from) ?? {})} has been pruned`,
    );
  }
  const earlier = current && computeRollbackPin(current);
  if (earlier?.version === from) return earlier;
  // The pin's history does not lead back to `from`, for example because an unpin discarded it, so build a new pin.
  const markers = [...(current ? [current.version] : []), ...listRollbackMarkers(entry, env)];
  return { version: from, previous: [], rolledBack: markers.filter((marker) => marker !== from) };
}

function createUndoError({ release, env }: Move, name: string, reason: string, laterRelease?: string): SkillkitError {
  const laterReleaseHint = laterRelease
    ? hint`run ${suggestCommand("rollback", "--release", laterRelease, "--env", env)} first, or `
    : "";
  return new SkillkitError("no-previous", `release ${release} to ${env} cannot be undone completely: ${reason}`, {
    help: hint`nothing was changed; ${laterReleaseHint}name the skills, as in ${suggestCommand("rollback", name, "--env", env)}`,
  });
}
