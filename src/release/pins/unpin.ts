import { getVersionRef, removePin } from "../../lockfile/entry.js";
import { isPartName } from "../../lockfile/parts.js";
import type { Session } from "../../targets/session.js";
import { assertNotInSet } from "../sets.js";
import { getPinChangeHoldFields, type PinChange } from "./change.js";
import { type ReleaseOptions, runRelease } from "./release.js";

export interface UnpinRequest extends ReleaseOptions {
  /** By default, a hold is set in each environment where a pin is removed. */
  hold?: boolean;
}

/**
 * Removes the pins of the skill or part `name` in `environments`. Sends no request, so it also works for a deleted
 * skill.
 */
export function removePins(
  session: Session,
  name: string,
  environments: readonly string[],
  options: UnpinRequest,
): Promise<PinChange[]> {
  const { hold } = options;
  return runRelease(session, options, async (release) =>
    environments.map((env): PinChange => {
      const entry = release.getEntry(name);
      const id = entry.pins[env]?.version;
      if (id !== undefined) {
        if (!isPartName(name)) assertNotInSet(session.project, name, { isPinned: true });
        release.move(name, removePin(entry, env), { env, action: "unpin", hold: hold ?? true });
      } else if (hold && !entry.holds?.[env]) release.move(name, entry, { env, action: "hold", hold });
      const from = id === undefined ? null : getVersionRef(entry, id);
      return {
        skill: name,
        env,
        outcome: from ? "removed" : "unchanged",
        from,
        to: null,
        ...getPinChangeHoldFields(release.getEntry(name), env),
      };
    }),
  );
}
