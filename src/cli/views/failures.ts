import type { ErrorReport } from "../../operations/result.js";
import type { Terminal } from "../terminal.js";

/** Prints each distinct error in `items`, then `changeSummary`, for a command that continues after an item fails. */
export function printFailures(terminal: Terminal, items: { error?: ErrorReport }[], changeSummary: string): void {
  const errors = new Map(items.flatMap(({ error }) => (error ? [[error.message, error] as const] : [])));
  for (const error of errors.values()) terminal.printError(error);
  if (errors.size > 0 && !terminal.json) terminal.printNote(changeSummary);
}
