import { SkillkitError } from "../../base/error.js";
import { hint, suggestCommand } from "../../base/hint.js";
import { findVersion, getPinnedVersion, movePin } from "../../lockfile/entry.js";
import { getPartValue, isPartName } from "../../lockfile/parts.js";
import type { SkillEntry, Version } from "../../lockfile/schema.js";
import type { Session } from "../../targets/session.js";
import type { AdmittedPins, Gate } from "../gate/gate.js";
import { listPartChanges } from "../parts/change.js";
import { applyParts, type PreparedParts, prepareFirstPinParts } from "../parts/release.js";
import { resolvePartVersionId, resolveVersion } from "../resolve-version.js";
import { assertSetSizeLimits } from "../sets.js";
import { getPinChangeHoldFields, type PinChange, type PinRequest, planPin } from "./change.js";
import { assertVersionsExist } from "./confirm.js";
import type { MoveDetails, ReleaseOptions } from "./release.js";
import { type Release, runRelease } from "./release.js";
import { selectEntryName } from "./select.js";

export interface MoveOptions extends ReleaseOptions {
  env: string;
  gate: Gate;
  hold?: boolean;
}

/** Pins the version that `ref` names. Moving to an older version sets a hold, unless `options.hold` is false. */
export function pinVersion(
  session: Session,
  selector: string,
  ref: string,
  options: MoveOptions,
): Promise<PinChange[]> {
  const { env } = options;
  return runRelease(session, options, async (release) => {
    const name = selectEntryName(session.project, release.lockfile, selector);
    if (session.getEnvironmentSession(ref) !== session) {
      throw new SkillkitError("usage", `${ref} and ${env} are on different targets`, {
        help: hint`${suggestCommand("promote", name, "--from", ref, "--to", env)} uploads its version there`,
      });
    }
    const entry = release.getEntry(name);
    const version = requireRecordedVersion(name, entry, await resolveVersionId(release, name, ref));
    const pinned = getPinnedVersion(entry, env);
    const hold = options.hold ?? (pinned !== undefined && version.number < pinned.number);
    const request = { skill: name, entry, env, version, explicit: true };
    if (isPartName(name)) {
      const details = listPartChanges(name, getPartValue(pinned), getPartValue(version));
      const admitted = await options.gate.admit(release.editor, env, [request]);
      const changes = applyPins(release, admitted, { env, action: "pin", hold });
      return changes.map((change) => ({ ...change, details }));
    }
    const parts = entry.pins[env] ? undefined : await prepareFirstPinParts(release, env);
    return movePins(release, [request], parts, { ...options, action: "pin", hold });
  });
}

async function resolveVersionId(release: Release, name: string, ref: string): Promise<string> {
  if (isPartName(name)) return resolvePartVersionId(name, release.getEntry(name), ref);
  return (await resolveVersion(release.session, release.lockfile, name, ref)).id;
}

/** Moves pins after checking that their versions exist. The gate runs first, since it can reject without a request. */
export async function movePins(
  release: Release,
  requests: PinRequest[],
  parts: PreparedParts | undefined,
  { env, gate, hold, action, source }: MoveOptions & Pick<MoveDetails, "action" | "source">,
): Promise<PinChange[]> {
  const { session, lockfile } = release;
  assertSetSizeLimits(session.project, lockfile, env);
  const admitted = await gate.admit(release.editor, env, requests);
  const unblockedRequests = requests.filter((request) => planPin(request).outcome !== "held");
  await assertVersionsExist(
    session,
    lockfile,
    unblockedRequests.map(({ skill, entry, version }) => ({ skill, entry, id: version.id })),
  );
  const pins = applyPins(release, admitted, { env, action, hold, source });
  return [...pins, ...(parts ? applyParts(release, parts, { env, action, source }) : [])];
}

export function requireRecordedVersion(name: string, entry: SkillEntry, id: string): Version {
  const version = findVersion(entry, id);
  if (version) return version;
  throw new SkillkitError("version-unknown", `the lockfile does not record ${name} ${id}`, {
    help: hint`${suggestCommand("import", name)} records the versions that others uploaded`,
  });
}

/** Moves the pins in one write. */
export function applyPins(
  release: Release,
  admitted: AdmittedPins,
  details: Omit<MoveDetails, "message">,
): PinChange[] {
  const { env, hold } = details;
  release.mergeConcurrentChanges(
    env,
    admitted.requests.map(({ skill }) => skill),
  );
  return admitted.requests.map((request) => {
    const { skill, version, message, unverified } = request;
    const entry = release.getEntry(skill);
    // The gate skips a held request. Such a request must stay held, even if a concurrent change has lifted the hold.
    const originalPlan = planPin(request);
    const change = originalPlan.outcome === "held" ? originalPlan : planPin({ ...request, entry });
    if (change.outcome === "moved") {
      release.move(skill, movePin(entry, env, version.id), { ...details, message, unverified });
    } else if (hold && !change.hold) release.move(skill, entry, { env, action: "hold", hold });
    return { ...change, ...getPinChangeHoldFields(release.getEntry(skill), env) };
  });
}
