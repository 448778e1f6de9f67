import { formatVersionLabel } from "../lockfile/entry.js";
import { isPartName } from "../lockfile/parts.js";
import { describeDecision, type PinChange } from "../release/pins/change.js";
import type { Session } from "../targets/session.js";
import { type Delivery, type DeliveryScope, deliverPins } from "./deliver.js";
import { findMarketplaceError } from "./marketplace-error.js";
import { createFailedCaseFinder, type VerificationField } from "./open-gate.js";
import type { OperationContext, OperationOutput } from "./operation-context.js";

/** A change to a set, a plugin or a marketplace. */
export interface PartChange extends Omit<PinChange, "skill"> {
  /** Such as `set:finance`. */
  part: string;
}

/** The result fields that every operation that changes an environment shares. */
export interface ReleaseFields extends VerificationField, Partial<Delivery> {
  dryRun: boolean;
  pins: PinChange[];
  parts: PartChange[];
}

interface FinishReleaseOptions {
  changes: readonly PinChange[];
  env?: string;
  /** Replaces `env` if the release covers several targets. */
  scopes?: DeliveryScope[];
  dryRun: boolean;
  offline?: boolean | undefined;
  /** If true, a marketplace that does not follow the pins is an error instead of a warning. */
  isUndo?: boolean;
}

/**
 * Reports the warnings for `changes`, rewrites the generated files, and returns the result fields. Every operation that changes
 * an environment ends with this function, even if no pin moved.
 */
export async function finishRelease(
  operation: OperationContext,
  session: Session,
  { changes, env, scopes = [{ session, env }], dryRun, offline, isUndo }: FinishReleaseOptions,
): Promise<OperationOutput<ReleaseFields>> {
  for (const change of changes) {
    for (const warning of listWarnings(change)) operation.warn(warning);
  }
  await warnAboutFailingPins(operation, session, changes);
  const fields = { dryRun, ...splitChanges(changes), ...(await deliverPins(operation, scopes, { dryRun, offline })) };
  const isRepacked = dryRun && fields.generated.some(({ kind }) => kind === "marketplace");
  const names = changes.length > 0 ? changes.map(({ skill }) => skill) : undefined;
  const marketplaceError =
    env === undefined || isRepacked ? undefined : await findMarketplaceError(session, env, names);
  if (!marketplaceError) return fields;
  // The pins have moved, but users still get the marketplace's old content. The command fails to show that the undo is incomplete.
  if (isUndo && !fields.error) return { ...fields, error: marketplaceError };
  operation.warn(`${marketplaceError.message}; ${marketplaceError.help}`);
  return fields;
}

export function splitChanges(changes: readonly PinChange[]): Omit<ReleaseFields, "dryRun"> {
  return {
    pins: changes.filter(({ skill }) => !isPartName(skill)),
    parts: changes.flatMap(({ skill, ...change }) => (isPartName(skill) ? { part: skill, ...change } : [])),
  };
}

function* listWarnings({ skill, env, undoes, missing }: PinChange): Generator<string> {
  if (undoes) yield `this undoes the ${undoes.action} of ${skill} in ${env} ${describeDecision(undoes)}`;
  if (missing) yield `${skill} was not updated in ${env}, which has no pin for ${missing.join(", ")}`;
}

/**
 * Warns about each rolled-back or unchanged pin whose version failed a case. The gate does not check these pins, because
 * rejecting them would block a rollback, or block the release of the other skills.
 */
async function warnAboutFailingPins(
  operation: OperationContext,
  session: Session,
  changes: readonly PinChange[],
): Promise<void> {
  const ungatedChanges = changes.filter(({ outcome }) => outcome === "rolled-back" || outcome === "unchanged");
  if (!ungatedChanges[0]) return;
  const findFailedCase = createFailedCaseFinder(
    session,
    session.edits?.after ?? session.readLockfile(),
    ungatedChanges[0].env,
  );
  for (const { skill, to } of ungatedChanges) {
    const failedCase = await findFailedCase(skill, to?.id ?? undefined);
    if (to && failedCase !== undefined)
      operation.warn(`${skill} ${formatVersionLabel(to)} failed the case "${failedCase}" when it was last tested`);
  }
}
