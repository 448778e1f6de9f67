import { formatCount } from "../../base/format.js";
import { groupBy } from "../../base/groups.js";
import { type Hint, hint, suggestCommand } from "../../base/hint.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import { isPartName } from "../../lockfile/parts.js";
import { getVersionStore } from "../../lockfile/store.js";
import type { ReleaseFields } from "../../operations/finish-release.js";
import type { RollbackResult } from "../../operations/move-pins.js";
import type { ErrorReport } from "../../operations/result.js";
import type { PinChange } from "../../release/pins/change.js";
import { describeDecision, isMove } from "../../release/pins/change.js";
import type { Terminal } from "../terminal.js";
import { printDelivery } from "./delivery.js";

const MAX_DETAILS = 8;

type Changes = Pick<ReleaseFields, "pins" | "parts">;

/** Prints one line per pin and per changed part, then the delivery results. */
export function printRelease(terminal: Terminal, result: ReleaseFields): void {
  const { pins, parts, dryRun } = result;
  const changedParts = parts.filter(({ outcome }) => outcome !== "unchanged" || pins.length === 0);
  printPinChanges(terminal, listChanges({ pins, parts: changedParts }), dryRun);
  printDelivery(terminal, result);
}

export function printPinChanges(terminal: Terminal, changes: PinChange[], dryRun = false): void {
  for (const change of changes) {
    const { skill, env, outcome, from, to, details = [] } = change;
    const [before, after] = [from && formatVersionLabel(from), to && formatVersionLabel(to)];
    const subject = `${skill} ${env}`;
    const suffix = details.length > 0 ? `  (${formatDetails(details)})` : "";
    const move = `${subject} ${before ? `${before} → ` : ""}${after}${suffix}`;
    if (outcome === "moved") terminal.printStep(dryRun ? "Would pin" : "Pinned", move);
    if (outcome === "rolled-back") terminal.printStep(dryRun ? "Would revert" : "Rolled back", move);
    if (outcome === "removed") terminal.printStep(dryRun ? "Would unpin" : "Unpinned", `${subject} (was ${before})`);
    if (outcome === "unchanged") terminal.printStep("Unchanged", `${subject} ${after ?? "has no pin"}`, "dim");
    if (outcome === "held") {
      const position = before ? `at ${before}` : "with no pin";
      terminal.printStep("Held", `${subject} ${position}${terminal.formatHint(formatHeldHint(change))}`, "yellow");
    }
  }
}

export function formatDetails(details: readonly string[]): string {
  const omittedCount = details.length - MAX_DETAILS;
  return [...details.slice(0, MAX_DETAILS), ...(omittedCount > 0 ? [`${omittedCount} more`] : [])].join(", ");
}

function formatHeldHint(change: PinChange): Hint {
  const { skill, env, to, hold, rolledBackIn } = change;
  const label = to ? formatVersionLabel(to) : "its removal";
  const commands = listFixCommands([change]);
  if (rolledBackIn === undefined)
    return hint` ${hold ? describeDecision(hold) : ""}; to ship ${label}, run ${commands}`;
  const cause = hold
    ? ` ${describeDecision(hold)}`
    : `, since ${label} was rolled back${rolledBackIn === env ? "" : ` in ${rolledBackIn}`}`;
  const overrideCommand = suggestCommand("pin", skill, label, "--env", env);
  return hint`${cause}; to ship a fix, edit it and run ${commands} (${overrideCommand} ships it unchanged)`;
}

/** Returns the commands that release edits to the held skills and parts in `changes`, which share one environment. */
function listFixCommands(changes: [PinChange, ...PinChange[]]): Hint {
  const [{ env, hold, promotedFrom }] = changes;
  const names = changes.map(({ skill }) => skill);
  const commands = [
    ...(hold ? [suggestCommand("hold", ...names, "--env", env, "--off")] : []),
    suggestCommand("publish", ...names, "--pin", "--env", promotedFrom ?? env),
    ...(promotedFrom ? [suggestCommand("promote", ...names, "--from", promotedFrom, "--to", env)] : []),
  ];
  return commands.map((command, index) => (index === 0 ? command : hint`, then ${command}`));
}

