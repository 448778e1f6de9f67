import { formatCount } from "../../base/format.js";
import type { Delivery } from "../../operations/deliver.js";
import type { ErrorReport } from "../../operations/result.js";
import type { Terminal } from "../terminal.js";

/** The verb for a completed change, and the verb for a dry run. */
const VERBS = {
  added: ["Added", "Would add"],
  updated: ["Updated", "Would update"],
  removed: ["Removed", "Would remove"],
} as const;

/** Returns whether `error` concerns only generated files, which means that the pins did move. */
export function isDeliveryError({ error, generated = [] }: Partial<Delivery> & { error?: ErrorReport }): boolean {
  return generated.some((file) => file.error && error?.message.startsWith(file.error.message));
}

export function printDelivery(terminal: Terminal, result: Partial<Delivery> & { dryRun: boolean }): void {
  const { generated = [], behind = [], dryRun } = result;
  for (const { path, change, command, error } of generated) {
    if (error) terminal.printStep("Stale", `${path}: fix the error below, then run \`${command}\``, "red");
    else terminal.printStep(VERBS[change][dryRun ? 1 : 0], path);
  }
  for (const { kind, name, command } of behind) {
    terminal.printStep("Behind", `the ${kind} ${name}: run \`${command}\``, "yellow");
  }
  const errors = generated.flatMap(({ error }) => error ?? []);
  for (const error of errors) terminal.printError(error);
  if (errors.length > 0 && !dryRun && !terminal.json) {
    terminal.printNote(
      `The lockfile is up to date, but ${formatCount(errors.length, "generated file is", "generated files are")} not.`,
    );
  }
}
