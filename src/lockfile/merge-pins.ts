// The three-way merge of one entry's pin, hold and log in one environment. `merge.ts` merges the rest of a lockfile.

import { isDeepStrictEqual } from "node:util";
import { compareText } from "../base/paths.js";
import { computeRollbackPin, getPinnedVersion, movePin, withPin } from "./entry.js";
import { compareMoves, didMovePin, listMoves, MAX_LOGGED_MOVES, parseTimestamp } from "./log.js";
import { addPartVersion, getMembers, getPinnedValue, parseBuiltIn } from "./parts.js";
import type { Hold, Move, Pin, SkillEntry } from "./schema.js";

export interface Sides<Side> {
  ours: Side;
  theirs: Side;
  /** The common ancestor, if it is known. It distinguishes a removal on one side from an addition on the other. */
  base?: Side;
}

export type MergeSide = "ours" | "theirs";

export const BOTH_SIDES = ["ours", "theirs"] as const;

const OTHER_SIDE = { ours: "theirs", theirs: "ours" } as const;

export function mapSides<Side, Result>(
  { ours, theirs, base }: Sides<Side>,
  transform: (side: Side) => Result,
): Sides<Result> {
  return { ours: transform(ours), theirs: transform(theirs), base: base === undefined ? undefined : transform(base) };
}

/** The pin, hold and log of one skill in one environment. */
export interface EnvironmentState {
  pin: Pin | undefined;
  hold: Hold | undefined;
  moves: Move[];
}

export function getEnvironmentState(entry: SkillEntry, env: string): EnvironmentState {
  return { pin: entry.pins[env], hold: entry.holds?.[env], moves: listMoves(entry, env) };
}

/** Actions that CI jobs run, as opposed to a user's explicit decision about one pin. */
const ROUTINE_ACTIONS = ["publish", "promote", "import"];

/** If `isConflict` is true, the user must choose the pin, and the result has the pin of the `prefer` side. */
export function mergeEnvironment(
  sides: Sides<EnvironmentState>,
  prefer: MergeSide,
): EnvironmentState & { isConflict: boolean } {
  const { ours, theirs, base } = sides;
  const undoingSide = BOTH_SIDES.find((side) => shouldOverrideOtherSide(sides, side));
  if (undoingSide) return { ...resolveWithSide(sides, undoingSide), isConflict: false };
  const mergedPin = mergePin(ours.pin, theirs.pin, base);
  if (mergedPin === "conflict") return { ...resolveWithSide(sides, prefer), isConflict: true };
  return { pin: mergedPin, hold: mergeHold(sides), moves: mergeMoves(sides), isConflict: false };
}

/** Takes the pin of `side`, and marks the other side's conflicting moves as `overridden`. */
export function resolveWithSide(sides: Sides<EnvironmentState>, side: MergeSide): EnvironmentState {
  const { pin } = sides[side];
  const otherSide = OTHER_SIDE[side];
  const overriddenMoves = listNewMoves(sides, otherSide).filter(
    (move) => didMovePin(move) && move.to !== (pin?.version ?? null),
  );
  // If `side` rolled back, the other side's new versions were built on the defective one. They are also marked as
  // rolled back, so that rerunning their CI job does not pin them.
  const isRollback = listNewMoves(sides, side).findLast(didMovePin)?.action === "rollback";
  const dependentVersionIds = isRollback ? overriddenMoves.flatMap(({ to }) => to ?? []) : [];
  return {
    pin:
      pin &&
      mergeRolledBack(
        { ...pin, rolledBack: [...(pin.rolledBack ?? []), ...dependentVersionIds] },
        sides[otherSide].pin,
      ),
    hold: mergeHold(sides),
    moves: mergeMoves(sides).map((move) =>
      includesRelease(overriddenMoves, move) ? { ...move, overridden: true } : move,
    ),
  };
}

/** Whether `side` has a new rollback, unpin or hold, while the other side has only `ROUTINE_ACTIONS`. */
function shouldOverrideOtherSide(sides: Sides<EnvironmentState>, side: MergeSide): boolean {
  const [sideMoves, otherSideMoves] = [listNewMoves(sides, side), listNewMoves(sides, OTHER_SIDE[side])];
  const hasNewHold = sideMoves.some(({ release }) => release === sides[side].hold?.release);
  const hasUndone = hasNewHold || ["rollback", "unpin"].includes(sideMoves.findLast(didMovePin)?.action ?? "");
  return (
    hasUndone &&
    otherSideMoves.some(didMovePin) &&
    otherSideMoves.every(({ action }) => ROUTINE_ACTIONS.includes(action))
  );
}

/** The moves that exist only on `side`. */
function listNewMoves(sides: Sides<EnvironmentState>, side: MergeSide): Move[] {
  const otherSideMoves = sides[OTHER_SIDE[side]].moves;
  const uniqueMoves = sides[side].moves.filter((move) => !move.overridden && !includesRelease(otherSideMoves, move));
  const { base } = sides;
  if (base) return uniqueMoves.filter((move) => !includesRelease(base.moves, move));
  // A log with `MAX_LOGGED_MOVES` entries has dropped its oldest moves, so only moves after `oldestMove` count as new.
  const [oldestMove] = otherSideMoves;
  return oldestMove && otherSideMoves.length >= MAX_LOGGED_MOVES
    ? uniqueMoves.filter((move) => compareMoves(move, oldestMove) > 0)
    : uniqueMoves;
}

