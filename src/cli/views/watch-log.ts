import { formatCount } from "../../base/format.js";
import { isError } from "../../lint/finding.js";
import { countFindings, type FindingReport } from "../../operations/findings.js";
import type { EventReport } from "../../operations/watch/event-report.js";
import type { Terminal } from "../terminal.js";
import { printFindings } from "./findings.js";

/** Prints `event` as plain lines, for a pipe or a log. Test results are printed separately, by `onResults`. */
export function printEvent(terminal: Terminal, event: EventReport): void {
  switch (event.event) {
    case "ready":
      terminal.printStep("Watching", formatCount(event.skills.length, "skill"), "cyan");
      break;
    case "linted":
      printFindings(terminal, event.findings);
      terminal.printStep("Linted", `${event.skill}: ${summarizeFindings(event.findings)}`, event.ok ? "green" : "red");
      break;
    case "uploaded":
      terminal.printStep(
        event.changed ? "Uploaded" : "Unchanged",
        `${event.skill} draft  ${JSON.stringify(event.draft)}`,
      );
      break;
    case "error":
      terminal.printError(event.error);
      if (event.retrying) terminal.printNote(`The draft of ${event.skill} will be updated once the target responds.`);
  }
}

export function summarizeFindings(findings: FindingReport[]): string {
  const { errors, warnings } = countFindings(findings);
  const parts = [errors > 0 && formatCount(errors, "error"), warnings > 0 && formatCount(warnings, "warning")];
  return parts.filter(Boolean).join(", ") || "clean";
}

export function hasError(findings: FindingReport[]): boolean {
  return findings.some(isError);
}
