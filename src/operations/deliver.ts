import { SkillkitError } from "../base/error.js";
import { formatList } from "../base/format.js";
import { formatCommand, type SuggestedCommand } from "../base/hint.js";
import { DeliverySession } from "../delivery/delivery-session.js";
import { findOutdatedDeployments, listDeployedEnvironments, type RemoteDeployment } from "../delivery/deployments.js";
import type { GeneratedFile } from "../delivery/generated/scope.js";
import { syncGeneratedFiles } from "../delivery/generated/sync.js";
import type { Lockfile } from "../lockfile/schema.js";
import type { Session } from "../targets/session.js";
import type { OperationContext, OperationOutput } from "./operation-context.js";
import type { Reported } from "./result.js";

/** An item whose `command` is a shell command line. */
export type WithCommandLine<Item> = Omit<Item, "command"> & { command: string };

export interface Delivery {
  /** The generated files that were rewritten, or would be in a dry run. A file with an `error` was not rewritten. */
  generated: WithCommandLine<Reported<GeneratedFile>>[];
  /** The deployed agents and served plugins that are behind the pins. */
  behind: WithCommandLine<RemoteDeployment>[];
}

export interface DeliveryScope {
  session: Session;
  /** If undefined, every environment on the session's target. */
  env?: string | undefined;
  /** In a dry run, the lockfile that would have been written. Default: the result of the session's last edit. */
  lockfile?: Lockfile | undefined;
}

/**
 * Rewrites the generated files in `scopes`, and lists the deployed agents and served plugins that are behind the pins. Every
 * operation that changes an environment calls this function after saving the lockfile, even if no pin moved. A failure to
 * rewrite a file is returned as `error` instead of thrown, because the pins have already moved.
 */
export async function deliverPins(
  operation: OperationContext,
  scopes: readonly DeliveryScope[],
  { dryRun = false, offline }: { dryRun?: boolean | undefined; offline?: boolean | undefined },
): Promise<OperationOutput<Delivery>> {
  const delivery: Delivery = { generated: [], behind: [] };
  const errors: SkillkitError[] = [];
  for (const { session, env, lockfile: plannedLockfile = session.edits?.after } of scopes) {
    const lockfile = dryRun ? plannedLockfile : undefined;
    const deliverySession = new DeliverySession(session, { lockfile, offline });
    const previousLockfile = session.edits?.before ?? deliverySession.readLockfile();
    const files = await syncGeneratedFiles({ session: deliverySession, previousLockfile, env, dryRun });
    delivery.generated.push(...files.map((file) => formatItemCommand(operation, session, operation.reportItem(file))));
    errors.push(...files.flatMap(({ error }) => error ?? []));

    const offlineSession = new DeliverySession(session, { lockfile: plannedLockfile, offline: true });
    for (const deployedEnv of env === undefined ? listDeployedEnvironments(offlineSession.readLockfile()) : [env]) {
      const deployments = await findOutdatedDeployments(offlineSession, deployedEnv);
      delivery.behind.push(...deployments.map((deployment) => formatItemCommand(operation, session, deployment)));
    }
  }
  const [error, ...otherErrors] = errors;
  if (!error || otherErrors.length === 0) return { ...delivery, ...(error && { error }) };
  const otherPaths = delivery.generated.flatMap((file) => (file.error ? file.path : [])).slice(1);
  const message = `${error.message}; these generated files also could not be rewritten: ${formatList(otherPaths)}`;
  return { ...delivery, error: new SkillkitError(error.code, message, { ...error, help: error.hint }) };
}

/** Formats `item.command`, with `--target` if the command could otherwise select a target other than the session's. */
export function formatItemCommand<Item extends { command: SuggestedCommand }>(
  operation: OperationContext,
  { target }: Session,
  item: Item,
): WithCommandLine<Item> {
  const isOtherTarget = target.name !== (operation.partialResult.target ?? "anthropic");
  return { ...item, command: formatCommand(item.command, isOtherTarget ? target.name : operation.targetFlag) };
}
