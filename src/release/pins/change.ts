import {
  findRollbackEnvironment,
  getVersionRef,
  resolveLoggedVersion,
  type VersionIdentity,
  type VersionRef,
  wasRolledBack,
} from "../../lockfile/entry.js";
import { didMovePin, listMoves } from "../../lockfile/log.js";
import type { Move, SkillEntry, Version } from "../../lockfile/schema.js";

/** Who changed a pin or hold, when and why. */
export interface Decision {
  at: string;
  by: string;
  message?: string;
}

export interface PinChange {
  skill: string;
  env: string;
  /** `held` means that the pin did not move, because it has a hold or because `to` was rolled back. */
  outcome: "moved" | "unchanged" | "held" | "removed" | "rolled-back";
  from: VersionRef | null;
  to: VersionRef | null;
  /** The skill's current hold in `env`. */
  hold?: Decision;
  /** Set only if `outcome` is `held`: the environment that rolled back the content of `to`. */
  rolledBackIn?: string;
  /** Set only with `hold`: the source environment of the last promotion, where a fix should be released first. */
  promotedFrom?: string;
  /** The earlier `unpin`, `pin` or `rollback` that this change reverses. Set only if the earlier move left no hold. */
  undoes?: Decision & { action: string };
  /** For a part: the differences between `from` and `to`. */
  details?: string[];
  /** For a set: the members with no pin, which prevented the change. */
  missing?: string[];
}

export interface PinRequest {
  skill: string;
  entry: SkillEntry;
  env: string;
  version: Version;
  /** The user named `version`. Only such a request may move a held pin or return to a rolled-back version. */
  explicit?: boolean;
  /** An environment on another target that rolled back the content of `version`. */
  rolledBackIn?: string;
  /** The log message to use if the release has none. */
  message?: string;
}

export function planPin(request: PinRequest): PinChange {
  const { skill, entry, env, version, explicit } = request;
  const currentId = entry.pins[env]?.version;
  const isUnchanged = currentId === version.id;
  const isRoutineMove = !isUnchanged && !explicit;
  const rolledBackIn = isRoutineMove ? (findRollback(entry, env, version) ?? request.rolledBackIn) : undefined;
  const isBlocked = isRoutineMove && (rolledBackIn ?? entry.holds?.[env]) !== undefined;
  const lastUndo = isRoutineMove && !isBlocked ? findLastUndo(entry, env) : undefined;
  return {
    skill,
    env,
    outcome: isUnchanged ? "unchanged" : isBlocked ? "held" : "moved",
    from: currentId === undefined ? null : getVersionRef(entry, currentId),
    to: getVersionRef(entry, version.id),
    ...getPinChangeHoldFields(entry, env),
    ...(rolledBackIn !== undefined && { rolledBackIn }),
    ...(lastUndo && { undoes: { action: lastUndo.action, ...toDecision(lastUndo) } }),
  };
}

export function isMove({ outcome }: Pick<PinChange, "outcome">): boolean {
  return outcome !== "unchanged" && outcome !== "held";
}

/** Whether a hold or a rollback in `entry` blocks a routine release of `content` to `env`. */
export function isHeld(entry: SkillEntry | undefined, env: string, content: VersionIdentity): boolean {
  return entry?.holds?.[env] !== undefined || findRollback(entry, env, content) !== undefined;
}

/** Returns an environment that rolled back `content`, preferring `env`. */
function findRollback(entry: SkillEntry | undefined, env: string, content: VersionIdentity): string | undefined {
  return wasRolledBack(entry, env, content) ? env : findRollbackEnvironment(entry, content);
}

/** Returns `{ hold }` if `entry` has a hold in `env`, or else an empty object, for spreading into a result. */
export function getOptionalHold(entry: SkillEntry | undefined, env: string): { hold?: Decision } {
  const hold = entry?.holds?.[env];
  return hold ? { hold: toDecision(hold) } : {};
}

/** Returns the `hold` and `promotedFrom` fields of a `PinChange`, or an empty object if `env` has no hold. */
export function getPinChangeHoldFields(entry: SkillEntry, env: string): Pick<PinChange, "hold" | "promotedFrom"> {
  if (!entry.holds?.[env]) return {};
  const { source } = listMoves(entry, env).findLast(({ action }) => ["publish", "promote"].includes(action)) ?? {};
  return { ...getOptionalHold(entry, env), ...(source !== undefined && { promotedFrom: source }) };
}

/** For example, `by ops on 2026-12-01 (Wrong totals)`. */
export function describeDecision({ at, by, message }: Decision): string {
  return `by ${by} on ${at.slice(0, 10)}${message ? ` (${message.split("\n")[0]})` : ""}`;
}

export function toDecision({ at, by, message }: Decision): Decision {
  return { at, by, message };
}

/** The last move, if it removed the pin or moved it to an older version, and no hold has been lifted since. */
function findLastUndo(entry: SkillEntry, env: string): Move | undefined {
  const lastMove = listMoves(entry, env).findLast((move) => didMovePin(move) || move.action === "unhold");
  if (!lastMove || lastMove.action === "unhold") return undefined;
  const [from = 0, to = 0] = [lastMove.from, lastMove.to].map((id) => resolveLoggedVersion(entry, id)?.number ?? 0);
  return ["unpin", "rollback"].includes(lastMove.action) || (lastMove.action === "pin" && to < from)
    ? lastMove
    : undefined;
}
