import { formatBytes, formatCount } from "../../base/format.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import type { PublishResult } from "../../release/publish/publish.js";
import type { Terminal } from "../terminal.js";
import { applyStyle } from "../text.js";

export function printPublished(terminal: Terminal, result: Omit<PublishResult, "error">, dryRun = false): void {
  const { skill, action, store, version, latest, files, bytes } = result;
  const subject = version ? `${skill} ${formatVersionLabel(version)}` : skill;
  const formatDetail = (text: string) => applyStyle("dim", `  (${text})`);
  switch (action) {
    case "created":
    case "updated":
      terminal.printStep(dryRun ? `Would ${store === "git" ? "record" : "upload"}` : "Published", [
        subject,
        formatDetail(`${formatCount(files, "file")}, ${formatBytes(bytes)}${store === "git" ? ", in git" : ""}`),
      ]);
      break;
    case "recorded":
      terminal.printStep(dryRun ? "Would record" : "Recorded", [subject, formatDetail("the target already has it")]);
      break;
    case "unchanged":
      terminal.printStep(
        "Unchanged",
        [subject, latest ? formatDetail(`latest is ${formatVersionLabel(latest)}`) : ""],
        "dim",
      );
      break;
    case "failed":
      terminal.printStep("Failed", subject, "red");
      break;
    case "skipped":
      terminal.printStep("Skipped", subject, "yellow");
  }
}
