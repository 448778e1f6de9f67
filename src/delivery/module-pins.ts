import { compareText } from "../base/paths.js";
import { didMovePin, listMoves } from "../lockfile/log.js";
import { formatPartName, getReleasedSets, parseBuiltIn } from "../lockfile/parts.js";
import type { Lockfile } from "../lockfile/schema.js";
import { listApiPins, toContainerSkill } from "../release/pins/pinned.js";
import { listApiPinnedNames } from "../release/sets.js";
import type { Session } from "../targets/session.js";
import type { Pins } from "./pin-modules.js";

/**
 * Returns the module entries of `members`, which are skill names or `anthropic:name@version`; by default, of all pins.
 * A skill that `env` does not pin on the API is omitted.
 */
export function resolveModulePins(session: Session, env: string, members?: readonly string[]): Pins {
  const names = listApiPinnedNames(session.readLockfile(), env).filter((name) => members?.includes(name) ?? true);
  const customPins: Pins =
    names.length > 0 ? listApiPins(session, names, env).map((pin) => [pin.name, toContainerSkill(pin)]) : [];
  const builtInPins: Pins = (members ?? [])
    .flatMap((member) => parseBuiltIn(member) ?? [])
    .map(({ name, version }) => [`anthropic:${name}`, { type: "anthropic", skill_id: name, version }]);
  return [...builtInPins, ...customPins].sort(([a], [b]) => compareText(a, b));
}

/** Returns the released members of `set`: none if they were all withdrawn, and undefined if `env` never released it. */
export function findSetMembers(lockfile: Lockfile, env: string, set: string): string[] | undefined {
  const entry = lockfile.parts.get(formatPartName("set", set));
  const wasReleased = entry?.pins[env] !== undefined || listMoves(entry, env).some(didMovePin);
  return getReleasedSets(lockfile, env).get(set) ?? (wasReleased ? [] : undefined);
}
