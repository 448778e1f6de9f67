import { Argument, Option } from "commander";
import {
  type DeleteOptions,
  type DeleteResult,
  deleteTrackedSkill,
  describeDeletion,
} from "../../operations/delete.js";
import type { CommandDefinition } from "../command.js";
import { createDryRunOption, createTargetByEnvironmentOption, createTargetOption, createYesOption } from "../flags.js";
import { printDelivery } from "../views/delivery.js";
import { printCommitHint } from "../views/pin-changes.js";

export const command: CommandDefinition<[string], Omit<DeleteOptions, "skill">, DeleteResult> = {
  details:
    "Runs git fetch, and rejects a skill that is pinned in the working tree, in HEAD or on the remote's default branch. " +
    "Asks for confirmation, and keeps the skill's directory. The deletion cannot be undone.",
  examples: [
    ["skillkit delete tea --dry-run", "show what would be deleted"],
    ["skillkit delete tea --forget", "stop tracking it, and leave it on the target"],
  ],
  arguments: [new Argument("<skill>", "A skill's name, path or id, or the id of a duplicate that status lists")],
  options: [
    new Option("--forget", "Only remove the skill from the lockfile"),
    new Option("--no-fetch", "Skip git fetch, and use the remote's pins as last fetched"),
    createYesOption(),
    createDryRunOption(),
    createTargetByEnvironmentOption(),
    createTargetOption(),
  ],
  run: ({ args: [skill], flags, context }) => deleteTrackedSkill(context, { ...flags, skill }),
  show(result, { args: [skill], terminal }) {
    terminal.printStep(result.dryRun ? "Would delete" : "Deleted", describeDeletion(result, result.target));
    printDelivery(terminal, result);
    // If `skill` is an id, a duplicate was deleted, which has no lockfile entry.
    if (!result.dryRun && skill !== result.skillId) printCommitHint(terminal, "the skill's entry was removed");
  },
};
