import { formatCount } from "../../base/format.js";
import type { FixedFile } from "../../operations/lint.js";
import type { Terminal } from "../terminal.js";
import { formatPatch } from "./patch.js";

/** Prints the fixes of one file, with the diff in a dry run. Set `options.useStderr` if stdout holds a machine-readable document. */
export function printFixes(
  terminal: Terminal,
  { file, rules, diff }: FixedFile,
  options: { dryRun: boolean; useStderr: boolean },
): void {
  const summary = `${file}  (${formatCount(rules.length, "fix", "fixes")}: ${[...new Set(rules)].join(", ")})`;
  const lines = options.dryRun ? formatPatch(diff).map((line) => [line, "\n"]) : [];
  const verb = options.dryRun ? "Would fix" : "Fixed";
  if (options.useStderr) terminal.printNote([`${verb} ${summary}\n`, lines]);
  else {
    terminal.printStep(verb, summary);
    if (options.dryRun) terminal.print(lines);
  }
}
