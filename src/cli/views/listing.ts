import { formatBytes, formatCount, formatNumber } from "../../base/format.js";
import { sum } from "../../base/sum.js";
import type { BundleListing } from "../../skill/listing.js";
import type { Terminal } from "../terminal.js";
import { applyStyle } from "../text.js";

export function printListing(terminal: Terminal, listing: BundleListing): void {
  const { name, digest, files, excluded, problems, tokens, ship, withoutKeys } = listing;
  const totalBytes = sum(files.map(({ bytes }) => bytes));
  terminal.print([applyStyle("bold", name), `  (${formatCount(files.length, "file")}, ${formatBytes(totalBytes)})`]);
  for (const { path, bytes } of files) terminal.print([applyStyle("dim", formatBytes(bytes).padStart(12)), ` ${path}`]);
  for (const { path, reason } of excluded) terminal.printStep("Left out", `${path}  (${reason})`, "yellow");
  for (const message of problems) terminal.printStep("Cannot ship", message, "red");
  if (digest) terminal.printStep("Digest", digest);
  if (ship.join() !== "api") terminal.printStep("Ships to", ship.join(", "));
  if (withoutKeys) {
    const otherSurfaces = ship.filter((surface) => surface !== "claude-code").join(" and ");
    terminal.printStep("Left out", `${withoutKeys.keys.join(", ")}  (keys of SKILL.md, on ${otherSurfaces})`, "yellow");
    terminal.printStep("Digest there", withoutKeys.digest);
  }
  if (tokens) {
    const [always, onTrigger, onDemand] = [tokens.always, tokens.onTrigger, tokens.onDemand].map((tokenCount) =>
      formatNumber(tokenCount),
    );
    terminal.printStep(
      "Tokens",
      `${always} always in context, ${onTrigger} on trigger, ${onDemand} on demand  (estimated)`,
    );
  }
  terminal.print();
}
