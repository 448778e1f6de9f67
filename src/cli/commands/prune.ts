import { Option } from "commander";
import { formatCount } from "../../base/format.js";
import { formatVersionLabel } from "../../lockfile/entry.js";
import {
  DEFAULT_AGE,
  type Prunable,
  type PruneOptions,
  type PruneResult,
  pruneTarget,
} from "../../operations/prune.js";
import type { CommandDefinition } from "../command.js";
import {
  createDryRunOption,
  createSkillsArgument,
  createTargetByEnvironmentOption,
  createTargetOption,
  createYesOption,
} from "../flags.js";
import { printFailures } from "../views/failures.js";
import { printCommitHint } from "../views/pin-changes.js";

export const command: CommandDefinition<[string[]], PruneOptions, PruneResult> = {
  details:
    "Keeps pinned versions and their last five predecessors, the latest version, the version that matches the skill's directory, " +
    "and versions that are recent or not in the lockfile. Runs git fetch, so that the pins in HEAD and on the " +
    "remote's default branch are kept too. Asks for confirmation.",
  examples: [
    ["skillkit prune --dry-run", "show what would be deleted"],
    ["skillkit prune --older-than 90d", "keep three months"],
    ["skillkit prune --drafts", "delete your drafts of this project's skills, and other users' idle drafts"],
  ],
  arguments: [createSkillsArgument("all skills in the lockfile")],
  options: [
    new Option("--older-than <age>", "The minimum age to delete, such as 12h, 30d or 8w").default(
      DEFAULT_AGE,
      DEFAULT_AGE,
    ),
    new Option("--drafts", "Delete drafts instead of versions"),
    new Option("--no-fetch", "Skip git fetch, and use the remote's pins as last fetched"),
    createYesOption(),
    createDryRunOption(),
    createTargetByEnvironmentOption(),
    createTargetOption(),
  ],
  shutdownMessage: "recording what has been deleted",
  run({ args: [skills], flags, context, terminal }) {
    const onPlan = (items: Prunable[]) => {
      if (terminal.isInteractive && !flags.yes)
        for (const item of items) terminal.printNote(`  ${formatPrunable(item)}`);
    };
    return pruneTarget(context, { ...flags, skills, onPlan });
  },
  show({ results, dryRun }, { flags: { drafts }, terminal }) {
    const noun = drafts ? "draft" : "version";
    const deletedItems = results.filter(({ deleted }) => deleted || dryRun);
    for (const item of deletedItems) terminal.printStep(dryRun ? "Would delete" : "Deleted", formatPrunable(item));
    if (results.length === 0) terminal.print(`No ${noun} to prune.`);
    if (deletedItems.length > 0 && !dryRun && !drafts)
      printCommitHint(terminal, "it no longer lists the deleted versions");
    printFailures(terminal, results, `${deletedItems.length} of ${formatCount(results.length, noun)} deleted.`);
  },
};

function formatPrunable(item: Prunable): string {
  return "version" in item
    ? `${item.skill} ${formatVersionLabel(item.version)}  (uploaded ${item.createdAt.slice(0, 10)})`
    : `draft of ${item.skill}  (${item.owner}, changed ${item.updatedAt.slice(0, 10)})`;
}