function listChanges({ pins, parts }: Changes): PinChange[] {
  return [...pins, ...parts.map(({ part, ...change }) => ({ skill: part, ...change }))];
}

export function hasMoved({ pins, parts }: Changes): boolean {
  return [...pins, ...parts].some(isMove);
}

/** Returns whether the skills that applications mount have changed. Versions stored in git are never mounted. */
export function hasMovedOnApi({ pins, parts }: Changes): boolean {
  return hasMoved({
    pins: pins.filter(({ from, to }) =>
      [from, to].some((version) => version && getVersionStore(version.id ?? "") === "api"),
    ),
    parts: parts.filter(({ part }) => part.startsWith("set:")),
  });
}

/** Prints the entire output of a command that only moves pins. */
export function showPinMoves(
  result: ReleaseFields & { error?: ErrorReport },
  { terminal }: { terminal: Terminal },
): void {
  const { dryRun } = result;
  printRelease(terminal, result);
  const heldChanges = listChanges(result).filter(({ outcome, hold }) => hold && outcome !== "held");
  for (const [env, changes] of groupBy(heldChanges, (change) => change.env)) {
    const partNames = changes.map(({ skill }) => skill).filter(isPartName);
    const skillCount = changes.length - partNames.length;
    const subject = [...(skillCount > 0 ? [formatCount(skillCount, "skill")] : []), ...partNames].join(", ");
    const text = hint`${subject} in ${env}; to ship a fix, make the edit and run ${listFixCommands(changes)}`;
    terminal.printStep(dryRun ? "Would hold" : "Held", terminal.formatHint(text), "yellow");
  }
  const isMarketplaceUnpinned = result.error?.code === "marketplace-unpinned";
  if (hasMoved(result) && !dryRun) {
    if (isMarketplaceUnpinned)
      printCommitHint(
        terminal,
        "the pins have moved, but the marketplace does not follow them",
        Boolean(result.generated?.length),
      );
    else printPinHint(terminal, result);
  }
  if (isMarketplaceUnpinned) terminal.printError(result.error);
}

export function showRollback(result: RollbackResult, { terminal }: { terminal: Terminal }): void {
  const { env, release, released, alreadyUndone, dryRun } = result;
  // The latest release may be a teammate's, and not the one that caused the incident.
  if (released && !alreadyUndone)
    terminal.printStep(dryRun ? "Would undo" : "Undid", `release ${release} ${describeDecision(released)}`);
  showPinMoves(result, { terminal });
  if (alreadyUndone) {
    const undoOtherHint = hint`${suggestCommand("rollback", "--release", "<id>")} undoes another, and ${suggestCommand("log", "--env", env)} shows the ids`;
    terminal.printStep(
      "Unchanged",
      `release ${release} to ${env} is already undone; ${terminal.formatHint(undoOtherHint)}`,
      "dim",
    );
  }
  for (const { skill, to } of listChanges(result).filter(({ outcome }) => outcome === "unchanged")) {
    const olderVersionHint = to
      ? hint`; ${suggestCommand("rollback", skill, "--env", env, "--to", "<version>")} goes further back`
      : "";
    terminal.print(terminal.formatHint(hint`${skill} is already rolled back in ${env}${olderVersionHint}.`));
  }
}

export function printPinHint(terminal: Terminal, changes: Changes & Pick<ReleaseFields, "generated">): void {
  printCommitHint(
    terminal,
    hasMovedOnApi(changes)
      ? "a pin is live once your application ships with it"
      : "users get a pin through `skillkit install`, `pack --env` or `deploy --plugin`",
    changes.generated?.some(({ error }) => !error),
  );
}

/** Prints nothing for the local target, whose lockfile is never committed. */
export function printCommitHint(terminal: Terminal, reason: string, hasGeneratedFiles = false): void {
  const otherFiles = hasGeneratedFiles ? " and the generated files" : "";
  if (terminal.target?.isLocal === false) terminal.print(`Commit ${terminal.target.lockfile}${otherFiles}: ${reason}.`);
}