/** A hold is kept unless the other side had it and removed it. */
function mergeHold(sides: Sides<EnvironmentState>): Hold | undefined {
  const activeHolds = BOTH_SIDES.flatMap((side) => {
    const { hold } = sides[side];
    const otherState = sides[OTHER_SIDE[side]];
    if (!hold) return [];
    const wasOnOtherSide = sides.base?.hold?.release === hold.release || includesRelease(otherState.moves, hold);
    return wasOnOtherSide && otherState.hold?.release !== hold.release ? [] : [hold];
  });
  return activeHolds.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)).at(-1);
}

/** Deduplicates moves by release. A move that one side removed, by `git revert` or by log truncation, stays removed. */
function mergeMoves({ ours, theirs, base }: Sides<EnvironmentState>): Move[] {
  const byRelease = new Map<string, Move>();
  for (const move of [...ours.moves, ...theirs.moves]) {
    if (!byRelease.get(move.release)?.overridden) byRelease.set(move.release, move);
  }
  const isRemoved = (move: Move) =>
    includesRelease(base?.moves ?? [], move) &&
    !(includesRelease(ours.moves, move) && includesRelease(theirs.moves, move));
  return [...byRelease.values()].filter((move) => !isRemoved(move));
}

function includesRelease(moves: readonly Move[], { release }: { release: string }): boolean {
  return moves.some((move) => move.release === release);
}

type OptionalPin = Pin | undefined;

/** Merges the pin of one environment. Returns `conflict` if the two sides moved it to different versions. */
function mergePin(
  ours: OptionalPin,
  theirs: OptionalPin,
  base: { pin: OptionalPin } | undefined,
): OptionalPin | "conflict" {
  if (base && isSamePin(base.pin, ours)) return theirs;
  if (base && isSamePin(base.pin, theirs)) return ours;
  // Without a base, a pin that exists on only one side is treated as an addition, because keeping it is safe.
  if (!ours || !theirs) return base?.pin && (ours || theirs) ? "conflict" : (ours ?? theirs);
  if (isDescendant(ours, theirs)) return ours;
  if (isDescendant(theirs, ours)) return theirs;
  return ours.version === theirs.version ? mergeRolledBack(ours, theirs) : "conflict";
}

/** Returns `winner` with the `rolledBack` versions of both pins, so that a merge never discards a rollback. */
function mergeRolledBack(winner: Pin, other: OptionalPin): Pin {
  const rolledBack = new Set([...(winner.rolledBack ?? []), ...(other?.rolledBack ?? [])]);
  rolledBack.delete(winner.version);
  return {
    ...other,
    ...winner,
    previous: (winner.previous ?? []).filter((id) => !rolledBack.has(id)),
    rolledBack: [...rolledBack],
  };
}

/** Whether `later` results from applying releases or rollbacks to `earlier`, so that choosing `later` loses no move. */
function isDescendant(later: Pin, earlier: Pin): boolean {
  if (!(earlier.rolledBack ?? []).every((id) => later.rolledBack?.includes(id))) return false;
  let ancestor: OptionalPin = earlier;
  while (ancestor && later.rolledBack?.includes(ancestor.version)) ancestor = computeRollbackPin(ancestor);
  return (
    ancestor !== undefined &&
    isDeepStrictEqual(getPinHistory(later).slice(-getPinHistory(ancestor).length), getPinHistory(ancestor))
  );
}

function isSamePin(a: OptionalPin, b: OptionalPin): boolean {
  return isDeepStrictEqual(a && [getPinHistory(a), a.rolledBack ?? []], b && [getPinHistory(b), b.rolledBack ?? []]);
}

function getPinHistory({ version, previous = [] }: Pin): string[] {
  return [version, ...previous];
}

/**
 * Where both sides changed a set's members in one environment, rebases the later change onto the earlier one, so that
 * the merge keeps both and each can still be rolled back.
 */
export function rebaseSetChanges(sides: Sides<SkillEntry>): Sides<SkillEntry> {
  return Object.keys(sides.ours.pins).reduce(rebaseSetInEnvironment, sides);
}

function rebaseSetInEnvironment(sides: Sides<SkillEntry>, env: string): Sides<SkillEntry> {
  const states = mapSides(sides, (entry) => getEnvironmentState(entry, env));
  if (!mergeEnvironment(states, "ours").isConflict) return sides;
  const lastMoves = mapSides(sides, (entry) => listMoves(entry, env).findLast(didMovePin));
  const times = mapSides(lastMoves, (move) => parseTimestamp(move?.at));
  const laterSide = times.ours > times.theirs ? "ours" : "theirs";
  const [later, earlierPin] = [sides[laterSide], states[OTHER_SIDE[laterSide]].pin];
  const laterVersion = getPinnedVersion(later, env);
  const skills = mergeMembers(mapSides(sides, (entry) => getMembers(getPinnedValue(entry, env))));
  if (!skills || !earlierPin || !laterVersion) return sides;

  const { entry, version } = addPartVersion(later, { skills }, laterVersion.createdAt);
  const log = entry.log?.map((move) =>
    move === lastMoves[laterSide] ? { ...move, from: earlierPin.version, to: version.id } : move,
  );
  const rebased = movePin(withPin(entry, env, earlierPin), env, version.id);
  return { ...sides, [laterSide]: { ...rebased, ...(log && { log }) } };
}

/** Applies both sides' additions and removals. Returns undefined if the result has two versions of a built-in skill. */
function mergeMembers({ ours, theirs, base = [] }: Sides<string[]>): string[] | undefined {
  const members = [...new Set([...ours, ...theirs])].filter(
    (member) => !base.includes(member) || (ours.includes(member) && theirs.includes(member)),
  );
  const builtInNames = members.flatMap((member) => parseBuiltIn(member)?.name ?? []);
  return new Set(builtInNames).size === builtInNames.length ? members.sort(compareText) : undefined;
}
